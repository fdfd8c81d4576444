"""Ends a rule that backtracks without end. Another thread would not help, as a regex holds the GIL."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import thread_time


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raises TimeoutError once the block has had this much CPU time; where no signal can, at its end."""
    deadline: float | None = thread_time() + seconds

    def check(*_signal: object) -> None:
        if deadline is not None and thread_time() > deadline:  # the timer counts other threads' time too
            raise TimeoutError

    try:
        _call_every(seconds / 4, check)
        yield
        check()
    finally:
        deadline = None
        _call_every(0, check)


def _call_every(seconds: float, handler: Callable[..., None]) -> None:
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        if seconds:
            signal.signal(signal.SIGVTALRM, handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
