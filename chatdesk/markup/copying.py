"""What goes on the clipboard: a selection or a table, as plain text and as HTML."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from chatdesk.markup.blocks import Block, join_cuts, text_of
from chatdesk.markup.document import Document
from chatdesk.markup.html import render, task_box
from chatdesk.markup.pieces import Item, Kind, Piece, Table
from chatdesk.markup.spans import Span, Style, shown, shown_span

Place = tuple[int, int]  # a piece's start, and an offset in its shown text

_SIGNS = tuple("=+-@＝＋－＠")  # with which a spreadsheet formula may begin
_HARMLESS = re.compile(r"-+|[-+][$€£¥]?[0-9.][0-9.,]*(?:[eE][-+]?[0-9]+)?%?")
_CELL_BREAKS = str.maketrans("\t\n", "  ")


def excerpt(document: Document, start: Place | None = None, end: Place | None = None) -> tuple[str, str]:
    """The plain text and the HTML between two places; None is the very start or end."""
    if start and end and end < start:
        start, end = end, start
    blocks = join_cuts(_selected(document, start, end)) if document.pieces else []
    html = render(blocks)
    if document.typed:
        html = f'<div style="white-space: pre-wrap">{html}</div>'
    return "".join(_plain(blocks, document.typed)), html


def copy_table(document: Document, table: Table) -> tuple[str, str]:
    """A table as tab-separated text and as HTML, in which a spreadsheet finds no formula."""
    parts = (_with_tex(piece, document.spans(piece)) for piece in document.pieces if piece.table is table)
    rows = [
        Block(replace(piece, nest=()), [_inert(_on_one_line(cell)) for cell in cells])
        for piece, cells in join_cuts(parts)
    ]
    return "\n".join("\t".join(_quoted(text_of(cell)) for cell in row.cells) for row in rows), render(rows)


def _selected(document: Document, start: Place | None, end: Place | None) -> Iterator[Block]:
    first = document.index_at(start[0]) if start else 0
    last = document.index_at(end[0]) if end else len(document.pieces) - 1
    pieces = document.pieces[first : last + 1]
    for index, piece in enumerate(pieces):
        cells = [[Span(piece.text.removesuffix("\n"))]] if piece.code else document.spans(piece)
        length = len(shown(cells))
        low = _offset(start, piece, length) if start and piece is pieces[0] else 0
        high = _offset(end, piece, length) if end and piece is pieces[-1] else length
        if high - low < length:
            across = pieces[index or 1] if len(pieces) > 1 else None  # the edge that the range crosses
            if low >= high and (not across or across.joint is None):
                continue
            cells = _clip(cells, low, high)
            if not across:
                piece = replace(piece, nest=(), opens=0)
            elif low:
                piece = replace(piece, opens=0)
        yield _with_tex(piece, cells)


def _offset(place: Place, piece: Piece, length: int) -> int:
    """The offset in a piece for a place that may name one that has since been replaced."""
    return min(max(place[0] - piece.start + place[1], 0), length)


def _clip(cells: list[list[Span]], low: int, high: int) -> list[list[Span]]:
    """The cells that the range touches, with the spans inside it."""
    clipped = []
    at = 0
    for cell in cells:
        cell_start, kept = at, []
        for span in cell:
            length = len(shown_span(span))
            if max(low, at) < min(high, at + length):
                whole = low <= at and at + length <= high  # as a formula always is
                kept.append(span if whole else span._replace(text=span.text[max(low - at, 0) : high - at]))
            at += length
        if cell_start <= high and low <= at:
            clipped.append(kept)
        at += 1
    return clipped


def _with_tex(piece: Piece, cells: list[list[Span]]) -> Block:
    """Formulas as their TeX between dollars, which any program can paste."""
    marks = "$"
    if piece.kind is Kind.MATH:
        piece, marks = replace(piece, kind=Kind.PARAGRAPH), "$$"

    def written(span: Span) -> Span:
        if Style.MATH not in span.style:
            return span
        return Span(marks + span.text + marks, span.style ^ Style.MATH, span.link)

    return Block(piece, [list(map(written, cell)) for cell in cells])


def _plain(blocks: list[Block], typed: bool) -> Iterator[str]:
    before: Piece | None = None
    for piece, cells in blocks:
        if before:
            in_list = _is_listed(before) and _is_listed(piece)
            is_near = typed or (in_list and not piece.spaced) or (piece.table and piece.table is before.table)
            yield "\n" if is_near else "\n\n"
        before = piece
        prefix = _markers(piece)
        if piece.code:
            yield (f"{prefix.rstrip()}\n" if prefix.strip() else "") + text_of(cells[0])
        elif piece.table:
            yield prefix.lstrip() + "\t".join(text_of(_on_one_line(cell)) for cell in cells)
        else:
            text = "---" if piece.kind is Kind.RULE else text_of(cells[0])
            yield prefix + text.replace("\n", "\n" + " " * len(prefix))


def _is_listed(piece: Piece) -> bool:
    return any(isinstance(container, Item) for container in piece.nest)


def _markers(piece: Piece) -> str:
    """The markers of the items that begin at a piece, after indentation for those that began earlier."""
    prefix = ""
    for depth, item in enumerate(piece.nest):
        if isinstance(item, Item):
            marker = "- " if item.number is None else f"{item.number}. "
            begins = depth >= len(piece.nest) - piece.opens
            prefix += marker + task_box(item) if begins else " " * len(marker)
    return prefix


def _on_one_line(cell: list[Span]) -> list[Span]:
    return [span._replace(text=span.text.translate(_CELL_BREAKS)) for span in cell]


def _inert(cell: list[Span]) -> list[Span]:
    text = text_of(cell).strip()
    return [Span("'"), *cell] if text.startswith(_SIGNS) and not _HARMLESS.fullmatch(text) else cell


def _quoted(text: str) -> str:
    """A spreadsheet takes a leading quotation mark as quoting, unless it is itself quoted."""
    return '"' + text.replace('"', '""') + '"' if text.lstrip().startswith('"') else text
