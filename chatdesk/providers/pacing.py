"""Reads a socket once a frame, since waking for every packet costs far more than decoding it."""

import asyncio
import time

FRAME = 1 / 28
BACKLOG = 48 * 1024  # this many bytes in a frame mean that the server is ahead of us


class Pacer:
    """Lets the first read of a frame take what has piled up, and holds the second until the next frame.

    One read gives many chunks without yielding to the loop, so a callback that the loop runs as soon as it
    can tells one read from the next.
    """

    def __init__(self) -> None:
        self._is_new_read = True
        self._frame_ends = 0.0
        self._reads = 0
        self._bytes = 0

    async def admit(self, chunk: bytes) -> None:
        if self._is_new_read:
            wait = self._frame_ends - time.monotonic()
            if wait <= 0:
                self._begin_frame(reads=1)
            elif self._reads and self._bytes < BACKLOG:
                await asyncio.sleep(wait)
                self._begin_frame(reads=0)
            else:
                self._reads += 1
            self._is_new_read = False
            asyncio.get_running_loop().call_soon(self._end_read)
        self._bytes += len(chunk)

    def _begin_frame(self, reads: int) -> None:
        self._frame_ends, self._reads, self._bytes = time.monotonic() + FRAME, reads, 0

    def _end_read(self) -> None:
        self._is_new_read = True
