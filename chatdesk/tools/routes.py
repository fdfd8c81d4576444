"""The two ways to a server: a process's pipes, and streamable HTTP. Slow to import."""

import asyncio
import os
import ssl
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import httpx2
import truststore
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from chatdesk import children
from chatdesk.phrases import tr
from chatdesk.providers.proxies import proxy_for
from chatdesk.tools import keeper, programs
from chatdesk.tools.entry import Entry
from chatdesk.tools.log import Log
from chatdesk.tools.result import ToolError

MESSAGE_LIMIT = 16 << 20
_TOO_LARGE = keeper.TOO_LARGE.format(MESSAGE_LIMIT >> 20)
_CONNECT_SECONDS = 30
_LOG_LINE_LIMIT = 1 << 20


class Pipes:
    def __init__(self, entry: Entry, values: Mapping[str, str], log: Log) -> None:
        self._entry, self._values, self._log = entry, values, log
        self._gone = threading.Event()

    @property
    def is_gone(self) -> bool:
        return self._gone.is_set()

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        entry = self._entry
        command, env, cwd = await asyncio.to_thread(programs.prepare, entry.command, self._values, entry.cwd)
        kept = children.command(keeper.__name__, str(MESSAGE_LIMIT), *command, foreign_environment=True)
        parameters = StdioServerParameters(command=kept[0], args=kept[1:], env=env, cwd=cwd)
        ours, theirs = os.pipe()
        self._gone = threading.Event()
        threading.Thread(target=self._read_log, args=[ours, self._gone], daemon=True).start()
        with os.fdopen(theirs, "w") as errlog:
            async with stdio_client(parameters, errlog) as streams:
                errlog.close()  # so that the log ends when the process does
                yield streams

    async def explain_silence(self) -> str:
        """What is known of why the connection closed, once the log has it all."""
        await asyncio.to_thread(self._gone.wait, 2)
        return tr("Its process ended.")

    def _read_log(self, pipe: int, gone: threading.Event) -> None:
        with os.fdopen(pipe, encoding="utf-8", errors="replace") as source:
            for line in iter(partial(source.readline, _LOG_LINE_LIMIT), ""):
                self._log.add(line)
        gone.set()


class Http:
    is_gone = False  # only asking can tell

    def __init__(self, entry: Entry, headers: Mapping[str, str], log: Log, proxy_setting: str) -> None:
        self._url, self._headers, self._log, self._proxy_setting = entry.url, headers, log, proxy_setting

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        headers = httpx2.Headers({"User-Agent": "chatdesk", "Accept-Encoding": "identity"})
        for name, value in self._headers.items():
            if not (value.strip().isascii() and value.strip().isprintable()):
                raise ToolError(tr("Its header {} has a character that cannot be sent.").format(name))
            headers[name.strip()] = value.strip()
        client = httpx2.AsyncClient(
            headers=headers,
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            proxy=proxy_for(self._url, self._proxy_setting),
            trust_env=False,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            max_redirects=0,  # the SDK follows this many, whatever `follow_redirects` says
            event_hooks={"response": [self._inspect]},
        )
        transport = streamable_http_client(
            self._url, http_client=client, max_sse_event_size=MESSAGE_LIMIT, keep_open_on_network_error=True
        )
        async with client, transport as streams:
            yield streams

    async def explain_silence(self) -> str:
        return tr("The connection to it was lost.")

    async def _inspect(self, response: httpx2.Response) -> None:
        """The SDK neither tells an error's status nor limits a plain answer."""
        if response.is_error and response.request.method == "POST":
            self._log.add(f"It answered with HTTP {response.status_code} {response.reason_phrase}.")
            if response.status_code in (401, 403):
                self._log.add(
                    "It needs a valid token in a header. chatdesk cannot sign in through a browser."
                )
        if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Limited(response.stream)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MESSAGE_LIMIT:
                raise httpx2.StreamError(_TOO_LARGE)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
