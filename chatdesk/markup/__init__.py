"""Markdown source in, pieces and styled spans out, at a cost per delta that does not grow.

Each name is imported when it is first used, as the window opens before it has any Markdown to show.
"""

from chatdesk.markup.spans import FORMULA_MARK, Span, Style, shown
lazy from chatdesk.markup.copying import copy_table, excerpt
lazy from chatdesk.markup.document import FEED_SIZE, Document, warm_up
lazy from chatdesk.markup.html import to_html
lazy from chatdesk.markup.pieces import Code, Item, Kind, Piece, Quote, Table
lazy from chatdesk.markup.search import find, may_contain

__all__ = [
    "FEED_SIZE",
    "FORMULA_MARK",
    "Code",
    "Document",
    "Item",
    "Kind",
    "Piece",
    "Quote",
    "Span",
    "Style",
    "Table",
    "copy_table",
    "excerpt",
    "find",
    "may_contain",
    "shown",
    "to_html",
    "warm_up",
]
