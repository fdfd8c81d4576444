"""Where the focus ring can rest inside a message: on a code block, a link or a tool call's card."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from chatdesk.markup.spans import shown
from chatdesk.model import Position, ToolCall, ToolResult
from chatdesk.ui.transcript.bubble import FOLD, Bubble, Slot
from chatdesk.ui.transcript.marks import FAR
from chatdesk.ui.words import tr

if TYPE_CHECKING:  # a class's fields would resolve a lazy import
    from chatdesk.markup.pieces import Code

_LINK_SIGNS = ("]", "://", "www.", "@")
_LONGEST_STEP = 1000  # slots; with no stop among so many, the ring rests on the text that it has reached


class Stop(NamedTuple):
    first: Position  # of its first row
    last: Position
    said: str
    code: Code | None = None
    link: str = ""
    words: range | None = None  # of a link or heading, in its row's shown text

    @property
    def order(self) -> tuple[Position, int]:
        return self.first, self.words.start if self.words else 0


def following(bubble: Bubble, stop: Stop | None, by: int) -> Stop | None:
    """The next stop in a direction. With none to start from, the first that way."""
    if bubble.behind:
        bubble.scan()
    if stop:
        start = bubble.number_of(stop.last if by > 0 else stop.first)
    else:
        start = 0 if by > 0 else bubble.count - 1
    for number in range(start, bubble.count if by > 0 else -1, by):
        slot = bubble.slot(number)
        for each in list(_stops_in(bubble, slot))[::by]:
            if not stop or (each.order > stop.order if by > 0 else each.order < stop.order):
                return each
        if abs(number - start) >= _LONGEST_STEP and bubble.part(slot.place) and slot.piece != FOLD:
            return _rest_in(bubble, slot)
    return None


def _rest_in(bubble: Bubble, slot: Slot) -> Stop:
    here, document = bubble.position(slot), bubble.sections[slot.place].document
    piece = document.pieces[slot.piece]
    return Stop(here, here, shown(document.spans(piece)), piece.code, words=range(FAR))


def _stops_in(bubble: Bubble, slot: Slot) -> Iterator[Stop]:
    """Those that begin in a slot."""
    if (part := bubble.part(slot.place)) is None:
        return
    here, section = bubble.position(slot), bubble.sections[slot.place]
    if slot.piece == FOLD and isinstance(part, ToolCall):
        last = slot.place + isinstance(bubble.part(slot.place + 1), ToolResult)
        yield Stop(here, Position(here.depth, last, FAR), tr("Tool call: {}").format(part.name))
    if slot.piece == FOLD or section.is_card:
        return
    pieces = section.document.pieces
    if (piece := pieces[slot.piece]).code and not piece.index:
        after = slot.piece + len(piece.code.stretches)
        end = Position(here.depth, here.part, pieces[after].start - 1 if after < len(pieces) else FAR)
        yield Stop(here, end, tr("Code block: {}").format(piece.code.language or tr("text")), piece.code)
    elif not piece.code and any(sign in text for text in (piece.text, *piece.cells) for sign in _LINK_SIGNS):
        offset = 0
        for cell in section.document.spans(piece):
            for link, spans in groupby(cell, attrgetter("link")):
                text = shown([list(spans)])
                if link:
                    words = range(offset, offset + len(text))
                    yield Stop(here, here, tr("Link: {}, to {}").format(text, link), link=link, words=words)
                offset += len(text)
            offset += 1
