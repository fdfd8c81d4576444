"""The SQLite file and its connections: one writer thread, and readers that never queue behind it."""

import asyncio
import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from chatdesk.model import UserError
from chatdesk.store import schema

P = ParamSpec("P")
T = TypeVar("T")
Job = Callable[Concatenate[sqlite3.Connection, P], T]

FILE_NAME = "chatdesk.db"
_BUSY_SECONDS = 30


def data_folder() -> Path:
    if chosen := os.environ.get("CHATDESK_DATA_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("chatdesk", appauthor=False)


class Database:
    """Runs jobs, which are functions of a connection, each in a transaction of its own."""

    def __init__(self, folder: Path | None) -> None:
        """With no folder, the database lives in memory."""
        self.path = (folder or Path()) / FILE_NAME
        self._uri = self.path.absolute().as_uri() if folder else f"file:/{secrets.token_hex(8)}?vfs=memdb"
        with self._explained("open"):
            if folder and not self.path.exists():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            self._writer = self._connect()
            schema.refuse_newer(self._writer, self.path)
            self._writer.execute("PRAGMA journal_mode = WAL")
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                self._writer.execute(f"PRAGMA {pragma}")
            schema.migrate(self._writer, self.path)
            self._reader = self._connect()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="writer")

    def read(self, job: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a short read here and now."""
        return self._run(self._reader, "read", lambda db: job(db, *args, **kwargs))

    async def read_long(self, job: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with closing(self._connect()) as connection:
                return self._run(connection, "read", lambda db: job(db, *args, **kwargs))

        return await asyncio.to_thread(run)

    def write(self, job: Job[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """Queue a write at once. Writes happen in order, even if whoever awaits one is cancelled."""
        queued = self._thread.submit(self._run, self._writer, "write", lambda db: job(db, *args, **kwargs))
        return asyncio.shield(asyncio.wrap_future(queued))

    def close(self) -> None:
        self._thread.shutdown()
        self._reader.close()
        self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._uri, _BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )

    def _run(self, db: sqlite3.Connection, verb: str, job: Callable[[sqlite3.Connection], T]) -> T:
        with self._explained(verb), db:
            db.execute("BEGIN IMMEDIATE" if db is self._writer else "BEGIN")
            return job(db)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise UserError(f"Could not {verb} {self.path}: {error}") from error
