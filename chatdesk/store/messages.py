"""The tree of messages, read along each chat's current branch."""

import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from chatdesk.model import Failure, Message, Outcome, Part, Remedy, Role, Target, Usage, estimate_lines
from chatdesk.store import parts

END = 2**62  # a depth past any chat's last message

_SIBLING = "s.parent_id IS m.parent_id AND s.chat_id = m.chat_id"
_SIBLINGS = f"FROM messages s INDEXED BY messages_by_parent WHERE {_SIBLING}"


def count(db: sqlite3.Connection, chat_id: str) -> int:
    query = "SELECT coalesce(max(depth) + 1, 0) FROM branches WHERE chat_id = ?"
    return int(db.execute(query, (chat_id,)).fetchone()[0])


def depth_at(db: sqlite3.Connection, chat_id: str, line: float) -> int:
    """Which message holds an estimated line of the chat."""
    query = "SELECT depth FROM branches WHERE chat_id = ? AND top <= ? ORDER BY top DESC LIMIT 1"
    row = db.execute(query, (chat_id, line)).fetchone()
    return int(row[0]) if row else 0


def page(db: sqlite3.Connection, chat_id: str, start: int = 0, stop: int = END) -> list[Message]:
    contents = parts.load(db, chat_id, start, stop)
    rows = db.execute(
        f"SELECT m.id, role, depth, top, (SELECT count(*) {_SIBLINGS} AND s.id <= m.id),"
        f" (SELECT count(*) {_SIBLINGS}), outcome, error, remedy,"
        " model, input_tokens, output_tokens, output_seconds"
        " FROM branches b JOIN messages m ON m.id = b.message_id"
        " LEFT JOIN requests r ON r.message_id = m.id AND round = 0"
        " WHERE b.chat_id = ? AND depth >= ? AND depth < ? ORDER BY depth",
        (chat_id, start, stop),
    )
    return [_from_row(row, contents.get(row[0], ())) for row in rows]


def texts(db: sqlite3.Connection, chat_id: str, stop: int) -> list[Message]:
    """The messages above a depth, with only what a request needs, which is far quicker in a long chat."""
    contents = parts.load(db, chat_id, 0, stop)
    query = "SELECT id, role FROM branches b JOIN messages ON id = message_id"
    rows = db.execute(f"{query} WHERE b.chat_id = ? AND depth < ? ORDER BY depth", (chat_id, stop))
    return [Message(key, Role(role), tuple(contents.get(key, ()))) for key, role in rows]


def add(
    db: sqlite3.Connection, chat_id: str, role: Role, content: Sequence[Part], depth: int = END
) -> Message:
    """Make a message the chat's leaf. At the `depth` of an existing one, it is another version of that."""
    depth = min(depth, count(db, chat_id))
    (message_id,) = db.execute(
        "INSERT INTO messages (chat_id, parent_id, role, created)"
        " VALUES (?1, (SELECT message_id FROM branches WHERE chat_id = ?1 AND depth = ?2), ?3, ?4)"
        " RETURNING id",
        (chat_id, depth - 1, role, time.time()),
    ).fetchone()
    parts.replace(db, message_id, content)
    _make_leaf(db, chat_id, depth, message_id)
    return Message(message_id, role, tuple(content), depth=depth)


def choose_version(db: sqlite3.Connection, chat_id: str, depth: int, version: int) -> None:
    """Follow another version of the message at a depth, and below it the newest of each message."""
    found = db.execute(
        f"SELECT s.id FROM branches b JOIN messages m ON m.id = b.message_id JOIN messages s ON {_SIBLING}"
        " WHERE b.chat_id = ? AND depth = ? ORDER BY s.id LIMIT 1 OFFSET ?",
        (chat_id, depth, version - 1),
    ).fetchone()
    while found:
        _make_leaf(db, chat_id, depth, found[0])
        found = db.execute("SELECT id FROM messages WHERE parent_id = ? ORDER BY id DESC", found).fetchone()
        depth += 1


def begin_reply(db: sqlite3.Connection, chat_id: str, target: Target, depth: int = END) -> Message:
    """Until it is finished a reply counts as interrupted, so a crash leaves nothing to repair."""
    reply = add(db, chat_id, Role.ASSISTANT, (), depth)
    db.execute("UPDATE messages SET outcome = ? WHERE id = ?", (Outcome.INTERRUPTED, reply.id))
    db.execute(
        "INSERT INTO requests (message_id, provider, base_url, model, first_id)"
        " SELECT ?, ?, ?, ?, message_id FROM branches WHERE chat_id = ? AND depth = 0",
        (reply.id, target.provider, target.base_url, target.model, chat_id),
    )
    return page(db, chat_id, reply.depth)[0]


def finish_reply(db: sqlite3.Connection, reply: Message, waited_seconds: float | None) -> None:
    parts.replace(db, reply.id, reply.parts)
    failure, usage = reply.failure, reply.usage
    db.execute(
        "UPDATE messages SET outcome = ?, error = ?, remedy = ? WHERE id = ?",
        (reply.outcome, failure and failure.message, failure and failure.remedy, reply.id),
    )
    db.execute(
        "UPDATE requests SET input_tokens = ?, output_tokens = ?, waited_seconds = ?, output_seconds = ?"
        " WHERE message_id = ?",
        (usage and usage.input, usage and usage.output, waited_seconds, reply.seconds, reply.id),
    )


def _make_leaf(db: sqlite3.Connection, chat_id: str, depth: int, message_id: int) -> None:
    top = sum(parent.top + estimate_lines(parent.text) for parent in page(db, chat_id, depth - 1, depth))
    db.execute("DELETE FROM branches WHERE chat_id = ? AND depth >= ?", (chat_id, depth))
    db.execute("INSERT INTO branches VALUES (?, ?, ?, ?)", (chat_id, depth, message_id, top))


def _from_row(row: tuple[Any, ...], content: Sequence[Part]) -> Message:
    message_id, role, depth, top, version, versions, outcome, error, remedy, model, *tokens, seconds = row
    return Message(
        message_id,
        Role(role),
        tuple(content),
        outcome=outcome and Outcome(outcome),
        failure=None if error is None else Failure(error, Remedy(remedy)),
        model=model or "",
        usage=None if None in tokens else Usage(*tokens),
        seconds=seconds or 0.0,
        depth=depth,
        top=top,
        version=version,
        versions=versions,
    )
