"""Automatic backups, and the ways back from one."""

import asyncio
import shutil
import sqlite3
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

from chatdesk.model import UserError
from chatdesk.phrases import tr, tr_entry
from chatdesk.store import copies, faults, schema
from chatdesk.store.copies import Backup, Kind, listed
from chatdesk.store.database import FILE_NAME, Database, data_version
from chatdesk.store.faults import WriteError, explained

__all__ = ["Backup", "Kind", "listed", "make", "make_if_due", "newest_good", "recover", "restore"]

DAMAGED_FOLDER = "damaged"
HOUR, DAY, WEEK = 3600, 24 * 3600, 7 * 24 * 3600
_KEPT = {HOUR: 2, DAY: 3, WEEK: 3}  # the last backup of so many hours, days and weeks of use


async def make(db: Database) -> Backup:
    """Make a checked backup, and only then delete those that are no longer needed."""
    return await asyncio.to_thread(_make, db, _folder_of(db))


async def make_if_due(db: Database) -> Backup | None:
    """At most once an hour, and never of a history with no messages."""
    if not db.folder or _made_within(db.folder, HOUR) or not db.read(_has_messages):
        return None
    return await asyncio.to_thread(_make, db, db.folder, unless_within=HOUR)


async def restore(db: Database, backup: Backup) -> Path:
    """Replace the history with a backup. Returns where the present one was set aside."""
    async with locked(db) as folder:
        await asyncio.to_thread(_refuse_bad, backup)
        return await db.maintain(lambda writer: _swap(writer, folder, backup))


def newest_good(folder: Path) -> Backup | None:
    """This reads each backup that it tries from end to end."""
    return next(filter(is_good, listed(folder)), None)


def is_good(backup: Backup) -> bool:
    try:
        with copies.opened(backup.path) as copy:
            return 0 < schema.version(copy) <= len(schema.MIGRATIONS) and copies.is_sound(copy)
    except sqlite3.DatabaseError:
        return False


def recover(folder: Path, backup: Backup | None) -> Path:
    """With no Database open, put a backup or a blank history in the place of a damaged one.

    Returns where the damaged file went; if it had vanished, the folder where it would have gone.
    """
    path, aside = folder / FILE_NAME, folder / DAMAGED_FOLDER / f"{copies.stamp()}.db"
    with explained(path, writing=True), copies.locked(folder):
        if backup:
            _refuse_bad(backup)
        elif good := newest_good(folder):  # all that is left of the old history must outlast the rotation
            good.path.rename(str(good.path).removesuffix(f"{good.kind}.db") + f"{Kind.SET_ASIDE}.db")
        aside.parent.mkdir(mode=0o700, exist_ok=True)
        source = copies.opened(backup.path) if backup else closing(sqlite3.connect(":memory:"))
        with source as contents, copies.replacing(path, contents) as copy:
            if not backup:
                schema.upgrade(copy)
            for suffix in ("", "-wal", "-shm", "-journal"):
                if (damaged := Path(f"{path}{suffix}")).exists():
                    damaged.rename(f"{aside}{suffix}")
    return aside if aside.exists() else aside.parent


@asynccontextmanager
async def locked(db: Database) -> AsyncIterator[Path]:
    """Wait for other work on the backups to end. Gives the data folder."""
    folder = _folder_of(db)
    with explained(db.path, writing=True), ExitStack() as stack:
        await asyncio.to_thread(stack.enter_context, copies.locked(folder))
        yield folder


def snapshot(db: Database, folder: Path) -> Backup:
    """Call this while `locked`. It reads one moment of the history, and writes go on meanwhile."""
    with closing(db.connect()) as source:
        return copies.make(source, folder, Kind.AUTOMATIC)


def outdated(backups: Sequence[Backup]) -> set[Backup]:
    """The largest always stays, so that backups of a history that has shrunk cannot push it out."""
    kept = {max(backups, key=lambda backup: backup.size)}
    for span, count in _KEPT.items():
        last_of_each = {backup.made // span: backup for backup in reversed(backups)}
        kept.update(list(last_of_each.values())[-count:])
    return set(backups) - kept


def _make(db: Database, folder: Path, unless_within: float = 0) -> Backup:
    with explained(db.path, writing=True), copies.locked(folder):
        if made := _made_within(folder, unless_within):
            return made
        if shutil.disk_usage(folder).free < 1.25 * db.path.stat().st_size:  # or a message might find no room
            raise WriteError(
                tr("The disk that holds {} is too full for a backup. Free some space on it.").format(folder)
            )
        made = snapshot(db, folder)
        for backup in outdated(_automatic(folder)) - {made}:
            backup.path.unlink()
        return made


def _folder_of(db: Database) -> Path:
    if not db.folder:
        raise UserError(tr("A temporary chat has no backups."))
    return db.folder


def _automatic(folder: Path) -> list[Backup]:
    return [backup for backup in listed(folder) if backup.kind is Kind.AUTOMATIC]


def _made_within(folder: Path, seconds: float) -> Backup | None:
    return next((each for each in _automatic(folder) if 0 <= time.time() - each.made < seconds), None)


def _has_messages(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT max(id) FROM messages").fetchone()[0])


def _refuse_bad(backup: Backup) -> None:
    if not is_good(backup):
        raise UserError(
            tr("{} is damaged, missing or from a newer chatdesk. Nothing was changed.").format(backup.path)
        )


def _swap(db: sqlite3.Connection, folder: Path, backup: Backup) -> Path:
    seen = data_version(db)
    aside = copies.make(db, folder, Kind.SET_ASIDE).path
    used_ids = db.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
    with db:
        db.execute("BEGIN IMMEDIATE")
        if data_version(db) != seen:  # what was just written is not in the copy
            aside.unlink()
            raise WriteError(tr_entry(faults.BUSY).format(folder))
    with copies.opened(backup.path) as source:
        source.backup(db)
    schema.upgrade(db)
    with db:  # an id that a streaming reply or a set-aside file still holds must not go to another message
        db.execute("BEGIN IMMEDIATE")
        db.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", used_ids)
        highest = "SELECT rowid FROM (SELECT rowid, max(seq) FROM sqlite_sequence GROUP BY name)"
        db.execute(f"DELETE FROM sqlite_sequence WHERE rowid NOT IN ({highest})")
    return aside
