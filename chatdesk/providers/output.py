"""Turns the text that a server streams into deltas that are safe to show and store."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from chatdesk.phrases import tr
from chatdesk.providers.events import Emit, Event, ReasoningDelta, TextDelta
from chatdesk.providers.sse import TooLargeError, utf8_size

REPLY_LIMIT = 16 * 2**20

_SURROGATE = re.compile("[\ud800-\udfff]")
_OPEN, _CLOSE = "<think>", "</think>"

type _State = Callable[[ThinkSplitter, str], None]


def mend_surrogates(text: str) -> str:
    """Join the halves of each pair, and replace a half that is alone."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def joined(events: Iterable[Event]) -> Iterator[Event]:
    """With each run of text, or of reasoning, as one delta."""
    for kind, run in groupby(events, type):
        if kind in (TextDelta, ReasoningDelta):
            yield kind("".join(map(attrgetter("text"), run)))
        else:
            yield from run


class PairJoiner:
    """Some relays cut text between the two halves of a UTF-16 pair."""

    def __init__(self) -> None:
        self._half = ""

    def feed(self, text: str) -> str:
        text, self._half = self._half + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return mend_surrogates(text)

    def flush(self) -> str:
        half, self._half = self._half, ""
        return mend_surrogates(half)


class ThinkSplitter:
    """Emits what stands in a leading `<think>` element as reasoning, and the rest as the answer."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._blank: list[str] = []
        self._held = ""  # may be the beginning of a tag
        self._state: _State = ThinkSplitter._before  # unbound, as a cycle would keep the reply in memory

    def feed(self, text: str) -> None:
        text, self._held = self._held + text, ""
        self._state(self, text)

    def flush(self) -> None:
        rest, self._blank, self._held = "".join([*self._blank, self._held]), [], ""
        (self.reasoning if self._state is ThinkSplitter._inside else self._answer)(rest)

    def reasoning(self, text: str) -> None:
        if text:
            self._emit(ReasoningDelta(text))

    def _answer(self, text: str) -> None:
        if text:
            self._emit(TextDelta(text))

    def _enter(self, state: _State, text: str) -> None:
        self._state, self._blank = state, []
        state(self, text)

    def _before(self, text: str) -> None:
        rest = text.lstrip()
        self._blank.append(text[: len(text) - len(rest)])
        if rest.startswith(_OPEN):
            self._enter(ThinkSplitter._inside, rest.removeprefix(_OPEN))
        elif _OPEN.startswith(rest):
            self._held = rest
        else:
            self._enter(ThinkSplitter._answer, "".join([*self._blank, rest]))

    def _inside(self, text: str) -> None:
        thought, closed, rest = text.partition(_CLOSE)
        if not closed and (at := text.rfind("<")) >= 0 and _CLOSE.startswith(text[at:]):
            thought, self._held = text[:at], text[at:]
        self.reasoning(thought)
        if closed:
            self._enter(ThinkSplitter._after, rest)

    def _after(self, text: str) -> None:
        if rest := text.lstrip():
            self._enter(ThinkSplitter._answer, rest)


class Output:
    """A reply's text and reasoning on their way out of a decoder, kept within the reply limit."""

    def __init__(self, emit: Emit) -> None:
        self.size = 0
        self._text_pairs, self._reasoning_pairs = PairJoiner(), PairJoiner()
        self._think = ThinkSplitter(emit)

    def text(self, text: str) -> None:
        if text:
            self._think.feed(self.count(self._text_pairs.feed(text)))

    def reasoning(self, text: str) -> None:
        if text:
            self._think.reasoning(self.count(self._reasoning_pairs.feed(text)))

    def count(self, text: str) -> str:
        self.size += utf8_size(text)
        if self.size > REPLY_LIMIT:
            raise TooLargeError(tr("The reply is over the limit of {} MiB.").format(REPLY_LIMIT >> 20))
        return text

    def flush(self) -> None:
        self._think.reasoning(self._reasoning_pairs.flush())
        self._think.feed(self._text_pairs.flush())
        self._think.flush()
