"""Sends messages. Each chat answers one at a time, with one model or several, in any number of chats."""

import asyncio
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

from chatdesk.chat.directory import Connect
from chatdesk.chat.order import Draft, Order
from chatdesk.chat.reply import Reply
from chatdesk.chat.resuming import Inheritance, inheritance
from chatdesk.chat.turn import Turn
from chatdesk.model import Message, Part, Role, Text, UserError
from chatdesk.store import branches, chats, messages, parts
from chatdesk.store.database import Database


class Listener(Protocol):
    def began(self, chat_id: str, reply: Reply) -> None:
        """The message and its empty reply are on disk."""

    def grew(self, chat_id: str) -> None:
        """The reply took an event. This is called very often."""

    def asked(self, chat_id: str) -> None:
        """The reply has begun or ceased to wait for the user."""

    def ended(self, chat_id: str) -> None: ...

    def not_saved(self, chat_id: str, error: UserError, unsent: Draft | None) -> None:
        """A write failed. `unsent` is the user's message, if that was what could not be stored."""


class _Running(NamedTuple):
    turns: list[Turn]
    task: asyncio.Task[None]


class Conversations:
    def __init__(self, db: Database, connect: Connect, listener: Listener) -> None:
        self.db = db
        self._connect, self._listener = connect, listener
        self._running: dict[str, _Running] = {}
        self._unsaved: dict[str, dict[int, Reply]] = {}

    def is_busy(self, chat_id: str) -> bool:
        return chat_id in self._running

    def is_waiting(self, chat_id: str) -> bool:
        """For the user's answer."""
        return any(reply.questions for reply in self.unsaved(chat_id).values())

    def unsaved(self, chat_id: str) -> Mapping[int, Reply]:
        """The chat's last replies by id, while they are ahead of the store."""
        return self._unsaved.get(chat_id, {})

    def send(self, chat_id: str, draft: Draft, *orders: Order) -> asyncio.Task[None]:
        """Each order gets a version of the reply, and the chat goes on from the first."""
        return self._start(chat_id, orders, partial(_add_message, draft=draft), draft)

    def regenerate(
        self, chat_id: str, reply_id: int | None, order: Order, *, goes_on: bool = False
    ) -> asyncio.Task[None]:
        """Ask for another version of a reply, or with no id for a first."""
        return self._start(chat_id, [order], partial(_make_way, reply_id=reply_id, goes_on=goes_on))

    def stop(self, chat_id: str, only: Reply | None = None) -> None:
        for turn in self._running[chat_id].turns if chat_id in self._running else ():
            if only in (None, turn.reply):
                turn.stop()

    async def change[T](self, chat_id: str, job: Callable[[sqlite3.Connection], T]) -> T:
        """Reshape a chat's tree, once its reply has been stopped and stored."""
        await self._settle(chat_id, self._running.get(chat_id))
        return await self.db.write(job)

    async def save_again(self) -> None:
        """Store the replies whose last write failed."""
        for chat_id in self._unsaved.keys() - self._running.keys():
            await self._store_replies(chat_id)

    async def aclose(self) -> None:
        """Stop every reply and store it."""
        chat_ids = {*self._running, *self._unsaved}
        await asyncio.gather(*(self._settle(key, self._running.get(key)) for key in chat_ids))

    def _start(
        self,
        chat_id: str,
        orders: Sequence[Order],
        prepare: Callable[[sqlite3.Connection, str], tuple[int, Inheritance]],
        unsent: Draft | None = None,
    ) -> asyncio.Task[None]:
        """`prepare` writes what comes before the reply, and returns the reply's depth and beginning."""
        earlier = self._running.get(chat_id)
        turns = [Turn(self.db, self._connect, chat_id, order) for order in orders]
        self.stop(chat_id)

        def begin(db: sqlite3.Connection) -> tuple[list[Message], Inheritance]:
            chats.touch(db, chat_id, _first_title(unsent) if unsent else "")
            depth, inherited = prepare(db, chat_id)
            begun = [messages.begin_reply(db, chat_id, order.target, depth) for order in orders]
            branches.follow(db, chat_id, begun[0].id)
            return begun, inherited

        async def run() -> None:
            replies: list[Reply] = []
            try:
                await self._settle(chat_id, earlier)
                begun, inherited = await self.db.write(begin)
                grew = partial(self._listener.grew, chat_id)
                replies = [Reply(stored, grew, lambda: self._listener.asked(chat_id)) for stored in begun]
                self._unsaved[chat_id] = {reply.stored.id: reply for reply in replies}
                self._listener.began(chat_id, replies[0])
                replies[0].inherit(*inherited)
                await asyncio.gather(*map(answer, turns, replies, strict=True))
                await self._store_replies(chat_id)
            except UserError as error:
                self._listener.not_saved(chat_id, error, None if replies else unsent)
            finally:
                if self._running[chat_id].turns is turns:
                    del self._running[chat_id]
                self._listener.ended(chat_id)

        async def answer(turn: Turn, reply: Reply) -> None:
            await turn.run(reply)
            if len(turns) > 1:  # it is safe at once, however long the others take
                with suppress(UserError):
                    await self._store_replies(chat_id)

        self._running[chat_id] = _Running(turns, asyncio.create_task(run()))
        return self._running[chat_id].task

    async def _settle(self, chat_id: str, running: _Running | None) -> None:
        if running:
            for turn in running.turns:
                turn.stop()
            await asyncio.wait([running.task])
        await self._store_replies(chat_id)

    async def _store_replies(self, chat_id: str) -> None:
        unsaved = self._unsaved.get(chat_id, {})
        for reply in [each for each in unsaved.values() if each.finished]:
            await self.db.write(messages.finish_reply, reply.message(), reply.records)
            unsaved.pop(reply.stored.id, None)
        if not self._unsaved.get(chat_id):
            self._unsaved.pop(chat_id, None)


def _first_title(draft: Draft) -> str:
    return chats.first_words(
        (draft.typed or draft.text).strip() or ", ".join(file.name for file in draft.files)
    )


def _add_message(db: sqlite3.Connection, chat_id: str, draft: Draft) -> tuple[int, Inheritance]:
    content: list[Part] = [*draft.files, Text(draft.text)] if draft.text.strip() else [*draft.files]
    depth = branches.reach(db, chat_id, draft.editing)
    return messages.add(db, chat_id, Role.USER, content, depth).depth + 1, Inheritance()


def _make_way(
    db: sqlite3.Connection, chat_id: str, reply_id: int | None, goes_on: bool
) -> tuple[int, Inheritance]:
    depth = branches.reach(db, chat_id, reply_id)
    for old in messages.page(db, chat_id, depth, depth + 1):
        rounds = parts.load_rounds(db, [old.id]).get(old.id, ())
        return depth, inheritance(replace(old, rounds=tuple(rounds)), goes_on=goes_on)
    return depth, Inheritance()
