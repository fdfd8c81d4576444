"""The chat on screen.

`Branch` pages messages in as `Bubble`s, which cut them into pieces. `RowMaker` turns a piece into a
`Row`, `Layout` stacks the rows that are in sight, and `Transcript` paints those that changed.
"""
