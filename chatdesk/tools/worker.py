"""A thread with a plain asyncio loop, where the SDK parses and cleans up without holding up the window."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any


class Worker:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stop = asyncio.Event()

    def run[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Cancelling the future returns at once, and leaves the work to wind itself up."""
        if not self._loop:
            self._loop = asyncio.new_event_loop()
            self._thread = threading.Thread(target=self._serve, args=[self._loop], name="tools", daemon=True)
            self._thread.start()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    async def aclose(self) -> None:
        if loop := self._loop:
            loop.call_soon_threadsafe(self._stop.set)
            await asyncio.to_thread(self._thread.join)
            self._loop, self._stop = None, asyncio.Event()

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(self._stop.wait())
