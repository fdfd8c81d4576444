"""Quotes and list items: which of them a line continues, and which it opens."""

import re
from typing import NamedTuple

from chatdesk.markup.line import TAB, Line
from chatdesk.markup.pieces import Item, Quote
from chatdesk.markup.sheet import Sheet

ITEM_MARKER = re.compile(r"(?:[-+*]|(?P<number>[0-9]{1,9})[.)])(?![^ \t])")
RULE = re.compile(r"([-*_])(?>(?:[ \t]*+\1){2,})[ \t]*+")
_TASK = re.compile(r"\[([ xX])\](?![^ \t])")


class Container(NamedTuple):
    """An open quote or item. All but the first field concern items."""

    node: Quote | Item
    marker: str = ""  # the bullet, or the sign after the number
    written: int | None = None  # the number in the source
    indent: int = 0  # of the marker
    width: int = 0  # the indentation of its content


def continued(container: Container, line: Line, is_empty: bool) -> Container | None:
    """If the line is inside the container, take its prefix off and give the container as it now is."""
    if not container.marker:
        return container if _take_quote_marker(line) else None
    if line.blank:
        line.dedent(container.width)
        return None if is_empty else container
    if line.indent >= container.width:
        line.indent -= container.width
        return container
    if container.written is not None and line.indent >= container.indent + 2:
        bullet = ITEM_MARKER.match(line.body)
        if bullet and not bullet["number"]:
            width, line.indent = line.indent, 0
            return container._replace(width=width)
    return None


def open_quote(sheet: Sheet, line: Line) -> Container:
    quote = sheet.shared((Quote, line.start), Quote())
    _take_quote_marker(line)
    return Container(quote)


def open_item(sheet: Sheet, line: Line, match: re.Match[str], previous: Container | None) -> Container:
    """Take the marker that `match` found. `previous` is the container just before, at the same depth."""
    start, indent, marker = line.start, line.indent, match[0][-1]
    number = written = int(match["number"]) if match["number"] else None
    list_start = start
    if previous and previous.marker == marker and isinstance(previous.node, Item):
        list_start = previous.node.list_start
        if written == previous.written == 1:
            number = (previous.node.number or 0) + 1
    line.take(match.end())
    padding = line.indent if line.body and line.indent <= TAB else 1
    line.dedent(padding)
    checked = None
    if not line.indent and (task := _TASK.match(line.body)):
        checked = task[1] != " "
        line.take(task.end())
        line.indent = 0
    item = sheet.shared((Item, start, checked), Item(number, checked, list_start))
    return Container(item, marker, written, indent, indent + match.end() + padding)


def _take_quote_marker(line: Line) -> bool:
    if line.indent >= TAB or not line.body.startswith(">"):
        return False
    line.take(1)
    line.dedent(1)
    return True
