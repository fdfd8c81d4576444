"""Copies of the database in the backups folder: their names, and making one that is whole or not there."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from chatdesk.phrases import tr
from chatdesk.store.faults import DamagedError

FOLDER = "backups"
_LOCK_SECONDS = 600


class Kind(StrEnum):
    AUTOMATIC = "automatic"
    BEFORE_UPGRADE = "before-upgrade"
    SET_ASIDE = "set-aside"  # may hold chats that the database does not, so it is never deleted


class Backup(NamedTuple):
    path: Path
    made: float
    size: int
    kind: Kind


def listed(folder: Path) -> list[Backup]:
    """The copies in a data folder, newest first."""
    found = []
    for path in sorted((folder / FOLDER).glob("*.db"), reverse=True):
        if name := re.fullmatch(rf"(\d{{8}}T\d{{6}}\.\d{{6}}Z)-({'|'.join(Kind)})", path.stem):
            made = datetime.fromisoformat(name[1]).timestamp()
            with suppress(FileNotFoundError):  # just rotated out
                found.append(Backup(path, made, path.stat().st_size, Kind(name[2])))
    return found


def stamp() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have the backups to oneself, among threads and processes. The lock dies with its process."""
    (folder / FOLDER).mkdir(mode=0o700, exist_ok=True)
    path = folder / FOLDER / "lock"
    if not path.exists():  # closing any handle of it would release this process's lock
        path.touch(mode=0o600)
    with closing(
        sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False)
    ) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def make(db: sqlite3.Connection, folder: Path, kind: Kind) -> Backup:
    """Call this while `locked`."""
    path = folder / FOLDER / f"{stamp()}-{kind}.db"
    with replacing(path, db) as copy:
        if not is_sound(copy):
            raise DamagedError(tr("The history in {} is damaged.").format(folder))
    return next(backup for backup in listed(folder) if backup.path == path)


@contextmanager
def replacing(path: Path, source: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """A copy of `source` to work on, which then takes the place of `path` in one step."""
    partial = path.with_name("partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            copy.execute("PRAGMA locking_mode = EXCLUSIVE")  # so that leaving WAL mode needs no other file
            copy.execute("PRAGMA journal_mode = OFF")
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = OFF")  # again, as it has taken on its source's mode
            yield copy
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # the new name must be on disk before an older copy is deleted
        descriptor = os.open(path.parent, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True))


def is_sound(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
