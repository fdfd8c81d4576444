"""A message's parts as rows, written whole or appended to while they grow."""

import json
import sqlite3
import time
from collections.abc import Iterable, Sequence
from typing import assert_never

from chatdesk.model import Part, Reasoning, Text, ToolCall

_LEFTOVER_SECONDS = 24 * 3600


def load(db: sqlite3.Connection, chat_id: str, start: int, stop: int) -> dict[int, list[Part]]:
    """The parts of a stretch of a chat's branch, by message id."""
    stretch = "JOIN branches USING (message_id) WHERE chat_id = ? AND depth >= ? AND depth < ?"
    bounds = (chat_id, start, stop)
    tails: dict[tuple[int, int], list[str]] = {}
    query = f"SELECT message_id, place, text FROM chunks {stretch} ORDER BY id"
    for message_id, place, text in db.execute(query, bounds):
        tails.setdefault((message_id, place), []).append(text)
    found: dict[int, list[Part]] = {}
    query = f"SELECT message_id, place, kind, details, text FROM parts {stretch} ORDER BY depth, place"
    for message_id, place, kind, details, text in db.execute(query, bounds):
        whole = text + "".join(tails.get((message_id, place), ()))
        found.setdefault(message_id, []).append(_from_row(kind, details, whole))
    return found


def replace(db: sqlite3.Connection, message_id: int, parts: Sequence[Part]) -> None:
    db.execute("DELETE FROM parts WHERE message_id = ?", (message_id,))
    rows = [(message_id, place, *_to_row(part)) for place, part in enumerate(parts)]
    db.executemany("INSERT INTO parts (message_id, place, kind, details, text) VALUES (?, ?, ?, ?, ?)", rows)


def extend(db: sqlite3.Connection, message_id: int, additions: Iterable[tuple[int, Part]]) -> None:
    """Append to the parts at the given places, at a cost that does not depend on what they hold."""
    for place, part in additions:
        kind, details, text = _to_row(part)
        db.execute(
            "INSERT INTO parts (message_id, place, kind, details, text) VALUES (?, ?, ?, ?, '')"
            " ON CONFLICT DO UPDATE SET details = excluded.details",
            (message_id, place, kind, details),
        )
        db.execute("INSERT INTO chunks (message_id, place, text) VALUES (?, ?, ?)", (message_id, place, text))


def fold_leftovers(db: sqlite3.Connection) -> None:
    """Join the chunks that a crash left. Recent ones may be another process's live reply."""
    query = "SELECT DISTINCT message_id, place FROM chunks CROSS JOIN messages m ON m.id = message_id"
    old = db.execute(f"{query} WHERE created < ?", (time.time() - _LEFTOVER_SECONDS,)).fetchall()
    where = "WHERE message_id = ? AND place = ?"
    for key in old:
        tail = "".join(text for (text,) in db.execute(f"SELECT text FROM chunks {where} ORDER BY id", key))
        db.execute(f"UPDATE parts SET text = text || ? {where}", (tail, *key))
        db.execute(f"DELETE FROM chunks {where}", key)


def _to_row(part: Part) -> tuple[str, str | None, str]:
    match part:
        case Text(text):
            return "text", None, text
        case Reasoning(text, seconds):
            return "reasoning", json.dumps({"seconds": seconds}), text
        case ToolCall(call_id, name, arguments):
            return "tool_call", json.dumps({"id": call_id, "name": name}), arguments
        case _:
            assert_never(part)


def _from_row(kind: str, details: str, text: str) -> Part:
    if kind == "text":
        return Text(text)
    if kind == "reasoning":
        return Reasoning(text, **json.loads(details))
    return ToolCall(arguments=text, **json.loads(details))
