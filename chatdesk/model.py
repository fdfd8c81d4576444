"""The plain, frozen data that every other package shares."""

from dataclasses import dataclass
from enum import StrEnum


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


class Remedy(StrEnum):
    """What the user can do about a failure."""

    RETRY = "retry"
    KEY = "key"
    CREDIT = "credit"
    ADDRESS = "address"
    MODEL = "model"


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


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    hash: str | None = None  # of its bytes in the store; None if an import came without them


Part = Text | Reasoning | ToolCall | ToolResult | Attachment


def text_of(parts: tuple[Part, ...], kind: type[Text | Reasoning] = Text) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, kind))


@dataclass(frozen=True, slots=True)
class Target:
    """A model and where it is served. The built-in provider has no address."""

    provider: str
    base_url: str
    model: str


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

    @property
    def text(self) -> str:
        return text_of(self.parts)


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


def estimate_lines(text: str) -> int:
    """About how tall a message is, with its bubble, before it has been laid out."""
    return 3 + text.count("\n") + len(text) // 120
