"""A chat apart from any database, with its messages known by key. Each import format is read into this."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from chatdesk.model import Desk, Failure, Outcome, Part, Role, Settings, Target

SYSTEM_KEY = "system prompt"  # of a message that stands for a setting of the source's chat


@dataclass(frozen=True, slots=True, eq=False)
class File:
    """An attachment whose bytes are read only when its turn comes. They may be absent."""

    name: str
    media_type: str
    read: Callable[[], bytes | None]
    pages: str = ""  # this and the rest come only from our own format
    tokens: int = 0
    call_id: str = ""


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    round: int = 0
    provider: str = ""
    base_url: str = ""
    protocol: str = "openai"
    settings: str = "{}"
    first: str | None = None  # a message's key
    system: File | None = None
    tools: File | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    waited_seconds: float | None = None
    output_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Node:
    """A message. Its key is unique in its chat, and the same in every export of that chat."""

    key: str
    parent: str | None
    role: Role
    parts: Sequence[Part | File]
    created: float | None = None
    outcome: Outcome | None = None
    failure: Failure | None = None
    requests: Sequence[Request] = ()
    deleted: float | None = None
    erased: bool = False
    opaque: Mapping[int, tuple[str, str]] = field(default_factory=dict)  # a part's place: maker and data
    pinned: bool = False
    ends_context: bool = False
    notes: str = ""

    @property
    def files(self) -> list[File]:
        asked = (file for request in self.requests for file in (request.system, request.tools))
        return [each for each in (*self.parts, *asked) if isinstance(each, File)]


@dataclass(frozen=True, slots=True)
class Conversation:
    source_id: str | None
    title: str
    created: float
    updated: float | None
    nodes: Sequence[Node]  # parents before their children, and versions in order
    branch: Set[str]  # the keys on the way to the current leaf
    pinned: bool = False
    id: str | None = None  # this and the rest come only from our own format
    named: bool = True
    unread: bool = False
    trashed: float | None = None
    folder: str | None = None
    desk: Desk | None = None
    editing: str | None = None  # the key that stands for `desk.editing`
    desk_files: tuple[Sequence[File], Sequence[File]] = ((), ())  # for `desk.files` and `put_by_files`
    settings: Settings | None = None
    target: Target | None = None


def own_key(message_id: int, created: float) -> str:
    """The key of a message that was written here."""
    return f"{message_id}@{created!r}"
