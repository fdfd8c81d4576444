"""All HTTP traffic with providers: a client for each proxy, time-outs, and errors put into plain words."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, cast

lazy import httpx
lazy from socksio import SOCKSError

from chatdesk.model import Failure, Remedy, UserError
from chatdesk.phrases import tr
from chatdesk.providers import addresses, failures, proxies
from chatdesk.providers.watchdog import Watchdog
lazy from chatdesk.providers.client import make_client
lazy from chatdesk.providers.pacing import PacedStream, by_read

STANDING_HEADERS = {"User-Agent": "chatdesk", "Accept": "*/*", "Accept-Encoding": "identity"}

_ERROR_BODY_LIMIT = 2**20
_ERROR_BODY_SECONDS = 2.0


class RequestError(Exception):
    """The connection failed."""

    def __init__(self, failure: Failure, retry_in: float | None = None) -> None:
        self.failure, self.retry_in = failure, retry_in


class StatusError(Exception):
    """The server answered, but not with success. What it said may repeat a secret."""

    def __init__(self, status: int, headers: Mapping[str, str], text: str) -> None:
        super().__init__(status)
        self.status, self.headers, self.text = status, headers, text


def usual_headers(url: str, body: bytes | None) -> dict[str, str]:
    """All that a request has beside its caller's."""
    of_body = {"Content-Type": "application/json", "Content-Length": str(len(body))} if body else {}
    return {"Host": addresses.host_header(url), **STANDING_HEADERS, **of_body}


class Transport:
    usual_headers = staticmethod(usual_headers)

    def __init__(self, connect_seconds: float = 30, silence_seconds: float = 300) -> None:
        self._connect_seconds, self.silence_seconds = connect_seconds, silence_seconds
        self._clients: dict[str | None, asyncio.Future[httpx.AsyncClient]] = {}

    def warm_up(self, via: str | None = None) -> asyncio.Future[httpx.AsyncClient]:
        """Start building a client. If that fails, it is the first request that reports it."""
        if via not in self._clients:
            self._clients[via] = asyncio.get_running_loop().run_in_executor(None, self._make_client, via)
            self._clients[via].add_done_callback(lambda done: done.cancelled() or done.exception())
        return self._clients[via]

    async def aclose(self) -> None:
        for client in list(self._clients.values()):
            await asyncio.wait([client])
            if not client.exception():
                await client.result().aclose()

    @asynccontextmanager
    async def open(
        self,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        attempt: int = 0,
        *,
        proxy: str = proxies.SYSTEM,
    ) -> AsyncIterator[tuple[AsyncIterator[bytes], Watchdog]]:
        """The body of a successful POST of JSON, or with nothing to send of a GET.

        Raises `StatusError` or `RequestError`.
        """
        try:
            via = await asyncio.to_thread(proxies.proxy_for, url, proxy)  # the system may look the host up
        except UserError as error:
            raise RequestError(Failure(str(error))) from error
        client = await asyncio.shield(self.warm_up(via))
        try:
            async with Watchdog(self.silence_seconds) as watchdog, AsyncExitStack() as stack:
                request = httpx.Request("POST" if body else "GET", url, content=body)
                request.headers = httpx.Headers(usual_headers(url, body))
                request.headers.update(headers)
                response = await _send(client, request, self._connect_seconds)
                is_packed = "content-encoding" in response.headers  # if not, skip two layers
                stream = (
                    response.aiter_bytes() if is_packed else cast("httpx.AsyncByteStream", response.stream)
                )
                chunks = by_read(stream)
                # It and its stream hold each other, and would keep the body until a full collection.
                stack.callback(setattr, response, "stream", httpx.ByteStream(b""))
                stack.push_async_callback(response.aclose)
                stack.push_async_callback(chunks.aclose)  # qasync closes no abandoned generator
                watchdog.heard()
                if via and response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
                    raise httpx.ProxyError("407 Proxy Authentication Required")
                if not response.is_success:
                    text = failures.redact(await _error_text(chunks), proxies.secrets_of(via))
                    raise StatusError(response.status_code, response.headers, text)
                yield chunks, watchdog
        except (TimeoutError, httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, UnicodeError) as error:
            raise self._explain(error, _route(url, via), failures.backoff(attempt)) from error
        except SOCKSError as error:
            message = tr("Could not connect to {}: the proxy does not answer in SOCKS5.").format(
                _route(url, via)
            )
            raise RequestError(Failure(message)) from error

    def _make_client(self, via: str | None) -> httpx.AsyncClient:
        try:
            return make_client(self._connect_seconds, via)
        except Exception as error:
            message = tr("The certificate or proxy settings cannot be used: {}").format(error)
            raise RequestError(Failure(message)) from error

    def _explain(self, error: Exception, host: str, backoff: float) -> RequestError:
        match error:
            case TimeoutError():
                return RequestError(
                    Failure(tr("{} sent nothing for {:g} s.").format(host, self.silence_seconds))
                )
            case httpx.InvalidURL() | UnicodeError():
                return RequestError(Failure(tr("The address is not valid: {}").format(error), Remedy.ADDRESS))
            case httpx.ProxyError():
                return RequestError(Failure(tr("Could not connect to {}: {}").format(host, error)))
            case httpx.ConnectTimeout():
                message = tr("Could not connect to {} in {:g} s.").format(host, self._connect_seconds)
            case httpx.ConnectError():
                message = tr("Could not connect to {}: {}").format(host, _cause(error))
                if isinstance(_root(error), ssl.SSLCertVerificationError):
                    return RequestError(Failure(message, Remedy.ADDRESS))
            case _:
                return RequestError(
                    Failure(tr("The connection to {} broke: {}").format(host, _cause(error))), backoff
                )
        return RequestError(Failure(message, Remedy.ADDRESS), backoff)


def _route(url: str, via: str | None) -> str:
    host = addresses.host(url)
    return tr("{} through the proxy {}").format(host, addresses.host(via)) if via else host


async def _send(client: httpx.AsyncClient, request: httpx.Request, seconds: float) -> httpx.Response:
    """Paces each new socket, and closes it after a fault: httpcore does not during a handshake."""
    opened: list[Any] = []

    async def trace(name: str, details: dict[str, Any]) -> None:
        if name.endswith("connect_tcp.complete"):
            connection = details["return_value"]
            connection._stream = PacedStream(connection._stream)  # httpx has no public way beneath TLS
            opened.append(connection)
        elif "setup_socks5_connection" in name and not limit.expired():  # httpcore would wait for ever
            limit.reschedule(
                asyncio.get_running_loop().time() + seconds if name.endswith("started") else None
            )

    request.extensions["trace"] = trace
    try:
        async with asyncio.timeout(None) as limit:
            return await client.send(request, stream=True)
    except BaseException as error:
        for stream in opened:
            await stream.aclose()
        if isinstance(error, TimeoutError):
            raise httpx.ConnectTimeout("") from error
        raise


async def read_text(chunks: AsyncIterator[bytes], limit: int) -> str:
    body = bytearray()
    await _read_into(body, chunks, limit)
    return body.decode("utf-8-sig", "replace")


async def _error_text(chunks: AsyncIterator[bytes]) -> str:
    """As much as comes quickly: the status is worth reporting even if the body stalls or breaks."""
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
    if str(error).startswith("peer closed connection"):
        return tr("the server closed it too early.")
    return str(error) or type(error).__name__
