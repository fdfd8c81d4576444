"""The app's end of the process that sets formulas: it queues them, and starts and ends the process."""

import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue

from chatdesk import children
from chatdesk.markup.math.formula import Formula, from_line

_MAX_SOURCE = 5000

_Job = tuple[Future[Formula | None], str, bool]


class Typesetter:
    """Sets formulas in the order asked, for one asking thread. Its process ends when idle."""

    def __init__(self, *, formula_seconds: float = 3, idle_seconds: float = 60) -> None:
        self._formula_seconds = formula_seconds
        self._idle_seconds = idle_seconds
        self._jobs = SimpleQueue[_Job | None]()  # None ends the thread
        self._thread = threading.Thread(target=self._serve, name="typesetter", daemon=True)
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def request(self, tex: str, display: bool) -> Future[Formula | None]:
        """The result is None if the formula cannot be set. Callbacks may run on another thread."""
        future: Future[Formula | None] = Future()
        if self._is_closed or len(tex) > _MAX_SOURCE:
            future.set_result(None)
        else:
            self._jobs.put((future, tex, display))
            if not self._thread.is_alive():
                self._thread.start()
        return future

    def close(self) -> None:
        """Ends the process at once. What was still to be set yields None."""
        self._is_closed = True
        self._jobs.put(None)
        if process := self._process:
            process.kill()
        if self._thread.is_alive():
            self._thread.join()

    def _serve(self) -> None:
        while job := self._next_job():
            future, tex, display = job
            if future.set_running_or_notify_cancel():
                future.set_result(None if self._is_closed else self._set(tex, display))
        self._end_process()

    def _next_job(self) -> _Job | None:
        try:
            return self._jobs.get(timeout=self._idle_seconds)
        except Empty:
            self._end_process()
            return self._jobs.get()

    def _set(self, tex: str, display: bool) -> Formula | None:
        if self._process and self._process.poll() is not None:
            self._end_process()
        try:
            process = self._process = self._process or self._start_process()
            if self._is_closed:  # while the process was starting, too early for `close` to kill it
                return None
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps([tex, display]).encode() + b"\n")
            process.stdin.flush()
            return from_line(process.stdout.readline())
        except OSError, ValueError:  # it ran out of time, or was killed
            self._end_process()
            return None

    def _start_process(self) -> subprocess.Popen[bytes]:
        return children.start(f"{__package__}.worker", str(self._formula_seconds))

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
