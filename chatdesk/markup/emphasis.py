"""Pairs `*`, `_` and `~~` as CommonMark does, but sparing arithmetic and names, and at home in Chinese."""

import re
import string
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from chatdesk.markup.spans import Style
from chatdesk.markup.syntax import MASK

_RUN = re.compile(r"\*\**|~~*|_(?P<name>(?<!\w_)_[A-Za-z0-9]\w*+(?<=[A-Za-z0-9]__))|__*", re.ASCII)
_OPERANDS = frozenset(string.ascii_letters + string.digits)
_PUNCTUATION = frozenset(string.punctuation + MASK)


class Pair(NamedTuple):
    opener: int
    closer: int
    width: int
    style: Style


@dataclass(slots=True)
class Run:
    """A run of one mark. `start` and `end` enclose what is still unpaired of its `length`."""

    mark: str
    start: int
    end: int
    length: int
    opens: bool
    closes: bool

    def suits(self, closer: Run) -> bool:
        ambiguous = self.closes or closer.opens
        thirds = (self.length + closer.length) % 3 == 0 and closer.length % 3 != 0
        return self.mark == closer.mark and not (ambiguous and thirds)


def pair_marks(text: str) -> tuple[list[Pair], list[Run]]:
    """The pairs in masked text, and the openers that are left, in linear time."""
    pairs: list[Pair] = []
    openers: list[Run] = []
    searched: dict[tuple[str, bool, int], int] = {}  # no opener before this offset suits such a closer
    for match in _RUN.finditer(text):
        if match.lastgroup:
            continue
        run = _classify(text, *match.span())
        if run.closes:
            sort = (run.mark, run.opens, run.length % 3)
            _close(run, openers, searched.get(sort, 0), pairs)
            if run.start < run.end:
                searched[sort] = run.start
        if run.opens and run.start < run.end:
            openers.append(run)
    return pairs, openers


def _close(closer: Run, openers: list[Run], floor: int, pairs: list[Pair]) -> None:
    at = len(openers) - 1
    while closer.start < closer.end and at >= 0 and openers[at].start >= floor:
        opener = openers[at]
        if not opener.suits(closer):
            at -= 1
            continue
        width = min(2, opener.end - opener.start, closer.end - closer.start)
        style = Style.STRIKE if closer.mark == "~" else Style.BOLD if width == 2 else Style.ITALIC
        opener.end -= width
        pairs.append(Pair(opener.end, closer.start, width, style))
        closer.start += width
        del openers[at + (opener.start < opener.end) :]
        at = len(openers) - 1


def _classify(text: str, start: int, end: int) -> Run:
    mark, length = text[start], end - start
    before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
    opens, closes = _flanks(after, before), _flanks(before, after)
    if mark == "_":
        if opens and closes:
            opens, closes = _is_punctuation(before), _is_punctuation(after)
    elif mark == "~":
        if length != 2:
            opens = closes = False
    elif (before in _OPERANDS and after in _OPERANDS) or before + after == ")(":
        opens, closes = False, length > 1  # `2*3` and `x**2` are arithmetic, but `**B**old` is bold
    return Run(mark, start, end, length, opens, closes)


def _flanks(inside: str, outside: str) -> bool:
    if inside.isspace():
        return False
    if outside.isspace() or not _is_punctuation(inside) or _is_punctuation(outside):
        return True
    return _is_wide(inside) or _is_wide(outside)  # these scripts put no space beside punctuation


def _is_punctuation(character: str) -> bool:
    return character in _PUNCTUATION or unicodedata.category(character)[0] == "P"


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")
