"""A chat's messages, read along its current branch and added to its tree."""

import json
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from chatdesk.model import Failure, Message, Outcome, Part, Remedy, Role, Round, Target
from chatdesk.store import branches, parts, requests

END = 2**62  # a depth past any chat's last message

Contents = Mapping[int, Sequence[Part]]  # by message id
Load = Callable[[sqlite3.Connection, Sequence[int]], Contents]

_SIBLINGS = f"FROM messages s INDEXED BY messages_by_parent WHERE {branches.SIBLING}"


def page(
    db: sqlite3.Connection, chat_id: str, start: int = 0, stop: int = END, load: Load = parts.load
) -> list[Message]:
    on_branch = "b.chat_id = ? AND depth >= ? AND depth < ? GROUP BY depth ORDER BY depth"
    source = "branches b JOIN messages m ON m.id = b.message_id"
    return _select(db, "depth, top", source, on_branch, (chat_id, start, stop), load)


def alone(db: sqlite3.Connection, message_id: int, load: Load = parts.load) -> list[Message]:
    """A message of any branch, as the page of a chat that held nothing else."""
    where = "m.id = ? AND deleted ISNULL GROUP BY m.id"
    found = _select(db, "0, 0", "messages m", where, (message_id,), load)
    return [replace(message, version=1, versions=1) for message in found]


def for_request(db: sqlite3.Connection, message_ids: Sequence[int]) -> list[Message]:
    """With only what a request needs, this is far quicker than a page."""
    contents, rounds = parts.load(db, message_ids), parts.load_rounds(db, message_ids)
    query = f"SELECT id, role FROM messages WHERE id {parts.AMONG} ORDER BY id"
    return [
        Message(key, Role(role), tuple(contents.get(key, ())), rounds=tuple(rounds.get(key, ())))
        for key, role in db.execute(query, (json.dumps(message_ids),))
    ]


def versions(db: sqlite3.Connection, message_id: int) -> list[int]:
    query = f"SELECT s.id FROM messages m JOIN messages s ON {branches.SIBLING} WHERE m.id = ? ORDER BY s.id"
    return [row[0] for row in db.execute(query, (message_id,))]


def last_author(db: sqlite3.Connection, chat_id: str) -> Target | None:
    """The model that a chat's last message came from, if that is a complete reply that was asked for here."""
    row = db.execute(
        "SELECT outcome, provider, base_url, model, protocol FROM branches b"
        " JOIN messages ON id = b.message_id LEFT JOIN requests USING (message_id)"
        " WHERE b.chat_id = ? ORDER BY depth DESC LIMIT 1",
        (chat_id,),
    ).fetchone()
    return Target(*row[1:]) if row and row[0] == Outcome.COMPLETE and row[1] else None


def add(
    db: sqlite3.Connection, chat_id: str, role: Role, content: Sequence[Part], depth: int = END
) -> Message:
    """Make a message the chat's leaf. At the `depth` of an existing one, it is another version of that,
    with its pin and its context line.
    """
    depth = min(depth, branches.count(db, chat_id))
    (message_id,) = db.execute(
        "INSERT INTO messages (chat_id, parent_id, role, created, pinned, ends_context)"
        " SELECT ?1, (SELECT message_id FROM branches WHERE chat_id = ?1 AND depth = ?2), ?3, ?4,"
        "  coalesce(max(pinned), 0), coalesce(max(ends_context), 0)"
        " FROM branches b JOIN messages ON id = message_id WHERE b.chat_id = ?1 AND depth = ?2 + 1"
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
    requests.put(db, reply.id, requests.Record(0, target))
    return page(db, chat_id, reply.depth)[0]


def extend_reply(
    db: sqlite3.Connection,
    message_id: int,
    gains: Sequence[tuple[int, Part]],
    rounds: Sequence[Round],
    records: Sequence[requests.Record],
) -> None:
    parts.extend(db, message_id, gains)
    parts.mark_rounds(db, message_id, rounds)
    for record in records:
        requests.put(db, message_id, record)


def finish_reply(db: sqlite3.Connection, reply: Message, records: Sequence[requests.Record] = ()) -> None:
    if parts.is_gone(db, reply.id):
        return
    parts.clear(db, reply.id)
    parts.insert(db, reply.id, reply.parts)
    parts.mark_rounds(db, reply.id, reply.rounds)
    failure = reply.failure
    db.execute(
        "UPDATE messages SET outcome = ?, error = ?, remedy = ?, notes = ? WHERE id = ?",
        (reply.outcome, failure and failure.message, failure and failure.remedy, reply.notes, reply.id),
    )
    for record in records:
        requests.put(db, reply.id, record)


def set_pinned(db: sqlite3.Connection, message_id: int, is_pinned: bool) -> None:
    db.execute("UPDATE messages SET pinned = ? WHERE id = ?", (is_pinned, message_id))


def set_ends_context(db: sqlite3.Connection, message_id: int, ends: bool) -> None:
    db.execute("UPDATE messages SET ends_context = ? WHERE id = ?", (ends, message_id))


def fork(db: sqlite3.Connection, chat_id: str, depth: int, new_id: str) -> None:
    """Copy a chat's options and its branch, down to the message at a depth, into an empty chat."""

    def copy(table: str, columns: str, new: object, old: object) -> None:
        source = f"SELECT {columns} FROM {table} WHERE id = ?2"
        db.execute(f"UPDATE {table} SET ({columns}) = ({source}) WHERE id = ?1", (new, old))

    copy("chats", "settings, target, tools, preset", new_id, chat_id)
    for message in page(db, chat_id, 0, depth + 1):
        copy_id = add(db, new_id, message.role, message.parts).id
        copy("messages", "created, outcome, error, remedy, pinned, ends_context, notes", copy_id, message.id)
        parts.mark_rounds(db, copy_id, parts.load_rounds(db, [message.id]).get(message.id, ()))
        for record in requests.of(db, message.id):
            requests.put(db, copy_id, record)


def _select(
    db: sqlite3.Connection, place: str, source: str, where: str, values: Sequence[Any], load: Load
) -> list[Message]:
    rows = db.execute(
        f"SELECT m.id, role, {place}, (SELECT count(*) {_SIBLINGS} AND s.id <= m.id),"
        f" (SELECT count(*) {_SIBLINGS}), pinned, ends_context, notes, outcome, error, remedy, max(model),"
        " sum(input_tokens), sum(output_tokens), sum(cached_tokens), total(output_seconds)"
        f" FROM {source} LEFT JOIN requests r ON r.message_id = m.id WHERE {where}",
        values,
    ).fetchall()
    contents = load(db, [row[0] for row in rows])
    return [_from_row(row, contents.get(row[0], ())) for row in rows]


def _from_row(row: tuple[Any, ...], content: Sequence[Part]) -> Message:
    message_id, role, depth, top, version, versions, pinned, ends_context, notes = row[:9]
    outcome, error, remedy, model, *tokens, seconds = row[9:]
    return Message(
        message_id,
        Role(role),
        tuple(content),
        outcome=outcome and Outcome(outcome),
        failure=None if error is None else Failure(error, Remedy(remedy)),
        model=model or "",
        usage=requests.usage_of(*tokens),
        seconds=seconds,
        depth=depth,
        top=top,
        version=version,
        versions=versions,
        pinned=bool(pinned),
        ends_context=bool(ends_context),
        notes=notes,
    )
