"""What a provider is asked, and the events that it answers with, alike for every protocol."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from chatdesk.model import Failure, Message, Outcome, Usage


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    messages: Sequence[Message]


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ToolCallDelta:
    """More arguments for a reply's call number `index`, with the call's id and name so far."""

    index: int
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Retrying:
    """A try failed before any output; the next begins in `seconds`."""

    failure: Failure
    seconds: float


@dataclass(frozen=True, slots=True)
class Loading:
    """The built-in model is being read into memory."""


@dataclass(frozen=True, slots=True)
class Finished:
    outcome: Outcome
    usage: Usage | None = None
    failure: Failure | None = None


Event = TextDelta | ReasoningDelta | ToolCallDelta | Retrying | Loading | Finished
Emit = Callable[[Event], None]


class Backend(Protocol):
    async def reply(self, request: Request, emit: Emit) -> None:
        """Emit a reply's events, the last of them `Finished`. Failures are events, never exceptions.

        Cancelling stops the work at once, after emitting any text that was being held back.
        """
