"""Lays out each slot of a bubble as a `Row`, which can be painted and pointed at.

`maker` keeps the rows, and has a new one made by `pieces`, `cards`, `files`, `notes` or `edges`.
They all build it from a `text_box` or several, `shapes` and `controls`.
"""
