"""One request: asks the model with the stored chat, and saves the reply while it grows."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from chatdesk.chat.reply import Cursor, Reply
from chatdesk.model import Failure, Message, Outcome, Role, Target, Text, UserError
from chatdesk.providers.events import Backend, Finished, Request
from chatdesk.store import messages, parts
from chatdesk.store.database import Database

SAVE_SECONDS = 0.75  # with the write itself, a crash costs under a second of a reply

# Most servers cannot continue a reply of their own, so they are asked to in words.
GO_ON = "Continue your last reply exactly where it broke off. Repeat nothing, and add no introduction."

Connect = Callable[[Target], Awaitable[Backend]]


class Turn:
    def __init__(
        self, db: Database, connect: Connect, chat_id: str, target: Target, beginning: str = ""
    ) -> None:
        """The reply goes on from `beginning`, if there is one."""
        self._beginning = beginning
        self._db, self._connect, self._chat_id, self._target = db, connect, chat_id, target
        self._request: asyncio.Task[None] | None = None
        self._stopped = False

    def stop(self) -> None:
        """Only the first call cancels: another would cut short the closing of the socket."""
        if self._request and not self._stopped:
            self._request.cancel()
        self._stopped = True

    async def run(self, reply: Reply) -> None:
        """Returns once `reply` is finished, whatever happened."""
        if self._beginning:
            reply.inherit(self._beginning)
        if not self._stopped:
            self._request = asyncio.create_task(self._ask(reply))
            saved: Cursor = {}
            while (await asyncio.wait([self._request], timeout=SAVE_SECONDS))[1]:
                await self._save(reply, saved)
        if not reply.finished:
            reply.take(Finished(Outcome.STOPPED))

    async def _ask(self, reply: Reply) -> None:
        try:
            history = await self._db.read_long(messages.texts, self._chat_id, reply.stored.depth)
            if self._beginning:
                history += [
                    Message(0, Role.ASSISTANT, (Text(self._beginning),)),
                    Message(0, Role.USER, (Text(GO_ON),)),
                ]
            backend = await self._connect(self._target)
            await backend.reply(Request(self._target.model, history), reply.take)
        except UserError as error:
            reply.take(Finished(Outcome.ERROR, failure=Failure(str(error))))
        except Exception as error:
            logging.exception("A request failed unexpectedly")
            reply.take(Finished(Outcome.ERROR, failure=Failure(f"Unexpected {type(error).__name__}.")))

    async def _save(self, reply: Reply, saved: Cursor) -> None:
        cursor = dict(saved)
        if gains := reply.read(cursor):
            with suppress(UserError):  # tried again next time, and reported if the last write fails too
                await self._db.write(parts.extend, reply.stored.id, gains)
                saved.update(cursor)
