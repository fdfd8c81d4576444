"""A chat's messages, read along its current branch and added to its tree."""

import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from chatdesk.model import Failure, Message, Outcome, Part, Remedy, Role, Target, Usage
from chatdesk.store import branches, parts

END = 2**62  # a depth past any chat's last message

_SIBLINGS = f"FROM messages s INDEXED BY messages_by_parent WHERE {branches.SIBLING}"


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


def last_author(db: sqlite3.Connection, chat_id: str) -> Target | None:
    """The model that a chat's last message came from, if that is a complete reply that was asked for here."""
    row = db.execute(
        "SELECT outcome, provider, base_url, model FROM branches b JOIN messages ON id = b.message_id"
        " LEFT JOIN requests USING (message_id) WHERE b.chat_id = ? ORDER BY depth DESC LIMIT 1",
        (chat_id,),
    ).fetchone()
    return Target(*row[1:]) if row and row[0] == Outcome.COMPLETE and row[1] else None


def add(
    db: sqlite3.Connection, chat_id: str, role: Role, content: Sequence[Part], depth: int = END
) -> Message:
    """Make a message the chat's leaf. At the `depth` of an existing one, it is another version of that."""
    depth = min(depth, branches.count(db, chat_id))
    (message_id,) = db.execute(
        "INSERT INTO messages (chat_id, parent_id, role, created)"
        " VALUES (?1, (SELECT message_id FROM branches WHERE chat_id = ?1 AND depth = ?2), ?3, ?4)"
        " RETURNING id",
        (chat_id, depth - 1, role, time.time()),
    ).fetchone()
    parts.insert(db, message_id, content)
    branches.lay(db, chat_id, depth, [message_id])
    return Message(message_id, role, tuple(content), depth=depth)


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
    if parts.is_gone(db, reply.id):
        return
    parts.clear(db, reply.id)
    parts.insert(db, reply.id, reply.parts)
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


def fork(db: sqlite3.Connection, chat_id: str, depth: int, new_id: str) -> None:
    """Copy a chat's branch, down to the message at a depth, into an empty chat."""
    first_id = None
    for message in page(db, chat_id, 0, depth + 1):
        ids = (add(db, new_id, message.role, message.parts).id, message.id)
        first_id = first_id or ids[0]
        copied = "created, outcome, error, remedy"
        db.execute(
            f"UPDATE messages SET ({copied}) = (SELECT {copied} FROM messages WHERE id = ?2) WHERE id = ?1",
            ids,
        )
        db.execute(
            "UPDATE parts SET (maker, opaque) ="
            " (SELECT maker, opaque FROM parts p WHERE p.message_id = ?2 AND p.place = parts.place)"
            " WHERE message_id = ?1",
            ids,
        )
        copied = (
            "round, provider, base_url, model, settings, system_hash, tools_hash,"
            " input_tokens, output_tokens, waited_seconds, output_seconds"
        )
        db.execute(
            f"INSERT INTO requests (message_id, first_id, {copied})"
            f" SELECT ?1, ?3, {copied} FROM requests WHERE message_id = ?2",
            (*ids, first_id),
        )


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
