"""What can go wrong with the files, in words that the user can act on."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chatdesk.model import UserError
from chatdesk.phrases import later, tr, tr_entry


class DamagedError(UserError):
    """The database is corrupt, or gone. `backups.recover` is the way on."""


class WriteError(UserError):
    """Nothing was written. The same write can be tried again once the cause is gone."""


FULL = later("The disk that holds {} is full. Free some space on it.")
READ_ONLY = later("{} is read-only. Allow writing to it and to its files.")
BUSY = later("Another program is keeping the history in {} busy. Try again when it has finished.")
_REFUSED = later("The disk that holds {} refused to write. It may be full.")

_BY_CODE = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: READ_ONLY,
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_IOERR: _REFUSED,
}
_BY_ERRNO: dict[int | None, str] = {
    errno.ENOSPC: FULL,
    errno.EDQUOT: FULL,
    errno.EROFS: READ_ONLY,
    errno.EACCES: READ_ONLY,
    errno.EPERM: READ_ONLY,
}


def code_of(error: Exception) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explained(path: Path, *, writing: bool) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedError(tr("{} is damaged.").format(path)) from error
        cause = _BY_ERRNO.get(error.errno) if isinstance(error, OSError) else _BY_CODE.get(code_of(error))
        if writing and cause:
            raise WriteError(tr_entry(cause).format(path.parent)) from error
        failed = tr("Could not write {}: {}") if writing else tr("Could not read {}: {}")
        raise UserError(failed.format(path, error)) from error
