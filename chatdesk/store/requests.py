"""What was asked to get a reply: enough to make each of its requests again, and none of the history."""

import sqlite3
from dataclasses import astuple, dataclass

from chatdesk.model import Target, Usage
from chatdesk.store import branches, parts

COLUMNS = (
    *("round", "provider", "base_url", "model", "protocol", "settings"),
    *("input_tokens", "output_tokens", "cached_tokens", "waited_seconds", "output_seconds"),
)

_LOOK_BACK = 50  # messages


@dataclass(frozen=True, slots=True)
class Record:
    round: int
    target: Target
    recipe: str = "{}"  # JSON: see chat/recipe.py
    usage: Usage | None = None
    waited_seconds: float | None = None  # until the first output
    output_seconds: float | None = None  # from the first output to the last
    system: str = ""
    tools: str = ""  # JSON
    first: int = 0  # the depth from which every message was included


def put(db: sqlite3.Connection, message_id: int, record: Record) -> None:
    if parts.is_gone(db, message_id):
        return
    db.execute(
        "INSERT OR REPLACE INTO requests"
        f" (message_id, {', '.join(COLUMNS)}, system_hash, tools_hash, first_id)"
        f" VALUES (?1, {'?, ' * len(COLUMNS)}?, ?, (SELECT b.message_id FROM branches b"
        " JOIN messages m ON m.id = ?1 AND b.chat_id = m.chat_id AND depth = ?))",
        (
            *(message_id, record.round, *astuple(record.target), record.recipe),
            *(astuple(record.usage) if record.usage else (None,) * 3),
            *(record.waited_seconds, record.output_seconds),
            *(parts.put_blob(db, text.encode()) if text else None for text in (record.system, record.tools)),
            record.first,
        ),
    )


def of(db: sqlite3.Connection, message_id: int, from_round: int = 0) -> list[Record]:
    query = (
        f"SELECT {', '.join(COLUMNS)}, system_hash, tools_hash, first_id"
        " FROM requests WHERE message_id = ? AND round >= ? ORDER BY round"
    )
    records = []
    for row in db.execute(query, (message_id, from_round)):
        number, *target, recipe, inputs, outputs, cached, waited, seconds, system, tools, first_id = row
        system, tools = (
            parts.blob(db, key).decode(errors="replace") if key else "" for key in (system, tools)
        )
        usage, first = usage_of(inputs, outputs, cached), _depth_from(db, message_id, first_id)
        records.append(Record(number, Target(*target), recipe, usage, waited, seconds, system, tools, first))
    return records


def last(db: sqlite3.Connection, chat_id: str, stop: int) -> tuple[int, Record] | None:
    """The latest request that was made here for a message above a depth, and that message's depth."""
    row = db.execute(
        "SELECT depth, message_id, round FROM branches JOIN requests USING (message_id)"
        " WHERE chat_id = ?1 AND depth < ?2 AND depth >= ?2 - ?3 AND settings != '{}'"
        " ORDER BY depth DESC, round DESC LIMIT 1",
        (chat_id, stop, _LOOK_BACK),
    ).fetchone()
    return (row[0], of(db, *row[1:])[0]) if row else None


def usage_of(inputs: int | None, outputs: int | None, cached: int | None) -> Usage | None:
    return None if inputs is None or outputs is None else Usage(inputs, outputs, cached or 0)


def _depth_from(db: sqlite3.Connection, message_id: int, first_id: int | None) -> int:
    """If the first message has been deleted, that of the next: ids grow down a branch."""
    if (depth := branches.depth_of(db, first_id or 0)) is not None:
        return depth
    query = (
        "SELECT coalesce(min(depth), 0) FROM branches"
        " WHERE chat_id = (SELECT chat_id FROM messages WHERE id = ?) AND message_id >= ?"
    )
    return int(db.execute(query, (message_id, first_id or 0)).fetchone()[0])
