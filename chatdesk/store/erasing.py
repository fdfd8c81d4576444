"""Takes chats and messages out of one database's tables for good."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from chatdesk.store import branches, chats, parts


class Identity(NamedTuple):
    """How a chat or message is known in any copy. Importing it anew after a restore gives it another id."""

    chat_id: str
    chat_source: str | None
    message_id: int | None = None
    message_source: str | None = None


_CHAT = "(c.id = ?1 OR c.source_id = ?2)"
_WITH_CHAT = "FROM chats c JOIN messages m ON m.chat_id = c.id"


def waiting(db: sqlite3.Connection) -> list[Identity]:
    """The trashed chats, then the deleted messages."""
    found = db.execute("SELECT id, source_id FROM chats WHERE trashed NOTNULL").fetchall()
    found += db.execute(
        f"SELECT c.id, c.source_id, m.id, m.source_id {_WITH_CHAT} WHERE deleted NOTNULL AND NOT erased"
    )
    return [Identity(*row) for row in found]


def erase_waiting(db: sqlite3.Connection, doomed: Iterable[Identity]) -> None:
    """Spares what has been taken out of the trash in the meantime."""
    for each in doomed:
        if each.message_id is None:
            found = db.execute("SELECT 1 FROM chats WHERE id = ? AND trashed NOTNULL", (each.chat_id,))
        else:
            found = db.execute("SELECT 1 FROM messages WHERE id = ? AND deleted NOTNULL", (each.message_id,))
        if found.fetchone():
            erase(db, each)


def erase(db: sqlite3.Connection, doomed: Identity) -> None:
    if doomed.message_id is None:
        for (chat_id,) in db.execute(f"SELECT id FROM chats c WHERE {_CHAT}", doomed[:2]).fetchall():
            _erase_chat(db, chat_id)
    else:
        query = f"SELECT c.id, m.id {_WITH_CHAT} WHERE {_CHAT} AND (m.id = ?3 OR m.source_id = ?4)"
        for chat_id, message_id in db.execute(query, doomed).fetchall():
            _erase_message(db, chat_id, message_id)


def _erase_chat(db: sqlite3.Connection, chat_id: str) -> None:
    for (message_id,) in db.execute(
        "SELECT id FROM messages WHERE chat_id = ? ORDER BY id", (chat_id,)
    ).fetchall():
        _erase_contents(db, message_id)
    chats.rename(db, chat_id, "")
    drafted = [row[0] for row in db.execute("SELECT hash FROM desk_blobs WHERE chat_id = ?", (chat_id,))]
    db.execute("DELETE FROM chats WHERE id = ?", (chat_id,))
    parts.drop_unused_blobs(db, drafted)


def _erase_message(db: sqlite3.Connection, chat_id: str, message_id: int) -> None:
    """Its row stays, so that importing the chat again does not bring it back."""
    branches.take_out(db, chat_id, message_id)
    quoted = chats.first_words(_text(db, message_id))
    db.execute(
        "UPDATE desks SET draft = put_by, files = put_by_files, put_by = '', put_by_files = '[]',"
        " editing = NULL WHERE chat_id = ? AND editing = ?",
        (chat_id, message_id),
    )
    _erase_contents(db, message_id)
    query = "UPDATE messages SET erased = 1, error = NULL, remedy = NULL, notes = '' WHERE id = ?"
    db.execute(query, (message_id,))
    if db.execute("SELECT 1 FROM chats WHERE id = ? AND title = ?", (chat_id, quoted)).fetchone():
        query = "SELECT min(id) FROM messages WHERE chat_id = ? AND deleted ISNULL"
        (first_id,) = db.execute(query, (chat_id,)).fetchone()
        chats.rename(db, chat_id, chats.first_words(_text(db, first_id)), named=False)


def _erase_contents(db: sqlite3.Connection, message_id: int) -> None:
    used = db.execute("SELECT blob_hash FROM parts WHERE message_id = ?", (message_id,)).fetchall()
    query = "DELETE FROM requests WHERE message_id = ? RETURNING system_hash, tools_hash"
    used += db.execute(query, (message_id,))
    parts.clear(db, message_id)
    parts.drop_unused_blobs(db, [digest for row in used for digest in row if digest])


def _text(db: sqlite3.Connection, message_id: int | None) -> str:
    query = "SELECT text FROM parts WHERE message_id = ? AND kind = 'text' ORDER BY place"
    return "\n\n".join(text for (text,) in db.execute(query, (message_id,)))
