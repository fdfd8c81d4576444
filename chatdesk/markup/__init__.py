"""Markdown source in, pieces and styled spans out, at a cost per delta that does not grow.

Each name is imported when it is first used, as the window opens before it has any Markdown to show.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from chatdesk.markup.spans import FORMULA_MARK, Span, Style, shown

if TYPE_CHECKING:
    from chatdesk.markup.copying import copy_table, excerpt
    from chatdesk.markup.document import FEED_SIZE, Document, warm_up
    from chatdesk.markup.html import to_html
    from chatdesk.markup.pieces import Code, Item, Kind, Piece, Quote, Table
    from chatdesk.markup.search import find, may_contain
else:
    _MODULES = {
        "FEED_SIZE": "document",
        "Document": "document",
        "copy_table": "copying",
        "excerpt": "copying",
        "find": "search",
        "may_contain": "search",
        "to_html": "html",
        "warm_up": "document",
    } | dict.fromkeys(("Code", "Item", "Kind", "Piece", "Quote", "Table"), "pieces")

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(name)
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]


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
