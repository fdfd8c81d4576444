"""One MCP server over time: started when it is needed, and again after it has died."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from chatdesk.model import UserError
from chatdesk.phrases import english, tr
from chatdesk.store.keys import Keys
from chatdesk.tools import vault
from chatdesk.tools.entry import Entry
from chatdesk.tools.log import Log
from chatdesk.tools.result import Result, ToolError
from chatdesk.tools.worker import Worker
lazy from chatdesk.tools.connection import Connection
lazy from chatdesk.tools.routes import Http, Pipes

Definition = dict[str, Any]  # of a tool, as its server gives it

START_SECONDS = 90.0  # npx and uvx may have to download it first
LIST_SECONDS = 15.0
SILENCE_SECONDS = 300.0
_TAIL_LINES = 12


class State(Enum):
    IDLE = auto()
    STARTING = auto()
    RUNNING = auto()
    FAILED = auto()


class Server:
    def __init__(self, entry: Entry, worker: Worker, keys: Keys, proxy: Callable[[], Awaitable[str]]) -> None:
        self.entry, self.log = entry, Log()
        self.failure = ""  # of its last start
        self._worker, self._keys, self._proxy = worker, keys, proxy
        self._connection: Connection | None = None
        self._listing: asyncio.Task[list[Definition]] | None = None
        self._tools: list[Definition] = []
        self._calls = 0
        self._is_stopping = self._is_retired = False

    @property
    def state(self) -> State:
        if self._is_stopping:
            return State.IDLE
        if self._connection and self._connection.is_open:
            return State.RUNNING
        if self._listing and not self._listing.done():
            return State.STARTING
        return State.FAILED if self.failure or self._connection else State.IDLE

    async def tools(self) -> list[Definition]:
        """Those that it has now. A server at work on a call may be too busy to be asked."""
        return self._tools if self._calls else await self._list()

    async def call(self, tool: Definition, arguments: dict[str, Any]) -> Result:
        """Listing first finds a dead server or a changed tool while nothing has been sent."""
        if tool not in await self._list():
            raise ToolError(
                f"The call was not made, as {self.entry.name} has changed or withdrawn this tool."
                " Its present tools will be offered with the user's next message."
            )
        if not self._connection:
            raise self._stopped()
        self._calls += 1
        try:
            result = await self._worker.run(self._connection.call(tool["name"], arguments, SILENCE_SECONDS))
        except ToolError as error:
            raise self._error(f"The call to {self.entry.name} failed. {english(error)}") from error
        finally:
            self._calls -= 1
        text = self.log.redact(result.text, only_tokens=not result.is_error)
        doubtful = min(self.log.longest_secret, len(text)) if result.dropped else 0  # a cut may halve one
        return replace(result, text=text[: len(text) - doubtful], dropped=result.dropped + doubtful)

    async def stop(self) -> None:
        if self._listing and not self._listing.done():
            self._listing.cancel()
            await asyncio.wait([self._listing])
        self.failure, self._is_stopping = "", True
        try:
            await self._disconnect()
        finally:
            self._is_stopping = False

    async def retire(self) -> None:
        """Stop for good."""
        self._is_retired = True
        await self.stop()

    async def _list(self) -> list[Definition]:
        """Those who ask at once share one answer, and one who gives up does not stop the server's start."""
        if self._is_retired:
            raise self._stopped()
        if not self._listing or self._listing.done():
            self._listing = asyncio.create_task(self._list_or_start())
            self._listing.add_done_callback(lambda done: done.cancelled() or done.exception())
        listing = self._listing
        await asyncio.wait([listing])
        if listing.cancelled():
            raise self._stopped()
        self._tools = listing.result()
        return self._tools

    async def _list_or_start(self) -> list[Definition]:
        if self._connection and self._connection.is_open:
            seconds = SILENCE_SECONDS if self._calls else LIST_SECONDS
            try:
                return await self._worker.run(self._connection.tools(seconds))
            except ToolError as error:
                if self._calls and self.state is State.RUNNING:  # starting afresh would cut them short
                    raise self._error(
                        f"The call to {self.entry.name} was not made. {english(error)}"
                    ) from error
        await self._disconnect()
        self.failure = ""
        try:
            self._connection = await self._prepare()
            await self._worker.run(self._connection.open(START_SECONDS))
            return await self._worker.run(self._connection.tools(START_SECONDS))
        except UserError as error:
            self.failure = self.log.redact(str(error))
            failed = self._error(tr("The server {} could not start. {}").format(self.entry.name, error))
            await self._disconnect()
            raise failed from error

    async def _prepare(self) -> Connection:
        entry = self.entry
        if entry.fault:
            raise ToolError(entry.fault)
        values, address = await vault.fetch(self._keys, entry), urlsplit(entry.url)
        self.log.begin([*values.values(), address.password or "", *dict(parse_qsl(address.query)).values()])
        await asyncio.to_thread(_load_sdk)
        if entry.url:
            return Connection(Http(entry, values, self.log, await self._proxy()), self.log)
        return Connection(Pipes(entry, values, self.log), self.log)

    async def _disconnect(self) -> None:
        """If this is cancelled, the connection is still there for `stop` to close."""
        if connection := self._connection:
            await self._worker.run(connection.close())
            if self._connection is connection:
                self._connection = None

    def _error(self, text: str) -> ToolError:
        tail = self.log.tail(_TAIL_LINES)
        if self.log.redact(text) != text:  # what is redacted can no longer be put into English for a model
            text = self.log.redact(english(text))
        return ToolError(tr("{}\n\nThe end of its log:\n{}").format(text, tail) if tail else text)

    def _stopped(self) -> ToolError:
        return ToolError(
            tr("The server {} was stopped, changed or removed by the user.").format(self.entry.name)
        )


@cache
def _load_sdk() -> None:
    """It makes so many lasting objects that each full collection of them would hold up the window."""
    gc.disable()
    try:
        import chatdesk.tools.connection  # noqa: F401
    finally:
        gc.freeze()
        gc.enable()
