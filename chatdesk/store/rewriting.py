"""Rewrites the database without the traces of what was deleted, and gives way to any other write.

Purging the index and `VACUUM` would each hold up a Send for seconds in a large history. So they run on a
copy, which replaces the history's pages in one transaction if nothing has been written meanwhile.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.store import index
from chatdesk.store.database import Database, data_version
from chatdesk.store.faults import code_of

_PAGES = 16  # fewer than any history has, so that the first check comes before the commit, inside the lock
_INSTRUCTIONS = 20_000


def rewrite(db: Database) -> bool:
    """Whether it ran to its end. If not, nothing was changed."""
    with (
        closing(db.connect()) as live,
        closing(db.connect()) as watcher,
        closing(sqlite3.connect("", isolation_level=None)) as copy,  # no name, so a crash leaves nothing
    ):
        seen = data_version(watcher)

        def is_overtaken() -> bool:
            return db.wanted.is_set() or data_version(watcher) != seen

        def check(status: int, remaining: int, total: int) -> None:
            if status != sqlite3.SQLITE_DONE and is_overtaken():
                raise sqlite3.OperationalError("interrupted")

        try:
            with _in_temporary_files():
                copy.execute("PRAGMA journal_mode = OFF")
                live.backup(copy, pages=_PAGES, progress=check)
                copy.set_progress_handler(is_overtaken, _INSTRUCTIONS)
                clean(copy)
            live.execute("PRAGMA synchronous = FULL")
            copy.backup(live, pages=_PAGES, progress=check)
        except sqlite3.DatabaseError:
            if is_overtaken():
                return False
            raise
        live.execute("PRAGMA wal_checkpoint(PASSIVE)")  # or it would fall to the next write
    return True


def clean(copy: sqlite3.Connection) -> None:
    """For a connection that no one is waiting for."""
    with copy:
        copy.execute("BEGIN")
        index.purge(copy)
    copy.execute("VACUUM")  # secure_delete misses rows that moved between pages


@contextmanager
def _in_temporary_files() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if code_of(error) != sqlite3.SQLITE_FULL:
            raise
        text = tr("Emptying the trash needs more room in the system's folder for temporary files.")
        raise UserError(text) from error
