"""Where each chat is kept: on disk, or for a temporary one in memory."""

import asyncio

from chatdesk.chat.conversations import Conversations, Listener
from chatdesk.chat.directory import Connect
from chatdesk.store import chats
from chatdesk.store.database import Database


def is_temporary(chat_id: str) -> bool:
    return chat_id.startswith(chats.TEMPORARY)


def new_id(*, temporary: bool) -> str:
    return chats.TEMPORARY * temporary + chats.new_id()


class Shelves:
    def __init__(self, db: Database, connect: Connect, listener: Listener) -> None:
        self.kept = Conversations(db, connect, listener)
        self.temporary: Conversations | None = None
        self._connect, self._listener = connect, listener

    def of(self, chat_id: str) -> Conversations:
        if not is_temporary(chat_id):
            return self.kept
        self.temporary = self.temporary or Conversations(Database(None), self._connect, self._listener)
        return self.temporary

    def blank(self, *, temporary: bool) -> str:
        """A chat with no messages: the one that holds a draft, if there is one."""
        found = self.of(chats.TEMPORARY * temporary).db.read(chats.blank)
        return found if is_temporary(found) == temporary else new_id(temporary=temporary)

    async def stop_all(self) -> None:
        await asyncio.gather(*(shelf.aclose() for shelf in (self.kept, self.temporary) if shelf))

    def close(self) -> None:
        if self.temporary:
            self.temporary.db.close()
