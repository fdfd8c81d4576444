"""What a turn is given: a message to send, and who is to answer it and how."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from chatdesk.model import Attachment, Message, Settings, Target

if TYPE_CHECKING:  # a class's fields would resolve a lazy import
    from chatdesk.chat.directory import Link
    from chatdesk.tools.toolbox import Kit


class Draft(NamedTuple):
    text: str
    files: tuple[Attachment, ...] = ()  # their blobs are in the store
    editing: int | None = None  # the id of the message that this is another version of
    typed: str = ""  # what the user wrote, if a template has made the text of it

    @classmethod
    def version_of(cls, message: Message) -> Draft:
        return cls(message.text, tuple(p for p in message.parts if isinstance(p, Attachment)), message.id)

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.files)


class Order(NamedTuple):
    target: Target
    settings: Settings = Settings()
    open_kit: Callable[[], Awaitable[Kit]] | None = None
    allowed: Sequence[str] | None = None  # where there is no one to ask: the tools that may run
    notes: tuple[str, ...] = ()  # for the reply, on what it goes without
    link: Link | None = None  # to a reply that is already under way, which the turn takes over
