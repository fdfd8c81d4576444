"""All HTTP traffic with providers: one client, its time-outs, and errors put into plain words."""

from __future__ import annotations

import asyncio
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

from chatdesk.model import Failure, Remedy
from chatdesk.providers import addresses, failures
from chatdesk.providers.watchdog import Watchdog

if TYPE_CHECKING:
    import httpx

_ERROR_BODY_LIMIT = 2**20
_ERROR_BODY_SECONDS = 2.0


class RequestError(Exception):
    def __init__(self, failure: Failure, retry_in: float | None = None) -> None:
        self.failure, self.retry_in = failure, retry_in


class Transport:
    def __init__(self, connect_seconds: float = 30, silence_seconds: float = 300) -> None:
        self._connect_seconds, self._silence_seconds = connect_seconds, silence_seconds
        self._client: asyncio.Future[httpx.AsyncClient] | None = None

    def warm_up(self) -> asyncio.Future[httpx.AsyncClient]:
        """Start building the client. If that fails, it is the first request that reports it."""
        if self._client is None:
            self._client = asyncio.get_running_loop().run_in_executor(None, self._make_client)
            self._client.add_done_callback(lambda done: done.cancelled() or done.exception())
        return self._client

    async def aclose(self) -> None:
        if self._client is not None:
            await asyncio.wait([self._client])
            if not self._client.exception():
                await self._client.result().aclose()

    @asynccontextmanager
    async def open(
        self, url: str, key: str, body: bytes | None = None, attempt: int = 0
    ) -> AsyncIterator[tuple[AsyncIterator[bytes], Watchdog]]:
        """The body of a successful POST of JSON, or with nothing to send of a GET; else `RequestError`."""
        client = await asyncio.shield(self.warm_up())
        import httpx

        headers = addresses.key_headers(url, key) | ({"Content-Type": "application/json"} if body else {})
        try:
            async with AsyncExitStack() as stack:
                watchdog = await stack.enter_async_context(Watchdog(self._silence_seconds))
                request = client.build_request("POST" if body else "GET", url, content=body, headers=headers)
                response = await _send(client, request)
                is_packed = "content-encoding" in response.headers  # if not, skip two layers
                stream = (
                    response.aiter_bytes() if is_packed else cast("httpx.AsyncByteStream", response.stream)
                )
                chunks = cast("AsyncGenerator[bytes]", aiter(stream))
                # The response must close first: an open one would make httpx's abandoned generators
                # await while they are collected, which qasync cannot run, and the socket would leak.
                stack.push_async_callback(chunks.aclose)
                stack.push_async_callback(response.aclose)
                watchdog.heard()
                if not response.is_success:
                    text = failures.redact(await _error_text(chunks), key)
                    failure = failures.http_failure(response.status_code, response.headers, text)
                    wait = failures.retry_delay(response.status_code, response.headers, failure, attempt)
                    raise RequestError(failure, wait)
                yield chunks, watchdog
        except (TimeoutError, httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, UnicodeError) as error:
            raise self._explain(error, addresses.host(url), failures.backoff(attempt)) from error

    def _make_client(self) -> httpx.AsyncClient:
        from chatdesk.providers.client import make_client

        try:
            return make_client(self._connect_seconds)
        except Exception as error:
            raise RequestError(Failure(f"The proxy settings cannot be used: {error}")) from error

    def _explain(self, error: Exception, host: str, backoff: float) -> RequestError:
        import httpx

        match error:
            case TimeoutError():
                return RequestError(Failure(f"{host} sent nothing for {self._silence_seconds:g} s."))
            case httpx.InvalidURL() | UnicodeError():
                return RequestError(Failure(f"The address is not valid: {error}", Remedy.ADDRESS))
            case httpx.ConnectTimeout():
                message = f"Could not connect to {host} in {self._connect_seconds:g} s."
            case httpx.ConnectError():
                message = f"Could not connect to {host}: {_cause(error)}"
                if isinstance(_root(error), ssl.SSLCertVerificationError):
                    return RequestError(Failure(message, Remedy.ADDRESS))
            case _:
                return RequestError(Failure(f"The connection to {host} broke: {_cause(error)}"), backoff)
        return RequestError(Failure(message, Remedy.ADDRESS), backoff)


async def _send(client: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
    """Paces each new socket, and closes it if cancelled early: httpcore does not during a TLS handshake."""
    from chatdesk.providers.pacing import PacedStream

    opened: list[Any] = []

    async def trace(name: str, details: dict[str, Any]) -> None:
        if name.endswith("connect_tcp.complete"):
            connection = details["return_value"]
            connection._stream = PacedStream(connection._stream)  # httpx has no public way beneath TLS
            opened.append(connection)

    request.extensions["trace"] = trace
    try:
        return await client.send(request, stream=True)
    except asyncio.CancelledError:
        for stream in opened:
            await stream.aclose()
        raise


async def read_text(chunks: AsyncIterator[bytes], limit: int) -> str:
    body = bytearray()
    await _read_into(body, chunks, limit)
    return body.decode("utf-8-sig", "replace")


async def _error_text(chunks: AsyncIterator[bytes]) -> str:
    """As much as comes quickly: the status is worth reporting even if the body stalls or breaks."""
    import httpx

    body = bytearray()
    with suppress(TimeoutError, httpx.HTTPError, ssl.SSLError):
        async with asyncio.timeout(_ERROR_BODY_SECONDS):
            await _read_into(body, chunks, _ERROR_BODY_LIMIT)
    return body.decode("utf-8-sig", "replace")


async def _read_into(body: bytearray, chunks: AsyncIterator[bytes], limit: int) -> None:
    async for chunk in chunks:
        body += chunk
        if len(body) > limit:
            break


def _root(error: BaseException) -> BaseException:
    while inner := (
        error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    ):
        if not isinstance(inner, Exception):
            break
        error = inner
    return error


def _cause(error: BaseException) -> str:
    """The system's own words, from under the layers that wrap them."""
    error = _root(error)
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return str(error) or type(error).__name__
