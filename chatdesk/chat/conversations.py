"""Sends messages, with at most one turn running in each chat and any number of chats at once."""

import asyncio
import sqlite3
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from chatdesk.chat.reply import Reply
from chatdesk.chat.turn import Connect, Turn
from chatdesk.model import Attachment, Message, Role, Target, Text, UserError
from chatdesk.store import branches, chats, messages
from chatdesk.store.database import Database

T = TypeVar("T")


class Listener(Protocol):
    def began(self, chat_id: str, reply: Reply) -> None:
        """The message and its empty reply are on disk."""

    def grew(self, chat_id: str) -> None:
        """The reply took an event. This is called very often."""

    def ended(self, chat_id: str) -> None: ...

    def not_saved(self, chat_id: str, error: UserError, unsent: str) -> None:
        """A write failed. `unsent` is the user's text, if that was what could not be stored."""


class _Running(NamedTuple):
    turn: Turn
    task: asyncio.Task[None]


class Conversations:
    def __init__(self, db: Database, connect: Connect, listener: Listener) -> None:
        self.db = db
        self._connect, self._listener = connect, listener
        self._running: dict[str, _Running] = {}
        self._unsaved: dict[str, Reply] = {}

    def is_busy(self, chat_id: str) -> bool:
        return chat_id in self._running

    def unsaved_reply(self, chat_id: str) -> Reply | None:
        """The chat's last reply, while it is ahead of the store."""
        return self._unsaved.get(chat_id)

    def send(self, chat_id: str, text: str, target: Target, editing: int | None = None) -> asyncio.Task[None]:
        """With `editing`, as another version of the message with that id."""
        return self._start(chat_id, target, partial(_add_message, text=text, editing=editing), unsent=text)

    def regenerate(
        self, chat_id: str, reply_id: int | None, target: Target, beginning: str = ""
    ) -> asyncio.Task[None]:
        """Ask for another version of a reply, or with no id for a first. It goes on from `beginning`."""
        return self._start(chat_id, target, partial(branches.reach, message_id=reply_id), beginning=beginning)

    def stop(self, chat_id: str) -> None:
        if running := self._running.get(chat_id):
            running.turn.stop()

    async def change(self, chat_id: str, job: Callable[[sqlite3.Connection], T]) -> T:
        """Reshape a chat's tree, once its reply has been stopped and stored."""
        await self._settle(chat_id, self._running.get(chat_id))
        return await self.db.write(job)

    async def save_again(self) -> None:
        """Store the replies whose last write failed."""
        for chat_id in self._unsaved.keys() - self._running.keys():
            await self._store_reply(chat_id)

    async def aclose(self) -> None:
        """Stop every reply and store it."""
        chat_ids = {*self._running, *self._unsaved}
        await asyncio.gather(*(self._settle(key, self._running.get(key)) for key in chat_ids))

    def _start(
        self,
        chat_id: str,
        target: Target,
        prepare: Callable[[sqlite3.Connection, str], int],
        unsent: str = "",
        beginning: str = "",
    ) -> asyncio.Task[None]:
        """`prepare` writes what comes before the reply, and returns the reply's depth."""
        earlier, turn = self._running.get(chat_id), Turn(self.db, self._connect, chat_id, target, beginning)
        self.stop(chat_id)

        def begin(db: sqlite3.Connection) -> Message:
            chats.touch(db, chat_id, chats.first_words(unsent))
            return messages.begin_reply(db, chat_id, target, prepare(db, chat_id))

        async def run() -> None:
            reply = None
            try:
                await self._settle(chat_id, earlier)
                reply = Reply(await self.db.write(begin), partial(self._listener.grew, chat_id))
                self._unsaved[chat_id] = reply
                self._listener.began(chat_id, reply)
                await turn.run(reply)
                await self._store_reply(chat_id)
            except UserError as error:
                self._listener.not_saved(chat_id, error, "" if reply else unsent)
            finally:
                if self._running[chat_id].turn is turn:
                    del self._running[chat_id]
                self._listener.ended(chat_id)

        self._running[chat_id] = _Running(turn, asyncio.create_task(run()))
        return self._running[chat_id].task

    async def _settle(self, chat_id: str, running: _Running | None) -> None:
        if running:
            running.turn.stop()
            await asyncio.wait([running.task])
        await self._store_reply(chat_id)

    async def _store_reply(self, chat_id: str) -> None:
        if (reply := self._unsaved.get(chat_id)) and reply.finished:
            await self.db.write(messages.finish_reply, reply.message(), reply.waited_seconds)
            if self._unsaved.get(chat_id) is reply:
                del self._unsaved[chat_id]


def _add_message(db: sqlite3.Connection, chat_id: str, text: str, editing: int | None) -> int:
    depth = branches.reach(db, chat_id, editing)
    old = [part for message in messages.page(db, chat_id, depth, depth + 1) for part in message.parts]
    files = [part for part in old if isinstance(part, Attachment)]
    return messages.add(db, chat_id, Role.USER, [*files, Text(text)], depth).depth + 1
