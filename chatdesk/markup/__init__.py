"""Markdown source in, pieces and styled spans out, at a cost per delta that does not grow."""

from chatdesk.markup.copying import copy_table, excerpt
from chatdesk.markup.document import Document
from chatdesk.markup.html import to_html
from chatdesk.markup.inline import warm_up
from chatdesk.markup.pieces import FORMULA_MARK, Code, Item, Kind, Piece, Quote, Span, Style, Table, shown
from chatdesk.markup.search import find, may_contain

__all__ = [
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
