"""The built-in provider: keeps one model loaded while it is in use, and lets replies take turns on it."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from chatdesk.model import Failure, Model, Outcome, Remedy, Text, UserError
from chatdesk.phrases import tr
from chatdesk.providers import protocols, refusals
from chatdesk.providers.body import as_count, dig
from chatdesk.providers.builtin import gguf
from chatdesk.providers.builtin.child import Child, ChildEndedError
from chatdesk.providers.builtin.models import Library, check_path, engine_available
from chatdesk.providers.events import Emit, Endpoint, Finished, Loading, Request
from chatdesk.providers.protocols.history import only
from chatdesk.providers.protocols.openai import Decoder

_STOP_SECONDS = 1.0  # the wait for one more token, after which a stopped worker is killed


class Engine:
    def __init__(self, library: Library, idle_seconds: float = 300) -> None:
        self._library, self._idle_seconds = library, idle_seconds
        self._turn = asyncio.Lock()
        self._child: Child | None = None
        self._tidying: asyncio.Task[None] | None = None
        self._wanted = asyncio.Event()
        self._is_closed = False

    async def reply(self, request: Request, emit: Emit) -> None:
        decoder = Decoder(emit)
        try:
            path = self._find(request.model.id)
            async with self._turn:
                finished = await self._generate(path, request, decoder, emit)
        except UserError as error:
            finished = Finished(Outcome.ERROR, failure=Failure(str(error), Remedy.MODEL))
        finally:
            decoder.flush()
        emit(finished)

    async def describe(self, model: Model) -> Model:
        path = self._library.locate(model.id)
        context = await asyncio.to_thread(_context_of, path) if path else None
        return replace(model, context=context, sees=False, reads_pdf=False)

    async def aclose(self) -> None:
        """End the model's process. Replies that have not finished fail."""
        self._is_closed = True
        if self._child:
            self._child.kill()
        async with self._turn:
            await self._finish_tidying()
            await self._unload()

    def _find(self, model: str) -> Path:
        if not engine_available():
            raise UserError(
                tr("The built-in model does not run on this kind of computer. Choose a provider.")
            )
        if not (path := self._library.locate(model)):
            raise UserError(
                tr("{} is not on this computer. Download it, or choose another model.").format(model)
            )
        check_path(path)
        return path

    async def _generate(self, path: Path, request: Request, decoder: Decoder, emit: Emit) -> Finished:
        body = await asyncio.to_thread(protocols.encode, Endpoint(""), _text_only(request))
        await self._finish_tidying()
        is_streaming = False
        try:
            child = await self._load(path, emit)
            if self._is_closed:
                raise UserError(tr("The built-in model has been shut down."))
            child.ask(body)
            while child.is_replying:
                decoder.feed(await child.read())
                is_streaming = True
        except (ChildEndedError, OSError) as error:
            if decoder.has_output:
                return Finished(
                    Outcome.INTERRUPTED, failure=Failure(tr("The built-in model crashed. {}").format(error))
                )
            raise UserError(tr("The built-in model could not run {}. {}").format(path.name, error)) from error
        finally:
            self._wanted.clear()
            self._tidying = asyncio.create_task(self._tidy(is_streaming))
        finished = decoder.end()
        if not finished.failure:
            return finished
        remedy, context = refusals.explain(finished.failure.message, request.settings)
        return replace(
            finished, failure=replace(finished.failure, remedy=remedy or Remedy.MODEL), context=context
        )

    async def _load(self, path: Path, emit: Emit) -> Child:
        if self._child and self._child.is_alive and self._child.path == path:
            return self._child
        emit(Loading())
        await self._unload()
        child = self._child = Child(path)
        await child.start()
        return child

    async def _tidy(self, was_streaming: bool) -> None:
        """Stop what is left of a reply, then unload unless the model is wanted again in time."""
        try:
            # Nothing but a kill interrupts loading, or the reading of a prompt.
            if self._child and was_streaming:
                await asyncio.wait_for(self._child.stop_reply(), _STOP_SECONDS)
                await asyncio.wait_for(self._wanted.wait(), self._idle_seconds)
                return
        except TimeoutError, ChildEndedError:
            pass
        await self._unload()

    async def _finish_tidying(self) -> None:
        self._wanted.set()
        if self._tidying:
            await asyncio.shield(self._tidying)

    async def _unload(self) -> None:
        child, self._child = self._child, None
        if child:
            await asyncio.shield(child.end())


def _text_only(request: Request) -> Request:
    messages = [replace(said, parts=tuple(only(Text, said.parts)), replay="") for said in request.messages]
    return replace(request, messages=messages, tools=())


def _context_of(path: Path) -> int | None:
    with suppress(OSError, ValueError):
        if path.is_dir():
            config = json.loads((path / "config.json").read_bytes())
            return as_count(dig(config, "max_position_embeddings")) or None
        if gguf.is_gguf(path):
            lengths = (value for name, value in gguf.entries(path) if name.endswith(".context_length"))
            return as_count(next(lengths, 0)) or None
    return None
