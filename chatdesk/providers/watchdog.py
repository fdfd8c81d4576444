"""A time-out on silence."""

import asyncio
from types import TracebackType
from typing import Self

_LATE = 1.0  # a timer that fires this many seconds late was held up


class Watchdog:
    """Raises `TimeoutError` from its block once nothing has been heard for some seconds.

    Hearing only notes the time, as qasync keeps every cancelled timer until it is due.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._timeout = asyncio.timeout(None)

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        self._watch(self._seconds)
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._timer.cancel()
        await self._timeout.__aexit__(kind, error, trace)

    def heard(self) -> None:
        self._heard = self._loop.time()

    def allow(self, seconds: float) -> None:
        """Change the limit, counting from now."""
        self._timer.cancel()
        self._watch(seconds)

    def _watch(self, seconds: float) -> None:
        self._seconds = seconds
        self.heard()
        self._look_again()

    def _look_again(self) -> None:
        due = self._heard + self._seconds
        self._timer = self._loop.call_at(due, self._look, due)

    def _look(self, due: float) -> None:
        if self._loop.time() - due > _LATE:  # it was we who did not listen: suspended, or waiting for a pager
            self.heard()
        if self._heard + self._seconds > due:
            self._look_again()
        elif not self._timeout.expired():
            self._timeout.reschedule(due)
