"""Follows a code block as it grows, and spreads the lexing over short calls."""

import re
from bisect import bisect_right
from functools import lru_cache
from time import perf_counter

from chatdesk.markup.highlight.colours import Colour
from chatdesk.markup.highlight.languages import load_grammar
from chatdesk.markup.highlight.passes import MARGIN, Checkpoint, lex
from chatdesk.markup.highlight.steps import Grammar
from chatdesk.markup.highlight.watchdog import time_limit
lazy from chatdesk.markup.pieces import Code

Runs = tuple[tuple[int, int, Colour], ...]

_CALL_SECONDS = 0.002  # after this, a call starts no further pass
_PASS_SECONDS = 0.02  # a pass that takes this long has blown up
_PASS_LENGTH = 400  # new characters in one pass
_COLOURED = 250_000  # characters of a block: colouring its end means lexing all before that
_TRIES = 3  # a pass may be slow only because the garbage collector ran
_UNSETTLED = 4  # an unfinished line can span the last three stretches, and move out of the one before
_COLOURS = {colour.value: colour for colour in Colour}
_RUN = re.compile(b"|".join(re.escape(bytes([value])) + b"+" for value in _COLOURS))


class Highlighter:
    """The colours of one code block, lexed only as far as they are asked for."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._grammar = load_grammar(code.language)
        self._starts = [0]  # of each stretch, and then the end of the last
        self._paint = bytearray()  # for each character lexed so far: its colour's value, or 0
        self._checkpoint = Checkpoint()
        self._failures = 0  # in a row

    def colours(self, index: int) -> Runs | None:
        """The coloured runs within a stretch, or None if the caller has to ask again."""
        if not self._grammar.done():
            return None
        if not (grammar := self._grammar.result()):
            return ()
        self._measure()
        start, end = self._starts[index : index + 2]
        if start >= _COLOURED:
            return ()
        deadline = perf_counter() + _CALL_SECONDS
        while len(self._paint) < min(end + MARGIN, self._starts[-1]) and self._failures < _TRIES:
            if perf_counter() > deadline:
                return None
            self._lex_more(grammar)
        return _runs(bytes(self._paint[start:end]))

    def _measure(self) -> None:
        del self._starts[max(1, len(self._starts) - _UNSETTLED) :]
        for stretch in self._code.stretches[len(self._starts) - 1 :]:
            self._starts.append(self._starts[-1] + len(stretch))
        if self._starts[-1] < len(self._paint):  # an unfinished line was not code after all
            self._paint, self._checkpoint = bytearray(), Checkpoint()

    def _lex_more(self, grammar: Grammar) -> None:
        start, end = self._checkpoint.offset, len(self._paint) + _PASS_LENGTH
        first = bisect_right(self._starts, start) - 1
        origin = self._starts[first]
        text = "".join(self._code.stretches[first : bisect_right(self._starts, end)])
        try:
            with time_limit(_PASS_SECONDS):
                paint, checkpoint = lex(grammar, self._checkpoint, text[start - origin : end - origin])
        except Exception:  # too slow, or a fault in one of some 600 lexers
            self._failures += 1
        else:
            self._paint[start:], self._checkpoint, self._failures = paint, checkpoint, 0


@lru_cache(maxsize=32)  # while a block grows, each stretch in sight is asked about again and again
def _runs(paint: bytes) -> Runs:
    return tuple((run.start(), run.end(), _COLOURS[run[0][0]]) for run in _RUN.finditer(paint))
