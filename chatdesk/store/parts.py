"""A message's parts as rows, written whole or appended to while they grow."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import assert_never

from chatdesk.model import Attachment, CallState, Part, Reasoning, Round, Text, ToolCall, ToolResult
from chatdesk.store import index, long_text

_COLUMNS = "message_id, place, kind, details, blob_hash"
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?\Z)', re.DOTALL)
AMONG = "IN (SELECT value FROM json_each(?))"


def load(
    db: sqlite3.Connection, message_ids: Sequence[int], *, gently: bool = False
) -> dict[int, list[Part]]:
    """`gently` is slower, but lets other threads run while it reads a huge text."""
    ids = (json.dumps(message_ids),)
    tails: dict[tuple[int, int], list[str]] = {}
    query = f"SELECT message_id, place, text FROM chunks WHERE message_id {AMONG} ORDER BY id"
    for message_id, place, text in db.execute(query, ids):
        tails.setdefault((message_id, place), []).append(text)
    found: dict[int, list[Part]] = {}
    columns = f"{_COLUMNS}, {'rowid' if gently else 'text'}"
    query = f"SELECT {columns} FROM parts WHERE message_id {AMONG} ORDER BY message_id, place"
    for message_id, place, kind, details, blob_hash, text_or_row in db.execute(query, ids):
        text = long_text.read(db, "parts", text_or_row) if gently else text_or_row
        whole = text + "".join(tails.get((message_id, place), ()))
        found.setdefault(message_id, []).append(_from_row(kind, details, blob_hash, whole))
    return found


def huge(db: sqlite3.Connection, message_ids: Sequence[int]) -> set[int]:
    """Those that hold a text of megabytes."""
    query = f"SELECT message_id FROM parts WHERE message_id {AMONG} AND {long_text.SIZE} > ?"
    return {message_id for (message_id,) in db.execute(query, (json.dumps(message_ids), long_text.LONG))}


def load_rounds(db: sqlite3.Connection, message_ids: Sequence[int]) -> dict[int, list[Round]]:
    found: dict[int, list[Round]] = {}
    query = (
        "SELECT message_id, place, maker, opaque FROM parts"
        f" WHERE message_id {AMONG} AND maker NOTNULL ORDER BY message_id, place"
    )
    for message_id, place, maker, opaque in db.execute(query, (json.dumps(message_ids),)):
        found.setdefault(message_id, []).append(Round(place, maker, opaque or ""))
    return found


def mark_rounds(db: sqlite3.Connection, message_id: int, rounds: Iterable[Round]) -> None:
    db.executemany(
        "UPDATE parts SET maker = ?1, opaque = ?2"
        " WHERE message_id = ?3 AND place = ?4 AND (maker, opaque) IS NOT (?1, ?2)",
        ((each.maker, each.replay or None, message_id, each.place) for each in rounds),
    )


def insert(db: sqlite3.Connection, message_id: int, parts: Sequence[Part]) -> None:
    """For a message that has none yet."""
    query, searched = f"INSERT INTO parts (words, {_COLUMNS}, text) VALUES (?, ?, ?, ?, ?, ?, {{}})", []
    for place, part in enumerate(parts):
        (*fields, text), words = _to_row(part), _words(part)
        long_text.write(db, query, (words, message_id, place, *fields), long_text.slices(text))
        searched.append(text + words)
    index.add(db, index.MESSAGES, message_id, "\n".join(searched))


def clear(db: sqlite3.Connection, message_id: int) -> None:
    index.remove(db, index.MESSAGES, message_id, indexed_text(db, message_id))
    db.execute("DELETE FROM parts WHERE message_id = ?", (message_id,))


def indexed_text(db: sqlite3.Connection, message_id: int) -> str:
    rows = db.execute("SELECT text || words FROM parts WHERE message_id = ? ORDER BY place", (message_id,))
    return "\n".join(text for (text,) in rows)


def extend(db: sqlite3.Connection, message_id: int, additions: Iterable[tuple[int, Part]]) -> None:
    """Append to the parts at the given places, at a cost that does not depend on what they hold."""
    if is_gone(db, message_id):
        return
    for place, part in additions:
        *fields, text = _to_row(part)
        db.execute(
            f"INSERT INTO parts ({_COLUMNS}, text) VALUES (?, ?, ?, ?, ?, '')"
            " ON CONFLICT DO UPDATE SET details = excluded.details",
            (message_id, place, *fields),
        )
        chunks = ((message_id, place, each) for each in long_text.slices(text))
        db.executemany("INSERT INTO chunks (message_id, place, text) VALUES (?, ?, ?)", chunks)


def is_gone(db: sqlite3.Connection, message_id: int) -> bool:
    """Emptying the trash or restoring a backup can take a reply away while it streams."""
    return not db.execute("SELECT 1 FROM messages WHERE id = ? AND NOT erased", (message_id,)).fetchone()


def fold_leftovers(db: sqlite3.Connection) -> None:
    """Join and index the chunks that a crash left. Another process's live reply reads the same after."""
    for (message_id,) in db.execute("SELECT DISTINCT message_id FROM chunks").fetchall():
        index.remove(db, index.MESSAGES, message_id, indexed_text(db, message_id))
        query = "DELETE FROM chunks WHERE message_id = ? RETURNING place, id, text"
        for place, chunks in groupby(sorted(db.execute(query, (message_id,))), itemgetter(0)):
            query = "UPDATE parts SET text = text || ? WHERE message_id = ? AND place = ?"
            db.execute(query, ("".join(chunk[-1] for chunk in chunks), message_id, place))
        index.add(db, index.MESSAGES, message_id, indexed_text(db, message_id))


