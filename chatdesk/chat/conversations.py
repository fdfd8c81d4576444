"""Sends messages, with at most one turn running in each chat and any number of chats at once."""

import asyncio
import sqlite3
from typing import NamedTuple, Protocol

from chatdesk.chat.reply import Reply
from chatdesk.chat.turn import Connect, Turn
from chatdesk.model import Message, Role, Target, Text, UserError
from chatdesk.store import branches, chats, messages
from chatdesk.store.database import Database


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
        self._db, self._connect, self._listener = db, connect, listener
        self._running: dict[str, _Running] = {}
        self._unsaved: dict[str, Reply] = {}

    def is_busy(self, chat_id: str) -> bool:
        return chat_id in self._running

    def unsaved_reply(self, chat_id: str) -> Reply | None:
        """The chat's last reply, while it is ahead of the store."""
        return self._unsaved.get(chat_id)

    def send(self, chat_id: str, text: str, target: Target) -> asyncio.Task[None]:
        return self._start(chat_id, text, target, messages.END)

    def regenerate(self, chat_id: str, depth: int, target: Target) -> asyncio.Task[None]:
        """Ask for another version of the reply at a depth."""
        return self._start(chat_id, "", target, depth)

    def stop(self, chat_id: str) -> None:
        if running := self._running.get(chat_id):
            running.turn.stop()

    async def choose_version(self, chat_id: str, depth: int, version: int) -> None:
        await self._settle(chat_id, self._running.get(chat_id))
        await self._db.write(branches.choose_version, chat_id, depth, version)

    async def aclose(self) -> None:
        """Stop every reply and store it."""
        chat_ids = {*self._running, *self._unsaved}
        await asyncio.gather(*(self._settle(key, self._running.get(key)) for key in chat_ids))

    def _start(self, chat_id: str, text: str, target: Target, depth: int) -> asyncio.Task[None]:
        earlier, turn = self._running.get(chat_id), Turn(self._db, self._connect, chat_id, target)
        self.stop(chat_id)

        async def run() -> None:
            unsent = text
            try:
                await self._settle(chat_id, earlier)
                stored = await self._db.write(_begin, chat_id, text, target, depth)
                unsent = ""
                reply = self._unsaved[chat_id] = Reply(stored, lambda: self._listener.grew(chat_id))
                self._listener.began(chat_id, reply)
                await turn.run(reply)
                await self._store_reply(chat_id)
            except UserError as error:
                self._listener.not_saved(chat_id, error, unsent)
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
            await self._db.write(messages.finish_reply, reply.message(), reply.waited_seconds)
            if self._unsaved.get(chat_id) is reply:
                del self._unsaved[chat_id]


def _begin(db: sqlite3.Connection, chat_id: str, text: str, target: Target, depth: int) -> Message:
    chats.touch(db, chat_id, chats.first_words(text))
    if text:
        messages.add(db, chat_id, Role.USER, [Text(text)])
    return messages.begin_reply(db, chat_id, target, depth)
