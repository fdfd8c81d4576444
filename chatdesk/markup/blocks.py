"""Joins pieces into whole blocks again, for output in which cuts must leave no trace."""

from collections.abc import Iterable
from typing import NamedTuple

from chatdesk.markup.pieces import Kind, Piece
from chatdesk.markup.spans import Span


class Block(NamedTuple):
    piece: Piece  # the first
    cells: list[list[Span]]


def join_cuts(parts: Iterable[Block]) -> list[Block]:
    blocks: list[Block] = []
    for part in parts:
        if part.piece.joint is None or not blocks:
            blocks.append(part)
            continue
        cells = blocks[-1].cells
        cells += [[] for _ in range(len(part.cells) - len(cells))]
        for cell, more in zip(cells, part.cells, strict=False):
            if part.piece.joint and (part.piece.kind is not Kind.ROW or (cell and more)):
                cell.append(Span(part.piece.joint))
            cell += more
    return blocks


def text_of(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)
