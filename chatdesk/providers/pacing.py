"""Reads a socket once a frame, since waking for every packet costs far more than decoding it."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Mapping
from typing import Any

from anyio.abc import ByteStream

FRAME = 1 / 26
_BACKLOG = 48 * 1024  # a read of this many bytes means that the server is ahead of us
_PROMPT_READS = 3  # after a request: its headers and first delta wait for no frame


class PacedStream(ByteStream):
    """It goes beneath TLS, where one read gives all that has piled up and not just one record."""

    def __init__(self, socket: ByteStream) -> None:
        self._socket = socket
        self._prompt_reads = 0
        self._next_read = 0.0

    @property
    def extra_attributes(self) -> Mapping[Any, Callable[[], Any]]:
        return self._socket.extra_attributes

    async def receive(self, max_bytes: int = 65536) -> bytes:
        if self._prompt_reads:
            self._prompt_reads -= 1
        elif (wait := self._next_read - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        began = time.monotonic()
        data = await self._socket.receive(max_bytes)
        self._next_read = began + FRAME * (len(data) < _BACKLOG)
        return data

    async def send(self, item: bytes) -> None:
        self._prompt_reads = _PROMPT_READS
        await self._socket.send(item)

    async def send_eof(self) -> None:
        await self._socket.send_eof()

    async def aclose(self) -> None:
        await self._socket.aclose()


async def by_read(chunks: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
    """Joins the chunks that one read of the socket brought, as a server sends one for each delta.

    httpx does not say which is a read's last, so a task collects them until it has to wait.
    """

    async def collect() -> None:
        try:
            async for chunk in chunks:
                held.append(chunk)
                arrived.set()
        finally:
            arrived.set()

    held, arrived = list[bytes](), asyncio.Event()
    collector = asyncio.create_task(collect())
    try:
        while held or not collector.done():
            await arrived.wait()
            arrived.clear()
            read = b"".join(held)
            held.clear()
            if read:
                yield read
        collector.result()
    finally:
        if collector.cancel():
            await asyncio.wait([collector])
        if not collector.cancelled():
            collector.exception()  # after the reader has left, it concerns nobody
        del collector  # its error holds this frame, and with it the request
