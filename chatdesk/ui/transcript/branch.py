"""A chat's current branch, read from the store a page at a time and only where it is looked at."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from chatdesk.chat.context import cut_depth
from chatdesk.chat.conversations import Conversations
from chatdesk.chat.reply import Reply
from chatdesk.model import Attachment, Message, Outcome
from chatdesk.recent import Recent
from chatdesk.store import branches, messages, parts
from chatdesk.store.database import Database
from chatdesk.ui.transcript.bubble import Bubble
from chatdesk.ui.transcript.unloaded import Unloaded

_PAGE = 16
_PAGES_KEPT = 8
_BUBBLES_KEPT = 64
_LONG = 250_000  # characters of a message that is not worth reading from the store twice


class Branch:
    def __init__(self, db: Database, chat_id: str, unsaved: Callable[[str], Mapping[int, Reply]]) -> None:
        self.chat_id = chat_id
        self.toggled = set[tuple[int, int]]()  # the folds that the reader has used, by message id and place
        self.db, self._unsaved = db, unsaved
        self._pages = Recent[int, list[Message]](_PAGES_KEPT)
        self._bubbles = Recent[int, Bubble](_BUBBLES_KEPT)
        self.unloaded = Unloaded(db)
        self.reload()

    def reload(self) -> None:
        self._pages.clear()
        self.count, last_id, self._cut_depth = self.db.read(self._survey)
        self.reply = self._unsaved(self.chat_id).get(last_id)

    def bubble(self, depth: int, *, may_be_hollow: bool = False) -> Bubble:
        """Raises `IndexError` if the stored branch has become shorter since `reload`.

        A huge message `may_be_hollow` while a thread reads it; otherwise it is read here and now.
        """
        start = depth - depth % _PAGE
        if (page := self._pages.use(start)) is None:
            page = self._pages[start] = self.db.read(self._page, start, start + _PAGE, self._load_light)
        message = page[depth - start]
        if message.id in self.unloaded.ids:
            if may_be_hollow and not self.unloaded.has_come(message.id):
                return Bubble(message, None, self.toggled, is_hollow=True)
            message = replace(message, parts=self.unloaded.take(message.id))
        reply = self.reply if self.reply and self.reply.stored.id == message.id else None
        bubble = self._bubbles.use(message.id)
        if bubble and bubble.reply:
            bubble.take_news()
        if bubble is None or not (bubble.origin is reply if reply else bubble.message == message):
            bubble = self._bubbles[message.id] = Bubble(message, reply, self.toggled)
        if not reply:
            page[depth - start] = bubble.message  # so that long texts are compared once, and held once
        bubble.is_cut_above = depth == self._cut_depth
        return bubble

    def filled(self, bubble: Bubble) -> Bubble:
        """For acting on one that is in sight."""
        return self.bubble(bubble.message.depth) if bubble.is_hollow else bubble

    def last(self, is_wanted: Callable[[Message], bool]) -> Message | None:
        return next(
            filter(is_wanted, (self.bubble(depth).snapshot() for depth in reversed(range(self.count)))), None
        )

    @property
    def is_live(self) -> bool:
        return bool(self.reply and not self.reply.finished)

    @property
    def lines(self) -> float:
        last = self.bubble(self.count - 1, may_be_hollow=True)
        return last.message.top + last.lines

    def depth_at(self, line: float) -> int:
        return min(self.db.read(branches.depth_at, self.chat_id, line), self.count - 1)

    async def read(self, start: int, stop: int) -> list[Message]:
        """Whole messages, laid out or not, with all that has arrived of a live one."""
        reply = self.reply
        found = await self.db.read_long(self._page, start, stop, partial(_load, self._held()))
        return [
            replace(each, parts=reply.message().parts) if reply and reply.stored.id == each.id else each
            for each in found
        ]

    def _load_light(self, db: sqlite3.Connection, message_ids: Sequence[int]) -> messages.Contents:
        """Without the huge messages that have not been shown yet."""
        held = self._held()
        huge = parts.huge(db, [key for key in message_ids if key not in held and key not in self._bubbles])
        self.unloaded.ids |= huge
        return _load(dict.fromkeys(huge, ()) | dict(held), db, message_ids)

    def _held(self) -> messages.Contents:
        """The parts that need not be read: those of long messages at hand, and none for the live reply."""
        long = (
            each.snapshot() for each in self._bubbles.values() if each.size > _LONG and not each.is_growing
        )
        held = {each.id: each.parts for each in long if not _may_change(each)}
        return (held | {self.reply.stored.id: ()}) if self.reply else held

    def _survey(self, db: sqlite3.Connection) -> tuple[int, int, int | None]:
        """The number of messages, the id of the last, and where older turns were left out."""
        count = branches.count(db, self.chat_id)
        return count, branches.leaf(db, self.chat_id) or 0, cut_depth(db, self.chat_id, count)

    def _page(self, db: sqlite3.Connection, start: int, stop: int, load: messages.Load) -> list[Message]:
        return messages.page(db, self.chat_id, start, stop, load)


class Version(Branch):
    """One version of a reply, on whichever branch it is, and nothing else."""

    def __init__(self, shelf: Conversations, chat_id: str, message_id: int) -> None:
        self.message_id = message_id
        super().__init__(shelf.db, chat_id, shelf.unsaved)

    def depth_at(self, line: float) -> int:
        return 0

    def _survey(self, db: sqlite3.Connection) -> tuple[int, int, int | None]:
        return int(self.message_id in messages.versions(db, self.message_id)), self.message_id, None

    def _page(self, db: sqlite3.Connection, start: int, stop: int, load: messages.Load) -> list[Message]:
        return messages.alone(db, self.message_id, load)[start:stop]


def _load(held: messages.Contents, db: sqlite3.Connection, message_ids: Sequence[int]) -> messages.Contents:
    return {**parts.load(db, [key for key in message_ids if key not in held]), **held}


def _may_change(message: Message) -> bool:
    """Another process may be writing an interrupted reply, and a later import may bring a missing file."""
    lacks_file = any(isinstance(part, Attachment) and not part.hash for part in message.parts)
    return lacks_file or message.outcome is Outcome.INTERRUPTED
