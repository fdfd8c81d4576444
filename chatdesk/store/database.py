"""The SQLite file and its connections: one writer thread, and readers that never queue behind it."""

import asyncio
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Concatenate

from chatdesk.phrases import tr, tr_entry
from chatdesk.store import copies, faults, schema
from chatdesk.store.faults import DamagedError, WriteError, explained

__all__ = ["FILE_NAME", "DamagedError", "Database", "Job", "WriteError"]

type Job[**P, T] = Callable[Concatenate[sqlite3.Connection, P], T]

FILE_NAME = "chatdesk.db"
BUSY_SECONDS = 30
_WRITER_PRAGMAS = (
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "wal_autocheckpoint = 3000",  # pages; an import rewrites the same ones, which then reach the file once
    "journal_size_limit = 16777216",  # or the WAL would stay as large as the largest write
)


class Database:
    """Runs jobs, which are functions of a connection, each in a transaction of its own.

    A history that cannot be written to still opens for reading, and each write tries again to open it fully.
    """

    def __init__(self, folder: Path | None) -> None:
        """With no folder, the database lives in memory."""
        self.folder, self.path = folder, (folder or Path()) / FILE_NAME
        self._uri = self.path.absolute().as_uri() if folder else f"file:/{secrets.token_hex(8)}?vfs=memdb"
        self._wal = self.path.with_name(f"{FILE_NAME}-wal")
        self._writer: sqlite3.Connection | None = None
        self._reader: sqlite3.Connection | None = None
        self._seen: int | None = None
        self.wanted = threading.Event()  # set by each write and by closing, for long work to give way to
        try:
            with explained(self.path, writing=True):
                self._seen = data_version(self._open())
        except WriteError:
            if not os.access(self.path, os.R_OK) or self.read(schema.version) < len(schema.MIGRATIONS):
                raise
            self.read(schema.refuse_newer, self.path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="writer")

    def read[**P, T](self, job: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a short read here and now."""
        return self._read(self._reader, lambda db: job(db, *args, **kwargs))

    async def read_long[**P, T](self, job: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(self._read, None, lambda db: job(db, *args, **kwargs))

    def write[**P, T](self, job: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """Queue a write at once. Writes happen in order, even if whoever awaits one is cancelled."""
        self.wanted.set()
        return self.maintain(lambda db: _transact(db, "BEGIN IMMEDIATE", lambda db: job(db, *args, **kwargs)))

    def maintain[T](self, job: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        """Queue a job among the writes, but outside any transaction."""

        def run() -> T:
            with explained(self.path, writing=True):
                writer = self._writer or self._open()
                if self.folder and not _size(self.path):  # SQLite would go on writing to a deleted file
                    raise self._gone()
                return job(writer)

        return asyncio.shield(asyncio.wrap_future(self._thread.submit(run)))

    async def changed_elsewhere(self) -> bool:
        """Whether another process has committed since the last call.

        This takes the write lock, as a file watcher hears of a commit before readers can see it.
        """
        before = self._seen
        with suppress(WriteError):
            self._seen = await self.maintain(lambda db: _transact(db, "BEGIN IMMEDIATE", data_version))
        return self._seen != before

    def connect(self) -> sqlite3.Connection:
        """Another connection, which the caller closes."""
        if self._writer:
            return _connect(self._uri)
        return _connect(f"{self._uri}?{'mode=ro' if _size(self._wal) else 'immutable=1'}")

    def close(self) -> None:
        self.wanted.set()
        self._thread.shutdown()
        for connection in filter(None, (self._reader, self._writer)):
            connection.close()

    def _open(self) -> sqlite3.Connection:
        if self.folder:
            self._prepare_file(self.folder)
        with ExitStack() as on_failure:
            writer = on_failure.enter_context(closing(_connect(self._uri)))
            schema.refuse_newer(writer, self.path)
            _use_wal(writer)
            for pragma in _WRITER_PRAGMAS:
                writer.execute(f"PRAGMA {pragma}")
            schema.migrate(writer, self.path)
            self._writer, self._reader = writer, _connect(self._uri)
            on_failure.pop_all()
        return writer

    def _prepare_file(self, folder: Path) -> None:
        had_wal = _size(self._wal)  # first, as another process may be making both
        if not _size(self.path) and (had_wal or copies.listed(folder)):
            raise self._gone()
        if not self.path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        if not (os.access(folder, os.W_OK) and os.access(self.path, os.W_OK)):
            raise WriteError(tr_entry(faults.READ_ONLY).format(folder))

    def _gone(self) -> DamagedError:
        return DamagedError(tr("{} is missing or empty.").format(self.path))

    def _read[T](self, kept: sqlite3.Connection | None, job: Callable[[sqlite3.Connection], T]) -> T:
        with explained(self.path, writing=False):
            if kept:
                return _transact(kept, "BEGIN", job)
            with closing(self.connect()) as db:
                return _transact(db, "BEGIN", job)


def data_version(db: sqlite3.Connection) -> int:
    """A number that changes when any other connection commits."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def _connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False)


def _transact[T](db: sqlite3.Connection, begin: str, job: Callable[[sqlite3.Connection], T]) -> T:
    with db:
        db.execute(begin)
        return job(db)


def _use_wal(db: sqlite3.Connection) -> None:
    """When two processes switch a file at once, SQLite fails one of them without waiting."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if faults.code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
