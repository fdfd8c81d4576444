"""Holds on disk what a file gives before it is needed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager


class Spool:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
            " CREATE TABLE held (key TEXT, value TEXT); CREATE INDEX by_key ON held (key); BEGIN"
        )

    def add(self, key: str, value: str) -> None:
        self._db.execute("INSERT INTO held VALUES (?, ?)", (key, value))

    def get(self, key: str) -> Iterator[str]:
        rows = self._db.execute("SELECT value FROM held WHERE key = ? ORDER BY rowid", (key,))
        return (value for (value,) in rows)


@contextmanager
def spool() -> Iterator[Spool]:
    """SQLite's temporary database has no name, so not even a crash leaves it behind."""
    with closing(sqlite3.connect("", isolation_level=None)) as db:
        yield Spool(db)
