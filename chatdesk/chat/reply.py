"""A reply while it grows. The window, the terminal and the store each read it at their own pace."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import assert_never

from chatdesk.model import Message, Outcome, Part, Reasoning, Text, ToolCall
from chatdesk.providers.events import (
    Event,
    Finished,
    Loading,
    ReasoningDelta,
    Retrying,
    TextDelta,
    ToolCallDelta,
)

Cursor = dict[int, int]  # how many deltas of each part a reader has had


@dataclass(slots=True)
class _Growing:
    make: Callable[[str], Part]
    deltas: list[str] = field(default_factory=list)


class Reply:
    def __init__(self, stored: Message, changed: Callable[[], None]) -> None:
        self.stored = stored  # as it was when the request began
        self.waiting: Retrying | Loading | None = None
        self.waiting_since = self._began = time.monotonic()
        self.finished: Finished | None = None
        self._changed = changed
        self._parts: dict[str | int, _Growing] = {}  # "text", "reasoning", and each call by its index
        self._first_output: float | None = None
        self._last_output = self._thought_until = 0.0

    @property
    def waited_seconds(self) -> float | None:
        return self._first_output and self._first_output - self._began

    def inherit(self, text: str) -> None:
        """Begin with the text of an earlier reply."""
        self._parts["text"] = _Growing(Text, [text])
        self._changed()

    def take(self, event: Event) -> None:
        match event:
            case TextDelta(text):
                self._grow("text", Text, text)
            case ReasoningDelta(text):
                self._grow("reasoning", self._reasoning, text)
                self._thought_until = self._last_output
            case ToolCallDelta(index, call_id, name, arguments):
                self._grow(index, lambda text: ToolCall(call_id, name, text), arguments)
            case Retrying() | Loading():
                self.waiting, self.waiting_since = event, time.monotonic()
            case Finished():
                self.finished = event
            case _:
                assert_never(event)
        self._changed()

    def read(self, cursor: Cursor) -> list[tuple[int, Part]]:
        """What each part has gained since `cursor`, which moves on, by the part's place."""
        gains = []
        for place, part in enumerate(self._parts.values()):
            if (seen := cursor.get(place, 0)) < len(part.deltas):
                gains.append((place, part.make("".join(part.deltas[seen:]))))
                cursor[place] = len(part.deltas)
        return gains

    def message(self) -> Message:
        """All of it so far."""
        finished = self.finished or Finished(Outcome.INTERRUPTED)
        return replace(
            self.stored,
            parts=tuple(part for _, part in self.read({})),
            outcome=finished.outcome,
            failure=finished.failure,
            usage=finished.usage,
            seconds=self._last_output - (self._first_output or 0.0),
        )

    def _grow(self, key: str | int, make: Callable[[str], Part], text: str) -> None:
        self._last_output = time.monotonic()
        if key not in self._parts:
            self._parts[key] = _Growing(make)
        if self._first_output is None:
            self._first_output, self.waiting = self._last_output, None
        part = self._parts[key]
        part.make = make
        part.deltas.append(text)

    def _reasoning(self, text: str) -> Reasoning:
        return Reasoning(text, self._thought_until - (self._first_output or 0.0))
