"""The tree of messages, read along each chat's current branch."""

import sqlite3
import time
from collections.abc import Sequence

from chatdesk.model import Failure, Message, Outcome, Part, Remedy, Role, Target, Usage, estimate_lines
from chatdesk.store import parts

END = 2**62  # a depth past any chat's last message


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
        "SELECT id, role, depth, top, outcome, error, remedy,"
        " model, input_tokens, output_tokens, output_seconds"
        " FROM branches b JOIN messages ON id = b.message_id"
        " LEFT JOIN requests r ON r.message_id = id AND round = 0"
        " WHERE b.chat_id = ? AND depth >= ? AND depth < ? ORDER BY depth",
        (chat_id, start, stop),
    )
    return [
        Message(
            message_id,
            Role(role),
            tuple(contents.get(message_id, ())),
            outcome and Outcome(outcome),
            None if error is None else Failure(error, Remedy(remedy)),
            model or "",
            None if tokens_in is None else Usage(tokens_in, tokens_out),
            seconds or 0.0,
            depth,
            top,
        )
        for message_id, role, depth, top, outcome, error, remedy, model, tokens_in, tokens_out, seconds in rows
    ]


def add(
    db: sqlite3.Connection, chat_id: str, role: Role, content: Sequence[Part], depth: int = END
) -> Message:
    """Make a message the chat's leaf. At the `depth` of an existing one, it is another version of that."""
    depth = min(depth, count(db, chat_id))
    parent = page(db, chat_id, depth - 1, depth)[0] if depth else None
    top = parent.top + estimate_lines(parent.text) if parent else 0
    (message_id,) = db.execute(
        "INSERT INTO messages (chat_id, parent_id, role, created) VALUES (?, ?, ?, ?) RETURNING id",
        (chat_id, parent and parent.id, role, time.time()),
    ).fetchone()
    parts.replace(db, message_id, content)
    db.execute("DELETE FROM branches WHERE chat_id = ? AND depth >= ?", (chat_id, depth))
    db.execute("INSERT INTO branches VALUES (?, ?, ?, ?)", (chat_id, depth, message_id, top))
    return Message(message_id, role, tuple(content), depth=depth, top=top)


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
