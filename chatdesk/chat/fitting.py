"""Decides which of a chat's turns fit the model's context."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from chatdesk.model import Role
from chatdesk.store.sizing import Size

_REFILL = 0.5  # of the room, after a cut: the next is then far off, and prompt caches hold until it
_LONGEST_RESERVE = 8192


class Span(NamedTuple):
    """The messages that are sent: all from the depth `first` on, and some stretches above it."""

    first: int = 0
    kept: tuple[range, ...] = ()

    def stretches(self, stop: int) -> list[range]:
        return [*self.kept, range(self.first, stop)]

    def holds(self, depth: int) -> bool:
        return depth >= self.first or any(depth in each for each in self.kept)

    def pick(self, sizes: Sequence[Size]) -> list[Size]:
        return [size for each in self.stretches(len(sizes)) for size in sizes[each.start : each.stop]]

    def tokens(self, sizes: Sequence[Size]) -> int:
        return sum(size.tokens for size in self.pick(sizes))


class _Turn(NamedTuple):
    """A user's message with all that answers it, or a system message."""

    depths: range
    tokens: int
    has_files: bool
    stays: bool


def room_in(context: int, reply_limit: int | None) -> int:
    """What a context leaves for the request, beside the reply."""
    return context - min(reply_limit or min(context // 4, _LONGEST_RESERVE), context // 2)


def _fresh_start(sizes: Sequence[Size]) -> int:
    """The depth below the last line that the user drew."""
    return next((depth + 1 for depth in reversed(range(len(sizes))) if sizes[depth].ends_context), 0)


def fit(sizes: Sequence[Size], room: float, before: Span) -> Span:
    """What was left out `before` stays out. The last turn stays in, even if it is too large."""
    floor = _fresh_start(sizes)
    if not (floor or before.first) and sum(size.tokens for size in sizes) <= room:
        return Span()
    turns = [
        turn
        for turn in _turns(sizes, floor)
        if turn.stays or (turn.depths.start >= floor and before.holds(turn.depths.start))
    ]
    if _total(turns) > room:
        turns = _cut(turns, room)
    first = len(sizes)
    while turns and turns[-1].depths.stop == first:
        first = turns.pop().depths.start
    return Span(first, tuple(turn.depths for turn in turns))


def _cut(turns: list[_Turn], room: float) -> list[_Turn]:
    """Old turns go first, then those with files, and last the one that the new message follows."""
    chosen = [turn for turn in turns if turn.stays]
    if loose := [turn for turn in turns if not turn.stays]:
        chosen += _newest([loose.pop()], room - _total(chosen))
    files, left = [turn for turn in loose if turn.has_files], room - _total(chosen)
    chosen += files if _total(files) <= left else _newest(files, left * _REFILL)
    chosen += _newest([turn for turn in loose if not turn.has_files], (room - _total(chosen)) * _REFILL)
    return sorted(chosen, key=lambda turn: turn.depths.start)


def _newest(turns: list[_Turn], room: float) -> list[_Turn]:
    start = len(turns)
    while start and (room := room - turns[start - 1].tokens) >= 0:
        start -= 1
    return turns[start:]


def _total(turns: Sequence[_Turn]) -> int:
    return sum(turn.tokens for turn in turns)


def _turns(sizes: Sequence[Size], floor: int) -> list[_Turn]:
    starts = [d for d, size in enumerate(sizes) if d in (0, floor) or size.role != Role.ASSISTANT]
    turns = []
    for start, stop in pairwise([*starts, len(sizes)]):
        roles, tokens, files, pins, *_ = zip(*sizes[start:stop], strict=True)
        stays = any(pins) or roles[0] == Role.SYSTEM or (stop == len(sizes) and start >= floor)
        turns.append(_Turn(range(start, stop), sum(tokens), any(files), stays))
    return turns
