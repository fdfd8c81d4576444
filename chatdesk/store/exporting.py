"""Reads chats out for an export."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from chatdesk.model import Message, UserError
from chatdesk.phrases import tr
from chatdesk.store import branches, chats, messages, options, parts, requests
from chatdesk.store.portable import own_key

Row = dict[str, Any]

_PAGE = 200
_HAS_CONTENT = "(updated NOTNULL OR id IN (SELECT chat_id FROM desks WHERE draft != '' OR files != '[]'))"


def chosen(db: sqlite3.Connection, chat_ids: Sequence[str] | None, *, everything: bool) -> list[str]:
    """Oldest first, unless they are named. Only `everything` has the trash and mere drafts."""
    query = f"SELECT id FROM chats WHERE {_HAS_CONTENT if everything else chats.LISTED}"
    if chat_ids is None:
        return [chat_id for (chat_id,) in db.execute(f"{query} ORDER BY created, number")]
    for chat_id in chat_ids:
        if not db.execute(f"{query} AND id = ?", (chat_id,)).fetchone():
            raise UserError(tr("There is no chat with the id {}.").format(chat_id))
    return list(dict.fromkeys(chat_ids))


def branch(db: sqlite3.Connection, chat_id: str) -> Iterator[Message]:
    for start in range(0, branches.count(db, chat_id), _PAGE):
        yield from messages.page(db, chat_id, start, start + _PAGE)


def chat(db: sqlite3.Connection, chat_id: str) -> Row:
    (row,) = _rows(
        db,
        "SELECT c.id, source_id, title, named, created, updated, pinned, unread, trashed, f.name AS folder"
        " FROM chats c LEFT JOIN folders f ON f.id = folder_id WHERE c.id = ?",
        chat_id,
    )
    leaf = key_of(db, branches.leaf(db, chat_id))
    chosen = asdict(options.get(db, chat_id))
    return row | {"leaf": leaf, "settings": chosen["settings"], "target": chosen["target"]}


def tree(db: sqlite3.Connection, chat_id: str) -> Iterator[Row]:
    """Every message of a chat, deleted ones too, parents first, with keys in place of ids."""
    columns = "role, created, outcome, error, remedy, deleted, erased, pinned, ends_context, notes"
    query = f"SELECT id, parent_id, {columns} FROM messages WHERE chat_id = ? ORDER BY id"
    for row in _rows(db, query, chat_id):
        message_id = row.pop("id")
        place = {"key": key_of(db, message_id), "parent": key_of(db, row.pop("parent_id"))}
        yield place | row | {"parts": _parts(db, message_id), "requests": _requests(db, message_id)}


def key_of(db: sqlite3.Connection, message_id: int | None) -> str | None:
    row = db.execute("SELECT source_id, id, created FROM messages WHERE id = ?", (message_id,)).fetchone()
    return (row[0] or own_key(*row[1:])) if row else None


def blob_hashes(db: sqlite3.Connection, chat_id: str) -> list[str]:
    owned = "JOIN messages m ON m.id = message_id WHERE chat_id = ?1"
    query = (
        f"SELECT blob_hash FROM parts {owned} UNION SELECT system_hash FROM requests {owned}"
        f" UNION SELECT tools_hash FROM requests {owned} UNION SELECT hash FROM desk_blobs WHERE chat_id = ?1"
    )
    return [digest for (digest,) in db.execute(query, (chat_id,)) if digest]


def blob_pieces(db: sqlite3.Connection, digest: str, size: int) -> Iterator[bytes]:
    with parts.open_blob(db, digest) as blob:
        for _ in range(0, max(1, len(blob)), size):
            yield blob.read(size)


def _parts(db: sqlite3.Connection, message_id: int) -> list[Row]:
    rows = _rows(db, "SELECT kind, maker, opaque FROM parts WHERE message_id = ? ORDER BY place", message_id)
    loaded = parts.load(db, [message_id]).get(message_id, ())
    return [row | asdict(part) for row, part in zip(rows, loaded, strict=True)]


def _requests(db: sqlite3.Connection, message_id: int) -> list[Row]:
    columns = f"{', '.join(requests.COLUMNS)}, system_hash AS system, tools_hash AS tools, first_id AS first"
    rows = _rows(db, f"SELECT {columns} FROM requests WHERE message_id = ? ORDER BY round", message_id)
    return [row | {"first": key_of(db, row["first"])} for row in rows]


def _rows(db: sqlite3.Connection, query: str, *values: Any) -> Iterator[Row]:
    cursor = db.execute(query, values)
    cursor.row_factory = sqlite3.Row
    return map(dict, cursor)
