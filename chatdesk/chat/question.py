"""One question whose turn runs in memory, and which can become a stored chat at any moment."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple

from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Connect, Directory, Link
from chatdesk.chat.order import Draft, Order
from chatdesk.chat.reply import Cursor, Reply
from chatdesk.model import Reasoning, Role, Text, UserError
from chatdesk.providers.events import Emit, ReasoningDelta, Request, TextDelta
from chatdesk.store import chats, messages
from chatdesk.store.database import Database


class _Heir(NamedTuple):
    shelf: Conversations
    turn: asyncio.Task[None]
    reply_ids: list[int]


class Question:
    """The listener of its own turn, and the backend of the turn that takes that over."""

    def __init__(
        self, connect: Connect, draft: Draft, order: Order, changed: Callable[[bool], object]
    ) -> None:
        """`changed` is told whether more has happened than the reply's growing."""
        self.draft, self.order, self.changed = draft, order, changed
        self.chat_id = chats.new_id()
        self.answer: Reply | None = None
        self.shelf = Conversations(Database(None), connect, self)
        self._news = asyncio.Event()
        self._heir: _Heir | None = None
        self.turn = self.shelf.send(self.chat_id, draft, order)

    def stop(self) -> None:
        self.shelf.stop(self.chat_id)

    async def keep(
        self, kept: Conversations, directory: Directory, set_up: Callable[[Connection], object]
    ) -> None:
        """Store it under the same id. A reply under way goes on there, and the model is not asked again."""
        is_whole = bool(self.answer and self.answer.finished)

        def store(db: Connection) -> None:
            set_up(db)
            if is_whole:
                messages.add(db, self.chat_id, Role.USER, [Text(self.draft.text)])
                self._write_answer(db, messages.begin_reply(db, self.chat_id, self.order.target).id)

        await kept.db.write(store)
        if not is_whole:
            target = self.order.target
            order = self.order._replace(link=Link(self, directory.endpoint(target), directory.known(target)))
            self._heir = _Heir(kept, kept.send(self.chat_id, self.draft, order), [])

    async def aclose(self) -> None:
        """If another turn has taken the reply over, this waits for its end."""
        try:
            if self._heir:
                await asyncio.wait([self._heir.turn])
            await self.shelf.aclose()
            if self._heir and self._heir.reply_ids:
                await self._heir.shelf.db.write(self._write_answer, self._heir.reply_ids[0])
        finally:
            self.shelf.db.close()

    def began(self, chat_id: str, reply: Reply) -> None:
        self.answer = reply
        self.changed(True)

    def grew(self, chat_id: str) -> None:
        self._news.set()
        self.changed(False)

    def asked(self, chat_id: str) -> None:
        """Never: a question has no tools."""

    def ended(self, chat_id: str) -> None:
        self.changed(True)

    def not_saved(self, chat_id: str, error: UserError, unsent: Draft | None) -> None:
        raise error

    async def reply(self, request: Request, emit: Emit) -> None:
        assert self._heir
        self._heir.reply_ids.extend(self._heir.shelf.unsaved(self.chat_id))
        cursor: Cursor = {}
        while True:
            self._news.clear()
            for _, part in self.answer.read(cursor) if self.answer else ():
                if isinstance(part, Text | Reasoning):
                    emit(TextDelta(part.text) if isinstance(part, Text) else ReasoningDelta(part.text))
            if self.answer and self.answer.finished:
                return emit(self.answer.finished)
            await self._news.wait()

    def _write_answer(self, db: Connection, reply_id: int) -> None:
        """Only the turn that made the request knows what was sent, and how long each part took."""
        if self.answer:
            messages.finish_reply(db, replace(self.answer.message(), id=reply_id), self.answer.records)
