"""The asyncio loop inside Qt's, and the one way to start a task on it."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtWidgets import QApplication
lazy import qasync  # after PySide6, which is how it picks its Qt

from chatdesk.model import UserError

Report = Callable[[UserError], None]

_SLICE_SECONDS = 0.008


def make_loop(app: QApplication, *, already_running: bool = False) -> asyncio.AbstractEventLoop:
    loop: asyncio.AbstractEventLoop = qasync.QEventLoop(app, already_running=already_running)
    loop.set_default_executor(ThreadPoolExecutor())  # qasync's own starts ten threads at once
    asyncio.set_event_loop(loop)
    sys.setswitchinterval(0.0001)  # beside a busy thread, each row read from SQLite waits this long
    return loop


class Slices:
    """Cuts long work on the window's thread into slices, so that keys and painting get their turn."""

    def __init__(self) -> None:
        self._rest_at = 0.0

    async def rest_if_due(self) -> None:
        if time.perf_counter() > self._rest_at:
            await asyncio.sleep(0.001)
            self._rest_at = time.perf_counter() + _SLICE_SECONDS


class Tasks:
    """Holds tasks while they run, and reports what goes wrong in them."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._running: set[asyncio.Future[Any]] = set()

    def start(self, work: Awaitable[Any], report: Report | None = None) -> asyncio.Future[Any]:
        task = asyncio.ensure_future(work)
        self._running.add(task)
        task.add_done_callback(partial(self._finished, report or self.report))
        return task

    def call(self, work: Callable[[], Awaitable[Any]]) -> None:
        self.start(work())

    def then(self, work: Awaitable[Any], follow_up: Callable[[], object]) -> None:
        """Start some work, and follow it up if it succeeds."""
        self.start(work).add_done_callback(lambda done: done.cancelled() or done.exception() or follow_up())

    def watch(self, task: asyncio.Future[Any]) -> None:
        """Report on a task that its owner holds and ends."""
        task.add_done_callback(partial(self._finished, self.report))

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finished(self, report: Report, task: asyncio.Future[Any]) -> None:
        self._running.discard(task)
        try:
            if not task.cancelled():
                task.result()
        except UserError as error:
            report(error)


class Latest:
    """One task at a time: starting another cancels the one before, and none is cancelled twice."""

    def __init__(self, tasks: Tasks, report: Report | None = None) -> None:
        self.task: asyncio.Future[Any] | None = None  # running or done, but not cancelled
        self._tasks, self._report = tasks, report

    @property
    def is_busy(self) -> bool:
        return bool(self.task and not self.task.done())

    def start(self, work: Awaitable[Any]) -> None:
        self.cancel()
        self.task = self._tasks.start(work, self._report)

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()
            self.task = None
