"""Long work on a thread, watched from the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

_REPORT_SECONDS = 0.2


@dataclass(slots=True)
class Meter:
    """How far the thread has come, and whether it is to go on."""

    done: int = 0
    total: int = 0
    is_stopped: bool = False

    def advance(self, amount: int = 0) -> None:
        if self.is_stopped:
            raise asyncio.CancelledError
        self.done += amount


async def watch[T](work: Awaitable[T], meter: Meter, report: Callable[[float], None] | None) -> T:
    """When cancelled, this stops the work and waits until it has tidied up."""
    future, fraction = asyncio.ensure_future(work), 0.0
    try:
        while not future.done():
            await asyncio.wait([future], timeout=_REPORT_SECONDS)
            fraction = max(fraction, min(1.0, meter.done / (meter.total or 1)))
            if report and not future.done():
                report(fraction)
    finally:
        meter.is_stopped = True
        await asyncio.shield(asyncio.gather(future, return_exceptions=True))
    result = future.result()
    if report:
        report(1.0)
    return result
