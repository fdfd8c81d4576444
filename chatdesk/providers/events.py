"""What a provider is asked, and the events that it answers with, alike for every protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from chatdesk.model import (
    Failure,
    Media,
    Model,
    Outcome,
    Reasoning,
    Role,
    Settings,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Usage,
)

Content = Text | Reasoning | ToolCall | ToolResult | Media


@dataclass(frozen=True, slots=True)
class Endpoint:
    """All that shapes a request's address and body. It holds no secret, and only JSON values."""

    base_url: str
    protocol: str = "openai"
    dialect: Mapping[str, Any] = field(default_factory=dict)  # as in the catalogue
    extra: Mapping[str, Any] = field(default_factory=dict)  # the user's own fields, merged into each body


@dataclass(frozen=True, slots=True)
class Said:
    """A user's message, one response of a model, or the results of that response's calls.

    None is empty. Results come from the user, right after their calls, one for each and before any image.
    Reasoning and `replay` are there only if the model that is being asked made them.
    """

    role: Role
    parts: tuple[Content, ...]
    replay: str = ""


@dataclass(frozen=True, slots=True)
class Request:
    model: Model
    messages: Sequence[Said]
    settings: Settings = field(default_factory=Settings)
    tools: Sequence[Tool] = ()
    without: Sequence[str] = ()  # extras of our own that the server has refused, by the protocol's names


@dataclass(frozen=True, slots=True)
class Sent:
    """A try is going out. In `headers`, a shell variable such as `$OPENAI_API_KEY` stands for each secret."""

    url: str
    headers: Mapping[str, str]
    digest: str  # the body's SHA-256
    without: Sequence[str] = ()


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
    replay: str = ""  # JSON: the response in its protocol's form, if it has signatures that must go back
    context: int | None = None  # the model's window, if a refusal with `Remedy.CONTEXT` names it


Event = Sent | TextDelta | ReasoningDelta | ToolCallDelta | Retrying | Loading | Finished
Emit = Callable[[Event], None]


class Backend(Protocol):
    async def reply(self, request: Request, emit: Emit) -> None:
        """Emit a reply's events, the last of them `Finished`. Failures are events, never exceptions.

        Cancelling stops the work at once, after emitting any text that was being held back.
        """
