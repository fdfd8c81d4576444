"""A reply while it grows. The window, the terminal and the store each read it at their own pace."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, assert_never

from chatdesk.model import (
    Attachment,
    CallState,
    Message,
    Outcome,
    Part,
    Reasoning,
    Round,
    Text,
    ToolCall,
    ToolResult,
)
from chatdesk.providers.events import (
    Event,
    Finished,
    Loading,
    ReasoningDelta,
    Retrying,
    Sent,
    TextDelta,
    ToolCallDelta,
)
from chatdesk.store import long_text
from chatdesk.store.requests import Record

Cursor = dict[int, int]  # how many deltas of each part a reader has had

MORE_ROUNDS = -1  # stands for a call's place in the question whether to go on
DENIAL = "The user denied the call."  # for the model, and followed by their reason


class Answer(NamedTuple):
    allows: bool
    always: bool = False
    reason: str = ""


class Starting:
    """The chat's tool servers are being started."""


@dataclass(slots=True)
class _Growing:
    place: int
    make: Callable[[str], Part]
    deltas: list[str] = field(default_factory=list)


class Reply:
    """Each call is followed by its result from the start, so that none is ever stored without one."""

    def __init__(
        self, stored: Message, changed: Callable[[], None], asked: Callable[[], None] = lambda: None
    ) -> None:
        self.stored = stored  # as it was when the request began
        self.waiting: Retrying | Loading | Starting | None = None
        self.waiting_since = time.monotonic()
        self.finished: Finished | None = None
        self.sent: Sent | None = None  # of this round
        self.rounds: list[Round] = []
        self.records: list[Record] = []
        self.notes: dict[str, None] = {}  # in order, each once
        self.questions: dict[int, asyncio.Future[Answer]] = {}  # by the call's place
        self.sources: dict[int, str] = {}
        self._changed, self._asked = changed, asked
        self._parts: list[_Growing] = []
        self._final_parts: tuple[Part, ...] = ()  # joined once for all its readers
        self._open: dict[str | int, _Growing] = {}  # this round's "text", "reasoning", and calls by index
        self._began, self._first_output = self.waiting_since, 0.0
        self._last_output = self._earlier_seconds = 0.0

    @property
    def is_silent(self) -> bool:
        """Whether the model has yet to answer in this round."""
        return not self._first_output

    @property
    def timings(self) -> tuple[float | None, float]:
        """This round's seconds until the first output, and from that to the last."""
        waited = self._first_output - self._began if self._first_output else None
        return waited, self._last_output - self._first_output

    @property
    def calls(self) -> dict[int, ToolCall]:
        """This round's, by place."""
        made = {part.place: part.make("".join(part.deltas)) for part in self._open.values()}
        return {place: part for place, part in made.items() if isinstance(part, ToolCall)}

    def inherit(self, parts: Sequence[Part], rounds: Sequence[Round], text: str) -> None:
        """Begin with an earlier reply's tool rounds, and go on from its text."""
        self.rounds = list(rounds)
        for part in parts:
            self.add(part)
        if text:
            self._open["text"] = self._add(Text, text)
        self._changed()

    def begin_round(self, maker: str) -> int:
        """Returns how many parts came before it."""
        if not self.is_silent:
            self._earlier_seconds += self.timings[1]
            self._open, self._first_output, self._last_output = {}, 0.0, 0.0
        place, self._began, self.sent = len(self._parts) - len(self._open), time.monotonic(), None
        self.rounds = [*(each for each in self.rounds if each.place < place), Round(place, maker)]
        self.wait_for(None)
        return place

    def wait_for(self, what: Retrying | Loading | Starting | None) -> None:
        self.waiting, self.waiting_since = what, time.monotonic()
        self._changed()

    def take(self, event: Event) -> None:
        match event:
            case TextDelta(text):
                self._grow("text", Text, text)
            case ReasoningDelta(text):
                self._grow("reasoning", Reasoning, text)
                self._open["reasoning"].make = partial(Reasoning, seconds=self.timings[1])
            case ToolCallDelta(index, call_id, name, arguments):
                is_new = index not in self._open
                self._grow(index, partial(ToolCall, call_id, name), arguments)
                if is_new:
                    self.add(ToolResult(call_id, "", CallState.NOT_RUN))
            case Sent():
                self.sent = event
            case Retrying() | Loading():
                self.wait_for(event)
            case Finished():
                self.finished = event
            case _:
                assert_never(event)
        self._changed()

    async def finish(self, finished: Finished) -> None:
        self._final_parts = tuple([part.make(await long_text.joined(part.deltas)) for part in self._parts])
        self.take(finished)

    def add(self, part: Part) -> None:
        match part:
            case ToolCall():
                self._add(lambda text: replace(part, arguments=text), part.arguments)
            case Attachment():
                self._add(lambda text: replace(part, name=text), part.name)
            case _:
                self._add(lambda text: replace(part, text=text), part.text)

    def set_result(self, call_place: int, result: ToolResult) -> None:
        """Its text is given once, with the last state."""
        growing = self._parts[call_place + 1]
        growing.make = lambda text: replace(result, text=text)
        growing.deltas.append(result.text)
        self._changed()

    async def ask(self, place: int, source: str = "") -> Answer:
        """Wait for the user. `source` names the server whose tool is called."""
        self.sources[place] = source
        self.questions[place] = asyncio.get_running_loop().create_future()
        self._asked()
        try:
            return await self.questions[place]
        finally:
            del self.questions[place]
            self._asked()

    def answer(self, place: int, answer: Answer) -> None:
        if (question := self.questions.get(place)) and not question.done():
            question.set_result(answer)

    def read(self, cursor: Cursor) -> list[tuple[int, Part]]:
        """What each part has gained since `cursor`, which moves on, by place. A long gain comes in runs."""
        gains: list[tuple[int, Part]] = []
        for place, part in enumerate(self._parts):
            if (seen := cursor.get(place, 0)) < len(part.deltas):
                gains += ((place, part.make(run)) for run in long_text.runs(part.deltas[seen:]))
                cursor[place] = len(part.deltas)
        return gains

    def message(self) -> Message:
        """All of it so far."""
        finished = self.finished or Finished(Outcome.INTERRUPTED)
        parts = self._final_parts or tuple(part.make("".join(part.deltas)) for part in self._parts)
        return replace(
            self.stored,
            parts=parts,
            outcome=finished.outcome,
            failure=finished.failure,
            usage=finished.usage,
            seconds=self._earlier_seconds + self.timings[1],
            notes="\n".join(self.notes),
            rounds=tuple(self.rounds),
        )

    def _add(self, make: Callable[[str], Part], *deltas: str) -> _Growing:
        self._parts.append(_Growing(len(self._parts), make, list(deltas)))
        return self._parts[-1]

    def _grow(self, key: str | int, make: Callable[[str], Part], text: str) -> None:
        self._last_output = time.monotonic()
        if not self._first_output:
            self._first_output, self.waiting = self._last_output, None
        if (part := self._open.get(key)) is None:
            part = self._open[key] = self._add(make)
        part.make = make
        part.deltas.append(text)