def put_blob(db: sqlite3.Connection, data: bytes) -> str:
    digest = hashlib.sha256(data).hexdigest()
    query = "INSERT OR IGNORE INTO blobs VALUES (?, zeroblob(?)) RETURNING rowid"
    for (row,) in db.execute(query, (digest, len(data))).fetchall():
        with db.blobopen("blobs", "data", row) as stored:
            stored.write(data)
    return digest


def open_blob(db: sqlite3.Connection, digest: str) -> sqlite3.Blob:
    """Unlike a query's values, an open blob is copied without the interpreter lock."""
    (row,) = db.execute("SELECT rowid FROM blobs WHERE hash = ?", (digest,)).fetchone()
    return db.blobopen("blobs", "data", row, readonly=True)


def blob(db: sqlite3.Connection, digest: str) -> bytes:
    with open_blob(db, digest) as stored:
        return stored.read()


def drop_unused_blobs(db: sqlite3.Connection, digests: Iterable[str] | None = None) -> None:
    """Of these, or of all: a file that is taken off a draft leaves its blob behind."""
    unused = (
        "DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM parts WHERE blob_hash = hash)"
        " AND NOT EXISTS (SELECT 1 FROM requests WHERE system_hash = hash)"
        " AND NOT EXISTS (SELECT 1 FROM requests WHERE tools_hash = hash)"
        " AND hash NOT IN (SELECT hash FROM desk_blobs)"
    )
    if digests is None:
        db.execute(unused)
    else:
        db.executemany(f"{unused} AND hash = ?", ((digest,) for digest in digests))


def _from_row(kind: str, details: str, blob_hash: str | None, text: str) -> Part:
    match kind:
        case "text":
            return Text(text)
        case "reasoning":
            return Reasoning(text, **json.loads(details))
        case "tool_call":
            return ToolCall(arguments=text, **json.loads(details))
        case "tool_result":
            fields = json.loads(details)
            return ToolResult(text=text, **fields | {"state": CallState(fields.get("state", "done"))})
    return Attachment(text, hash=blob_hash, **json.loads(details))


def _words(part: Part) -> str:
    """What is searched beside a part's text: a tool's name, and its arguments with their escapes undone."""
    if not isinstance(part, ToolCall):
        return ""
    words = [part.name]
    with suppress(ValueError):
        words += (json.loads(string) for string in _JSON_STRING.findall(part.arguments) if "\\" in string)
    return "".join(f"\n{each}" for each in words).encode(errors="replace").decode()


def _to_row(part: Part) -> tuple[str, str | None, str | None, str]:
    match part:
        case Text(text):
            return "text", None, None, text
        case Reasoning(text, seconds):
            return "reasoning", json.dumps({"seconds": seconds}), None, text
        case ToolCall(call_id, name, arguments):
            return "tool_call", json.dumps({"id": call_id, "name": name}), None, arguments
        case ToolResult(call_id, text, state, seconds):
            fields = {"call_id": call_id, "state": state, "seconds": seconds}
            return "tool_result", json.dumps(fields), None, text
        case Attachment(name, media_type, digest, pages, tokens, call_id):
            fields = {"media_type": media_type, "pages": pages, "tokens": tokens, "call_id": call_id}
            return "attachment", json.dumps(fields), digest, name
        case _:
            assert_never(part)
