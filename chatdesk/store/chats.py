"""The list of chats, and where the user left off in each."""

import json
import secrets
import sqlite3
import time
from dataclasses import astuple

from chatdesk.model import Bookmark, Chat, Desk, Position


def new_id() -> str:
    return secrets.token_hex(8)


def recent(db: sqlite3.Connection, limit: int) -> list[Chat]:
    query = "SELECT id, title, updated FROM chats WHERE updated NOTNULL ORDER BY updated DESC LIMIT ?"
    return [Chat(*row) for row in db.execute(query, (limit,))]


def title(db: sqlite3.Connection, chat_id: str) -> str:
    row = db.execute("SELECT title FROM chats WHERE id = ?", (chat_id,)).fetchone()
    return str(row[0]) if row else ""


def blank(db: sqlite3.Connection) -> str:
    """The id of a chat with no messages. An existing one is reused, so that its draft comes back."""
    row = db.execute("SELECT id FROM chats WHERE updated ISNULL").fetchone()
    return str(row[0]) if row else new_id()


def touch(db: sqlite3.Connection, chat_id: str, first_title: str) -> None:
    """Move a chat to the top of the list, making and naming it if it is new."""
    _ensure(db, chat_id)
    query = "UPDATE chats SET updated = ?, title = iif(title = '', ?, title) WHERE id = ?"
    db.execute(query, (time.time(), first_title, chat_id))


def desk(db: sqlite3.Connection, chat_id: str) -> Desk:
    row = db.execute("SELECT draft, bookmark FROM desks WHERE chat_id = ?", (chat_id,)).fetchone()
    draft, stored = row or ("", None)
    if stored is None:
        return Desk(draft)
    position, y = json.loads(stored)
    return Desk(draft, Bookmark(Position(*position), y))


def save_desk(db: sqlite3.Connection, chat_id: str, desk: Desk) -> None:
    _ensure(db, chat_id)
    bookmark = desk.bookmark and json.dumps(astuple(desk.bookmark))
    db.execute("INSERT OR REPLACE INTO desks VALUES (?, ?, ?)", (chat_id, desk.draft, bookmark))


def _ensure(db: sqlite3.Connection, chat_id: str) -> None:
    db.execute("INSERT OR IGNORE INTO chats (id, created) VALUES (?, ?)", (chat_id, time.time()))
