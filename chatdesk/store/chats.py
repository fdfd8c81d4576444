"""The list of chats, and where the user left off in each."""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import asdict, astuple
from typing import Any

from chatdesk.model import Attachment, Bookmark, Chat, Desk, Position
from chatdesk.store import index

TITLE_LENGTH = 60
TEMPORARY = "temporary:"  # begins the id of a chat that lives in memory
LISTED = "trashed ISNULL AND updated NOTNULL"


def new_id() -> str:
    """In order of time, so that a new chat's rows go to the ends of their indexes and touch few pages."""
    return f"{time.time_ns() // 10**6:011x}{secrets.token_hex(5)}"


def first_words(text: str) -> str:
    """A title for a chat that begins with this text."""
    words = " ".join(text.lstrip()[: 4 * TITLE_LENGTH].split())
    return words if len(words) <= TITLE_LENGTH else words[: TITLE_LENGTH - 1].rstrip() + "…"


def get(db: sqlite3.Connection, chat_id: str) -> Chat | None:
    """None for a chat that is in the trash or has no message yet."""
    return next(iter(_select(db, f"id = ? AND {LISTED}", chat_id)), None)


def recent(db: sqlite3.Connection, limit: int) -> list[Chat]:
    return _select(db, "+trashed ISNULL AND updated NOTNULL ORDER BY updated DESC LIMIT ?", limit)


def pinned(db: sqlite3.Connection) -> list[Chat]:
    return _select(db, f"{LISTED} AND pinned = 1 ORDER BY updated DESC")


def in_folder(db: sqlite3.Connection, folder_id: int | None, limit: int) -> list[Chat]:
    """Without the pinned ones, which are listed apart."""
    where = f"{LISTED} AND pinned = 0 AND folder_id IS ? ORDER BY updated DESC LIMIT ?"
    return _select(db, where, folder_id, limit)


def trashed(db: sqlite3.Connection) -> list[Chat]:
    return _select(db, "trashed NOTNULL ORDER BY trashed DESC")


def is_trashed(db: sqlite3.Connection, chat_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM chats WHERE id = ? AND trashed NOTNULL", (chat_id,)).fetchone())


def blank(db: sqlite3.Connection) -> str:
    """The id of a chat with no messages. An existing one is reused, so that its draft comes back."""
    row = db.execute("SELECT id FROM chats WHERE updated ISNULL AND +trashed ISNULL").fetchone()
    return str(row[0]) if row else new_id()


def touch(db: sqlite3.Connection, chat_id: str, first_title: str) -> None:
    """Move a chat to the top of the list, making and naming it if it is new."""
    ensure(db, chat_id)
    query = "UPDATE chats SET updated = ?, trashed = NULL WHERE id = ? RETURNING title"
    if not db.execute(query, (time.time(), chat_id)).fetchone()[0]:
        rename(db, chat_id, first_title, named=False)


def rename(db: sqlite3.Connection, chat_id: str, title: str, *, named: bool = True) -> None:
    for number, old in db.execute("SELECT number, title FROM chats WHERE id = ?", (chat_id,)).fetchall():
        index.remove(db, index.TITLES, number, old)
        index.add(db, index.TITLES, number, title)
        db.execute("UPDATE chats SET title = ?, named = ? WHERE number = ?", (title, named, number))


def wants_title(db: sqlite3.Connection, chat_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM chats WHERE id = ? AND NOT named", (chat_id,)).fetchone())


def set_pinned(db: sqlite3.Connection, chat_ids: Iterable[str], is_pinned: bool) -> None:
    _update(db, chat_ids, "pinned = ?", is_pinned)


def set_folder(db: sqlite3.Connection, chat_ids: Iterable[str], folder_id: int | None) -> None:
    _update(db, chat_ids, "pinned = 0, folder_id = ?", folder_id)


def set_unread(db: sqlite3.Connection, chat_ids: Iterable[str], is_unread: bool) -> None:
    _update(db, chat_ids, "unread = ?", is_unread)


def set_trashed(db: sqlite3.Connection, chat_ids: Iterable[str], is_trashed: bool) -> None:
    _update(db, chat_ids, "trashed = ?", time.time() if is_trashed else None)


def desk(db: sqlite3.Connection, chat_id: str) -> Desk:
    query = "SELECT draft, bookmark, editing, put_by, files, put_by_files FROM desks WHERE chat_id = ?"
    if not (row := db.execute(query, (chat_id,)).fetchone()):
        return Desk()
    draft, bookmark, editing, put_by, *lists = row
    if bookmark:
        position, y = json.loads(bookmark)
        bookmark = Bookmark(Position(*position), y)
    files = (tuple(Attachment(**fields) for fields in json.loads(text)) for text in lists)
    return Desk(draft, bookmark, editing, put_by, *files)


def save_desk(db: sqlite3.Connection, chat_id: str, desk: Desk) -> None:
    ensure(db, chat_id)
    bookmark = desk.bookmark and json.dumps(astuple(desk.bookmark))
    lists = (json.dumps([asdict(file) for file in files]) for files in (desk.files, desk.put_by_files))
    row = (chat_id, desk.draft, bookmark, desk.editing, desk.put_by, *lists)
    db.execute("INSERT OR REPLACE INTO desks VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def ensure(db: sqlite3.Connection, chat_id: str) -> None:
    db.execute("INSERT OR IGNORE INTO chats (id, created) VALUES (?, ?)", (chat_id, time.time()))


def _select(db: sqlite3.Connection, where: str, *values: Any) -> list[Chat]:
    rows = db.execute(
        f"SELECT id, title, updated, pinned, folder_id, unread FROM chats WHERE {where}", values
    )
    return [
        Chat(key, title, at, bool(pin), folder, bool(unread)) for key, title, at, pin, folder, unread in rows
    ]


def _update(db: sqlite3.Connection, chat_ids: Iterable[str], assignment: str, value: Any) -> None:
    db.executemany(f"UPDATE chats SET {assignment} WHERE id = ?", ((value, each) for each in chat_ids))
