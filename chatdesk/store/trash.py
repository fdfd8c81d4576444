"""Emptying the trash, so that what it held is in no byte of the data folder."""

import asyncio
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.store import backups, copies, erasing, parts, rewriting, schema
from chatdesk.store.copies import Backup, Kind
from chatdesk.store.database import BUSY_SECONDS, Database

_UNFINISHED = Path(copies.FOLDER, "emptying")  # exists while erased text may still be in some file
_BATCH = 10
_QUIET_SECONDS = 1.0  # longer than a streaming reply waits between its writes
_TRIES, _TRY_MILLISECONDS = 100, 100  # for readers to finish; other writes go between the tries


def deleted_messages(db: sqlite3.Connection) -> int:
    """How many deleted messages still have their text."""
    query = (
        "SELECT count(*) FROM messages WHERE deleted NOTNULL AND NOT erased"
        " AND EXISTS (SELECT 1 FROM parts WHERE message_id = id)"
    )
    return int(db.execute(query).fetchone()[0])


def unscrubbable(folder: Path) -> list[Path]:
    """The damaged files that were set aside. Nothing can be erased from them, and they are never deleted."""
    files = sorted((folder / backups.DAMAGED_FOLDER).glob("*"))
    return [path for path in files if path.stat().st_size and not path.name.endswith("-shm")]


async def empty(db: Database) -> None:
    """If this is cut short, by an error or a crash, `finish` or another call completes it."""
    doomed = await db.read_long(erasing.waiting)
    async with backups.locked(db) as folder:
        if doomed:
            for backup in copies.listed(folder):  # first, while the trash still says what must go
                if backup.kind is Kind.SET_ASIDE:
                    await asyncio.to_thread(_scrub, backup, doomed)
            (folder / _UNFINISHED).touch(mode=0o600)
        for start in range(0, len(doomed), _BATCH):
            await db.write(erasing.erase_waiting, doomed[start : start + _BATCH])
        await db.write(parts.drop_unused_blobs)
    await finish(db)


async def finish(db: Database) -> None:
    """Remove the traces of what was erased, in a pause between writes. With none, this costs nothing."""
    while db.folder and (db.folder / _UNFINISHED).exists():
        async with backups.locked(db) as folder:
            if not (folder / _UNFINISHED).exists() or await _remove_traces(db, folder):
                return
        await _pause_in_writes(db)


async def _pause_in_writes(db: Database) -> None:
    while True:
        db.wanted.clear()
        await asyncio.sleep(_QUIET_SECONDS)
        if not db.wanted.is_set():
            return


async def _remove_traces(db: Database, folder: Path) -> bool:
    """False if a write came in between."""
    db.wanted.clear()
    if not await asyncio.to_thread(rewriting.rewrite, db):
        return False
    is_flushed = await _flush_wal(db)
    await asyncio.to_thread(_replace_backups, db, folder)
    if not (is_flushed or await _flush_wal(db)):
        raise UserError(
            tr(
                "The trash is empty, but its text stays on the disk while another program is reading "
                "the history. chatdesk removes it when it next starts or empties the trash."
            )
        )
    (folder / _UNFINISHED).unlink()
    return True


def _replace_backups(db: Database, folder: Path) -> None:
    fresh = backups.snapshot(db, folder)
    for backup in copies.listed(folder):
        if backup.kind is not Kind.SET_ASIDE:
            if backup != fresh:
                backup.path.unlink()
        elif backup.made > (folder / _UNFINISHED).stat().st_mtime:  # it has the traces too
            _scrub(backup, ())


async def _flush_wal(db: Database) -> bool:
    for _ in range(_TRIES):
        if await db.maintain(_truncate_wal):
            return True
    return False


def _truncate_wal(db: sqlite3.Connection) -> bool:
    db.execute(f"PRAGMA busy_timeout = {_TRY_MILLISECONDS}")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")


def _scrub(backup: Backup, doomed: Sequence[erasing.Identity]) -> None:
    if not backups.is_good(backup):
        damaged = backup.path.parent.with_name(backups.DAMAGED_FOLDER)
        damaged.mkdir(mode=0o700, exist_ok=True)
        moved = backup.path.rename(damaged / backup.path.name)
        raise UserError(
            tr(
                "Nothing can be erased from {}, which is damaged or from a newer chatdesk. Empty the "
                "trash again to go on without it."
            ).format(moved)
        )
    with copies.opened(backup.path) as source, copies.replacing(backup.path, source) as copy:
        source.close()  # Windows does not replace an open file
        copy.execute("PRAGMA foreign_keys = ON")
        schema.upgrade(copy)
        with copy:
            copy.execute("BEGIN")
            for each in doomed:
                erasing.erase(copy, each)
        rewriting.clean(copy)
