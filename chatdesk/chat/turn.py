"""One reply: asks the model with the stored chat, runs its tools, asks again, and saves all as it grows."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import count

from chatdesk.chat.calls import Calls
from chatdesk.chat.composing import compose
from chatdesk.chat.context import Context
from chatdesk.chat.directory import Connect, Link
from chatdesk.chat.order import Order
from chatdesk.chat.recipe import Recipe
from chatdesk.chat.reply import MORE_ROUNDS, Cursor, Reply, Starting
from chatdesk.model import (
    Failure,
    Outcome,
    Remedy,
    Usage,
    UserError,
    text_of,
)
from chatdesk.phrases import tr
from chatdesk.providers.events import Event, Finished
from chatdesk.store import messages
from chatdesk.store.database import Database
from chatdesk.store.requests import Record
from chatdesk.store.sizing import Size

SAVE_SECONDS = 0.75  # with the write itself, a crash costs under a second of a reply
MOST_ROUNDS = 25  # of tool calls, before the user is asked whether to go on

_TRIES_TO_FIT = 4


class Turn:
    def __init__(self, db: Database, connect: Connect, chat_id: str, order: Order) -> None:
        self.order = order
        self.reply: Reply | None = None
        self._db, self._connect, self._chat_id = db, connect, chat_id
        self._work: asyncio.Task[Finished] | None = None
        self._stopped = False
        self._saved: Cursor = {}
        self._saved_records: list[Record] = []
        self._saving = asyncio.Lock()
        self._recipe: Recipe | None = None  # of the request that is under way

    def stop(self) -> None:
        """Only the first call cancels: another would cut short the closing of the socket."""
        if self._work and not self._stopped:
            self._work.cancel()
        self._stopped = True

    async def run(self, reply: Reply) -> None:
        """Returns once `reply` is finished, whatever happened."""
        self.reply = reply
        reply.notes |= dict.fromkeys(self.order.notes)
        finished = Finished(Outcome.STOPPED)
        if self._stopped:
            return await self._finish(reply, finished)
        self._work = asyncio.create_task(self._answer(reply))
        saving = asyncio.create_task(self._keep_saving(reply, self._work))
        await asyncio.wait([self._work])
        with suppress(asyncio.CancelledError):
            finished = self._work.result()  # until this is taken, a traceback keeps the request in memory
        await self._finish(reply, finished)
        return await saving

    async def _keep_saving(self, reply: Reply, work: asyncio.Task[Finished]) -> None:
        while (await asyncio.wait([work], timeout=SAVE_SECONDS))[1]:
            with suppress(UserError):  # tried again next time, and reported if the last write fails too
                await self._save(reply)

    async def _finish(self, reply: Reply, finished: Finished) -> None:
        self._record(reply)
        usages = [astuple(record.usage) for record in reply.records if record.usage]
        usage = Usage(*map(sum, zip(*usages, strict=True))) if usages else None
        await reply.finish(replace(finished, usage=usage))

    async def _answer(self, reply: Reply) -> Finished:
        try:
            return await self._converse(reply)
        except UserError as error:
            return Finished(Outcome.ERROR, failure=Failure(str(error)))
        except Exception as error:
            logging.exception("A request failed unexpectedly")
            return Finished(Outcome.ERROR, failure=Failure(tr("Unexpected {}.").format(type(error).__name__)))

    async def _converse(self, reply: Reply) -> Finished:
        order, calls = self.order, None
        context = await self._db.read_long(Context.read, self._chat_id, reply.stored.depth, order.target)
        link = order.link or await self._connect(order.target)
        if order.open_kit:
            reply.wait_for(Starting())
            calls = Calls(self._db, reply, await order.open_kit(), order.allowed, lambda: self._save(reply))
        recipe = Recipe(link.endpoint, link.model, order.settings, calls.tools if calls else ())
        for number in count(1):
            finished = await self._round(reply, link, context, recipe)
            if not (finished.outcome is Outcome.TOOL_CALLS and calls and await calls.run()):
                break
            recipe = replace(recipe, sent=reply.sent)  # what the server refused stays out
            if number % MOST_ROUNDS == 0:
                if order.allowed is not None:
                    raise UserError(
                        tr("The model was still calling tools after {} rounds.").format(MOST_ROUNDS)
                    )
                if not (await reply.ask(MORE_ROUNDS)).allows:
                    return Finished(Outcome.STOPPED)
        return finished

    async def _round(self, reply: Reply, link: Link, context: Context, recipe: Recipe) -> Finished:
        """If the server refuses it for what the chat holds, the request is made again with less."""
        own, so_far = reply.begin_round(self.order.target.maker), reply.message()
        size = Size.of(so_far.parts)
        recipe = context.plan(replace(recipe, own=own, beginning=len(text_of(so_far.parts[own:]))), size)
        for _ in range(_TRIES_TO_FIT):
            finished, refused = await self._request(reply, link, context, recipe), recipe
            match finished.failure.remedy if finished.failure and reply.is_silent else None:
                case Remedy.CONTEXT:
                    recipe = context.plan(context.learn(recipe, finished.context), size)
                    if recipe.estimate >= refused.estimate:
                        break
                case Remedy.SIGHT if recipe.model.sees is not False:
                    recipe = replace(recipe, model=replace(recipe.model, sees=False))
                case Remedy.SIZE if not recipe.without_old_media and any(
                    s.has_files for s in context.sizes[:-1]
                ):
                    recipe = replace(recipe, without_old_media=True)
                case _:
                    break
        self._record(reply, finished.usage)
        self._recipe = None
        context.note(reply.records[-1])
        if not recipe.beginning:  # it would hold only the text's end; servers take a round without one
            reply.rounds[-1] = replace(reply.rounds[-1], replay=finished.replay)
        return finished

    async def _request(self, reply: Reply, link: Link, context: Context, recipe: Recipe) -> Finished:
        def take(event: Event) -> None:
            if isinstance(event, Finished):
                endings.append(event)
            else:
                reply.take(event)

        if not self._recipe:
            reply.records.append(Record(len(reply.records), self.order.target))
        self._recipe, endings = recipe, list[Finished]()
        needed = round(recipe.estimate * context.scale)
        if recipe.endpoint.dialect.get("cuts") and needed > (recipe.context or needed):
            text = tr("This needs about {:,} tokens, and Ollama would cut it to {:,}.").format(
                needed, recipe.context
            )
            return Finished(Outcome.ERROR, failure=Failure(text, Remedy.CONTEXT))
        request, notes = await compose(
            self._db, context.sizes, reply.message(), self.order.target.maker, recipe
        )
        reply.notes |= dict.fromkeys(notes)
        await link.backend.reply(request, take)
        return endings[-1]

    def _record(self, reply: Reply, usage: Usage | None = None) -> None:
        """Bring the record of the request that is under way up to date."""
        if self._recipe:
            record = replace(self._recipe, sent=reply.sent).record(len(reply.records) - 1, self.order.target)
            waited, seconds = reply.timings
            reply.records[-1] = replace(record, usage=usage, waited_seconds=waited, output_seconds=seconds)

    async def _save(self, reply: Reply) -> None:
        async with self._saving:
            cursor = dict(self._saved)
            if gains := reply.read(cursor):
                if len(self._saved_records) < len(reply.records):
                    self._record(reply)
                records = list(reply.records)
                changed = [each for each in records if each not in self._saved_records]
                await self._db.write(
                    messages.extend_reply, reply.stored.id, gains, list(reply.rounds), changed
                )
                self._saved, self._saved_records = cursor, records
