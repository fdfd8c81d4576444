"""The chat on screen.

`Branch` pages messages in as `Bubble`s, which cut them into pieces. `Layout` stacks the `rows` that are
in sight, `Canvas` paints those that changed, and `Transcript` is the widget that drives both.
`Pointer` and `Keyboard` take the user's input, and `Actions` does what they ask.
"""
