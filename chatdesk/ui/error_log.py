"""Logs unexpected errors and tells the user of them. Messages and variables may hold keys or chat text,
so only an error's type and the lines that it passed through are kept."""

import logging
import os
import platform
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import tr

NAME, OLDER = "errors.log", "errors.old.log"
MOST_BYTES = 128 * 1024
_MOST_ERRORS = 100  # different ones, in a run
_MOST_LINKS = 8  # errors in a chain or a group
_MOST_FRAMES = 40
_LOGGERS = ("root", "chatdesk", "asyncio", "qasync")  # other libraries log what they have dealt with


class ErrorLog(QObject):
    """An error that repeats is logged and shown once."""

    _noted = Signal(bool)  # whether it could be written

    def __init__(self, folder: Path, notice: Notice) -> None:
        super().__init__()
        self._path, self._notice = folder / NAME, notice
        self._seen: set[str] = set()
        self._lock = threading.RLock()
        self._noted.connect(self._show, Qt.ConnectionType.QueuedConnection)  # out of its thread or painting

    @contextmanager
    def watching(self) -> Iterator[None]:
        handler, hooks = _Handler(self), (sys.excepthook, sys.unraisablehook, threading.excepthook)
        logging.root.addHandler(handler)
        sys.excepthook = lambda _kind, error, _trace: self.note(error)
        sys.unraisablehook = lambda args: self.note(args.exc_value)
        threading.excepthook = lambda args: self.note(args.exc_value)
        try:
            yield
        finally:
            sys.excepthook, sys.unraisablehook, threading.excepthook = hooks
            logging.root.removeHandler(handler)

    def note(self, error: BaseException | None) -> None:
        if not isinstance(error, Exception):
            return
        text = describe(error)
        with self._lock:
            if text not in self._seen and len(self._seen) < _MOST_ERRORS:
                self._seen.add(text)
                self._noted.emit(self._write(text))

    def _write(self, text: str) -> bool:
        heading = (
            f"{time.strftime('%Y-%m-%d %H:%M:%S')}  Python {platform.python_version()} on {sys.platform}"
        )
        with suppress(OSError):
            print(text, file=sys.stderr)
        try:
            if self._path.exists() and self._path.stat().st_size > MOST_BYTES:
                self._path.replace(self._path.with_name(OLDER))
            with open(self._path, "a", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
                file.write(f"{heading}\n{text}\n\n")
        except OSError:
            return False
        return True

    def _show(self, is_written: bool) -> None:
        if is_written:
            text = tr("Something went wrong in chatdesk. You can go on; if it happens again, report the log.")
            open_it = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(self._path))
            self._notice.say(text, tr("Open the log"), open_it)
        else:
            self._notice.say(tr("Something went wrong in chatdesk, and the log could not be written."))


class _Handler(logging.Handler):
    def __init__(self, log: ErrorLog) -> None:
        super().__init__(logging.ERROR)
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.name.partition(".")[0] in _LOGGERS:
            self._log.note(record.exc_info[1])


def describe(error: BaseException) -> str:
    """Modules stand for files, whose paths name the user."""
    lines, linked = [], [error]
    for place, each in enumerate(linked):
        lines.append("from " * bool(place) + f"{type(each).__module__}.{type(each).__qualname__}")
        lines += [
            f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_qualname}"
            for frame, line in list(traceback.walk_tb(each.__traceback__))[-_MOST_FRAMES:]
        ]
        inner = (
            each.exceptions if isinstance(each, BaseExceptionGroup) else [each.__cause__ or each.__context__]
        )
        linked += [link for link in inner if link][: _MOST_LINKS - len(linked)]
    return "\n".join(lines)
