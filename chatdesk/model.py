"""The plain, frozen data that every other package shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"


class Outcome(StrEnum):
    """How a reply ended."""

    COMPLETE = "complete"
    TOOL_CALLS = "tool_calls"
    LENGTH = "length"
    FILTERED = "filtered"
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"
    ERROR = "error"

    @property
    def is_whole(self) -> bool:
        """The model ended it, where it meant to."""
        return self in (Outcome.COMPLETE, Outcome.TOOL_CALLS)


class Remedy(StrEnum):
    """What the user can do about a failure."""

    RETRY = "retry"
    KEY = "key"
    CREDIT = "credit"
    ADDRESS = "address"
    MODEL = "model"
    CONTEXT = "context"  # the chat is too long for the model
    SIGHT = "sight"  # the model takes no images
    SIZE = "size"  # the request has too many bytes
    # The server refused one of the `Settings`, which has a field of this name.
    TEMPERATURE = "temperature"
    REPLY_LIMIT = "reply_limit"
    EFFORT = "effort"


class CallState(StrEnum):
    """How far a tool call has come."""

    NOT_RUN = "not_run"
    ASKING = "asking"  # for the user's approval
    RUNNING = "running"  # in a reply that has ended: cut short, with an unknown effect
    DONE = "done"
    FAILED = "failed"
    DENIED = "denied"

    @property
    def is_untouched(self) -> bool:
        """Nothing has come of the call, not even a refusal."""
        return self in (CallState.NOT_RUN, CallState.ASKING)


@dataclass(frozen=True, slots=True)
class Failure:
    message: str
    remedy: Remedy = Remedy.RETRY


class UserError(Exception):
    """A problem that is the user's to solve. Its text is shown to them as it is."""


@dataclass(frozen=True, slots=True)
class Usage:
    input: int
    output: int
    cached: int = 0  # the part of the input that the provider read from its cache


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    text: str
    state: CallState = CallState.DONE
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    hash: str | None = None  # of its bytes in the store; None if an import came without them
    pages: str = ""  # of a PDF, such as "1-3, 7"; empty for all
    tokens: int = 0  # about how much context it takes; 0 if unknown
    call_id: str = ""  # of the tool call that returned it


@dataclass(frozen=True, slots=True)
class Media:
    """An image or a PDF, as it goes to a model or comes from a tool."""

    name: str
    media_type: str
    data: bytes = field(repr=False)


Part = Text | Reasoning | ToolCall | ToolResult | Attachment


def text_of(parts: tuple[Part, ...], kind: type[Text | Reasoning] = Text) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, kind))


def source_of(part: Part) -> str:
    return part.arguments if isinstance(part, ToolCall) else "" if isinstance(part, Attachment) else part.text


@dataclass(frozen=True, slots=True)
class Target:
    """A model and where it is served. The built-in provider has no address."""

    provider: str
    base_url: str
    model: str
    protocol: str = "openai"

    @property
    def maker(self) -> str:
        return f"{self.protocol} {self.base_url} {self.model}"


@dataclass(frozen=True, slots=True)
class Model:
    """What is known of a model. None stands for what its provider does not say."""

    id: str
    title: str = ""
    context: int | None = None  # in tokens
    longest_reply: int | None = None
    thinking: str = ""  # how it is asked to reason, where its protocol has several ways
    sees: bool | None = None
    reads_pdf: bool = False
    image_side: int = 2048  # pixels
    image_bytes: int = 3_500_000
    pdf_pages: int = 100
    pdf_bytes: int = 14_000_000


@dataclass(frozen=True, slots=True)
class Settings:
    """How a model is asked. What is empty or None is not sent."""

    system: str = ""
    temperature: float | None = None
    reply_limit: int | None = None
    effort: str = ""  # one of EFFORTS


EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
HOTTEST = 2  # temperature
LONGEST_REPLY = 10**7  # tokens


@dataclass(frozen=True, slots=True)
class Tool:
    """As a model is told of it. The name matches `[A-Za-z0-9_-]{1,64}`."""

    name: str
    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ToolChoice:
    """What a chat may use."""

    servers: tuple[str, ...] = ()
    folder: str = ""


@dataclass(frozen=True, slots=True)
class Round:
    """Where one response of a model begins among a reply's parts. A reply that uses tools has several."""

    place: int
    maker: str  # the only model that gets its reasoning and its `replay` back
    replay: str = ""  # the response in its protocol's own form, if that has signatures


@dataclass(frozen=True, slots=True)
class Message:
    """One node of a chat's tree. The fields from `outcome` to `seconds` belong to replies."""

    id: int
    role: Role
    parts: tuple[Part, ...]
    outcome: Outcome | None = None
    failure: Failure | None = None
    model: str = ""
    usage: Usage | None = None
    seconds: float = 0.0  # from the first output to the last
    depth: int = 0  # how many messages are above it
    top: int = 0  # and their estimated lines
    version: int = 1  # its place among its siblings
    versions: int = 1
    pinned: bool = False  # it is never left out of the context
    ends_context: bool = False  # the messages after it start afresh
    notes: str = ""  # what a reply had to do without
    rounds: tuple[Round, ...] = field(default=(), compare=False)  # read only for requests

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def is_cut_off(self) -> bool:
        return self.outcome is not None and not self.outcome.is_whole


@dataclass(frozen=True, slots=True)
class Chat:
    id: str
    title: str
    updated: float
    pinned: bool = False
    folder: int | None = None
    unread: bool = False


@dataclass(frozen=True, slots=True)
class Folder:
    id: int
    name: str
    collapsed: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Position:
    """A place in a chat that outlives any layout."""

    depth: int  # of the message
    part: int = 0
    piece: int = 0  # where the piece starts in the part's source
    offset: int = 0  # into the piece


@dataclass(frozen=True, slots=True)
class Bookmark:
    """Where a reader is: the line that holds `position` stands `y` pixels below the top of the view."""

    position: Position
    y: int = 0


@dataclass(frozen=True, slots=True)
class Desk:
    """Where the user left off in a chat."""

    draft: str = ""
    bookmark: Bookmark | None = None  # None for the end
    editing: int | None = None  # the id of the message that the draft is a new version of
    put_by: str = ""  # and the draft from before that edit began
    files: tuple[Attachment, ...] = ()  # of the draft
    put_by_files: tuple[Attachment, ...] = ()


def estimate_lines(text: str) -> int:
    """About how tall a message is, with its bubble, before it has been laid out."""
    sample = text[:1_000_000]  # counting all of a huge text would hold up the window
    return 3 + sample.count("\n") * len(text) // (len(sample) or 1) + len(text) // 120


TOKEN_BYTES = 3.5  # between what English, code and Chinese take in today's tokenizers


def estimate_tokens(utf8_bytes: int) -> int:
    return round(utf8_bytes / TOKEN_BYTES)
