"""One session with a server, through the SDK. Slow to import. Its coroutines all run on the worker's loop."""

import asyncio
import logging
from importlib.metadata import version
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from chatdesk.phrases import english, tr
from chatdesk.tools.content import result_of
from chatdesk.tools.log import Log
from chatdesk.tools.result import Result, ToolError
from chatdesk.tools.routes import Http, Pipes

_MOST_PAGES = 100
_CLOSE_SECONDS = 3

logging.getLogger("mcp").addHandler(logging.NullHandler())  # else it prints what servers sent, unredacted


class Connection:
    def __init__(self, route: Pipes | Http, log: Log) -> None:
        self._route, self._log = route, log
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None

    @property
    def is_open(self) -> bool:
        return self._client is not None and not self._route.is_gone

    async def open(self, seconds: float) -> None:
        ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._scope = anyio.CancelScope()  # which can be made only on its own loop
        self._holder = holder = asyncio.create_task(self._hold(ready))
        await asyncio.wait([ready, holder], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if not ready.done():
            error = holder.exception() if holder.done() else None
            raise ToolError(await self._explain(error or TimeoutError(), seconds))

    async def tools(self, seconds: float) -> list[dict[str, Any]]:
        """Their whole definitions, as they are now."""
        found: dict[str, dict[str, Any]] = {}
        cursor = None
        try:
            client = self._connected()
            async with asyncio.timeout(seconds):
                for _ in range(_MOST_PAGES if client.server_capabilities.tools is not None else 0):
                    page = await client.list_tools(cursor=cursor)
                    for tool in page.tools:
                        found[tool.name] = _as_json(tool)
                    if not (cursor := page.next_cursor):
                        break
        except Exception as error:  # the SDK passes on those of each layer under it
            raise ToolError(await self._explain(error, seconds)) from error
        return list(found.values())

    async def call(self, name: str, arguments: dict[str, Any], silence: float) -> Result:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            if not deadline.expired():
                deadline.reschedule(asyncio.get_running_loop().time() + silence)

        try:
            async with asyncio.timeout(silence) as deadline:
                # Unlike the client's own method, the session's never sends a call again.
                answer = await self._connected().session.call_tool(name, arguments, None, on_progress)
        except Exception as error:
            reason = english(await self._explain(error, silence))
            if isinstance(error, TimeoutError | ConnectionClosedError):
                reason += " The call may or may not have taken effect."
            raise ToolError(reason) from error
        return result_of(_as_json(answer))

    async def close(self) -> None:
        if holder := self._holder:
            self._scope.cancel()
            await asyncio.wait([holder], timeout=_CLOSE_SECONDS)
            holder.cancel()  # a server that will not hear our goodbye
            await asyncio.gather(holder, return_exceptions=True)

    def _connected(self) -> Client:
        if not self._client:
            raise ConnectionClosedError(types.CONNECTION_CLOSED, "Connection closed")
        return self._client

    async def _hold(self, ready: asyncio.Future[None]) -> None:
        """One task must enter and leave the SDK's context.

        The handshake comes first, as some older servers die of the SDK's probe for the newer protocol.
        """
        with self._scope:
            try:
                await self._stay("legacy", ready)
            except Exception as error:
                cause = _innermost(error)
                if ready.done() or type(cause) is not MCPError:
                    raise
                await self._stay("auto", ready)

    async def _stay(self, mode: str, ready: asyncio.Future[None]) -> None:
        client = Client(
            self._route.streams(),
            mode=mode,
            client_info=types.Implementation(name="chatdesk", version=version("chatdesk")),
            logging_callback=self._on_log,
            validate_tool_results=False,  # the call has been made, so its result should not be thrown away
            cache=None,
        )
        try:
            async with client as self._client:
                ready.set_result(None)
                await anyio.sleep_forever()
        finally:
            self._client = None

    async def _on_log(self, params: types.LoggingMessageNotificationParams) -> None:
        self._log.add(f"{params.level}: {params.data}")

    async def _explain(self, error: BaseException, seconds: float) -> str:
        error = _innermost(error)
        if isinstance(error, TimeoutError):
            return tr("It did not answer for {:g} seconds.").format(seconds)
        if isinstance(error, ConnectionClosedError):
            why, cause = await self._route.explain_silence(), error.__cause__
            return tr("{} ({})").format(why, str(cause) or type(cause).__name__) if cause else why
        return str(error) or type(error).__name__


def _as_json(value: types.Tool | types.CallToolResult) -> dict[str, Any]:
    return value.model_dump(mode="json", by_alias=True, exclude_none=True)


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
