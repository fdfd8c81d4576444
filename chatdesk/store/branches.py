"""Which way through its tree each chat is read, and the changes to the tree that move it."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chatdesk.model import estimate_lines

SIBLING = "s.parent_id IS m.parent_id AND s.chat_id = m.chat_id AND s.deleted ISNULL"


class Deletion(NamedTuple):
    """What it takes to bring a message back."""

    chat_id: str
    message_id: int
    children: list[int]
    leaf_id: int


def count(db: sqlite3.Connection, chat_id: str) -> int:
    query = "SELECT coalesce(max(depth) + 1, 0) FROM branches WHERE chat_id = ?"
    return int(db.execute(query, (chat_id,)).fetchone()[0])


def leaf(db: sqlite3.Connection, chat_id: str) -> int | None:
    query = "SELECT message_id FROM branches WHERE chat_id = ? ORDER BY depth DESC LIMIT 1"
    row = db.execute(query, (chat_id,)).fetchone()
    return int(row[0]) if row else None


def depth_at(db: sqlite3.Connection, chat_id: str, line: float) -> int:
    """Which message holds an estimated line of the chat."""
    query = "SELECT depth FROM branches WHERE chat_id = ? AND top <= ? ORDER BY top DESC LIMIT 1"
    row = db.execute(query, (chat_id, line)).fetchone()
    return int(row[0]) if row else 0


def depth_of(db: sqlite3.Connection, message_id: int) -> int | None:
    """None if the message is not on its chat's current branch."""
    row = db.execute("SELECT depth FROM branches WHERE message_id = ?", (message_id,)).fetchone()
    return int(row[0]) if row else None


def lay(db: sqlite3.Connection, chat_id: str, depth: int, message_ids: Iterable[int]) -> None:
    """Replace the branch from a depth on."""
    db.execute("DELETE FROM branches WHERE chat_id = ? AND depth >= ?", (chat_id, depth))
    query = "SELECT message_id, top FROM branches WHERE chat_id = ? AND depth = ?"
    above, top = db.execute(query, (chat_id, depth - 1)).fetchone() or (None, 0)
    for place, message_id in enumerate(message_ids, depth):
        texts = db.execute("SELECT text FROM parts WHERE message_id = ? AND kind = 'text'", (above,))
        top += estimate_lines("".join(text for (text,) in texts)) if above else 0
        db.execute("INSERT INTO branches VALUES (?, ?, ?, ?)", (chat_id, place, message_id, top))
        above = message_id


def follow(db: sqlite3.Connection, chat_id: str, message_id: int) -> int:
    """Lead the branch through a message, and below it through the newest versions. Returns its depth."""
    path, above = [], message_id
    while (depth := depth_of(db, above) if above else -1) is None:
        path.append(above)
        (above,) = db.execute("SELECT parent_id FROM messages WHERE id = ?", (above,)).fetchone()
    if path:
        lay(db, chat_id, depth + 1, [*reversed(path), *_newest_below(db, chat_id, message_id)])
    return depth + len(path)


def reach(db: sqlite3.Connection, chat_id: str, message_id: int | None) -> int:
    """The depth for another version of a message; for none, or one that is gone, that of the chat's end."""
    query = "SELECT id FROM messages WHERE id = ? AND chat_id = ? AND deleted ISNULL"
    found = db.execute(query, (message_id, chat_id)).fetchone()
    return follow(db, chat_id, found[0]) if found else count(db, chat_id)


def choose_version(db: sqlite3.Connection, chat_id: str, depth: int, version: int) -> None:
    found = db.execute(
        f"SELECT s.id FROM branches b JOIN messages m ON m.id = b.message_id JOIN messages s ON {SIBLING}"
        " WHERE b.chat_id = ? AND depth = ? ORDER BY s.id LIMIT 1 OFFSET ?",
        (chat_id, depth, version - 1),
    ).fetchone()
    if found:
        follow(db, chat_id, found[0])


def delete(db: sqlite3.Connection, chat_id: str, depth: int) -> Deletion:
    """Take one message out. What followed it stays, and its text waits for the trash to be emptied."""
    path = _ids_from(db, chat_id, depth)
    return Deletion(chat_id, path[0], take_out(db, chat_id, path[0]), path[-1])


def delete_version(db: sqlite3.Connection, chat_id: str, message_id: int) -> list[Deletion]:
    """Delete a message of the current branch. If it has other versions, what followed it goes too.

    The deletions are in the order in which to undo them.
    """
    if (depth := depth_of(db, message_id)) is None:
        return []
    query = f"SELECT count(*) FROM messages m JOIN messages s ON {SIBLING} WHERE m.id = ?"
    if db.execute(query, (message_id,)).fetchone()[0] == 1:
        return [delete(db, chat_id, depth)]
    leaf_id, doomed = _ids_from(db, chat_id, depth)[-1], [message_id]
    for parent_id in doomed:
        query = "SELECT id FROM messages WHERE parent_id = ? AND deleted ISNULL"
        doomed += [row[0] for row in db.execute(query, (parent_id,))]
    lay(db, chat_id, depth, [message_id])
    deletions = [Deletion(chat_id, each, take_out(db, chat_id, each), leaf_id) for each in reversed(doomed)]
    return deletions[::-1]


def take_out(db: sqlite3.Connection, chat_id: str, message_id: int) -> list[int]:
    """Delete a message on any branch. Returns its children, which have moved to its parent."""
    query = "UPDATE messages SET deleted = coalesce(deleted, ?) WHERE id = ? RETURNING parent_id"
    (parent_id,) = db.execute(query, (time.time(), message_id)).fetchone()
    query = "UPDATE messages SET parent_id = ? WHERE parent_id = ? RETURNING id"
    children = [row[0] for row in db.execute(query, (parent_id, message_id))]
    if (depth := depth_of(db, message_id)) is not None:
        below = _ids_from(db, chat_id, depth + 1)
        lay(db, chat_id, depth, below or list(_newest_below(db, chat_id, parent_id)))
    return children


def undelete(db: sqlite3.Connection, deletion: Deletion) -> None:
    """Possible until the trash is emptied. Undone out of order, messages are versions until all are back."""
    chat_id, message_id, children, leaf_id = deletion
    query = "UPDATE messages SET deleted = NULL WHERE id = ? AND NOT erased"
    if not db.execute(query, (message_id,)).rowcount:
        return
    # Ids grow down the tree, so a child with a later parent is already back under a nearer one.
    query = "UPDATE messages SET parent_id = ?1 WHERE id = ?2 AND coalesce(parent_id, 0) < ?1"
    db.executemany(query, ((message_id, each) for each in children))
    has_leaf = db.execute("SELECT 1 FROM messages WHERE id = ? AND deleted ISNULL", (leaf_id,)).fetchone()
    for child in children:
        if (depth := depth_of(db, child)) is not None:
            lay(db, chat_id, depth, ())
    follow(db, chat_id, leaf_id if has_leaf else message_id)


def _ids_from(db: sqlite3.Connection, chat_id: str, depth: int) -> list[int]:
    query = "SELECT message_id FROM branches WHERE chat_id = ? AND depth >= ? ORDER BY depth"
    return [row[0] for row in db.execute(query, (chat_id, depth))]


def _newest_below(db: sqlite3.Connection, chat_id: str, message_id: int | None) -> Iterator[int]:
    query = (
        "SELECT max(id) FROM messages INDEXED BY messages_by_parent"
        " WHERE parent_id IS ? AND chat_id = ? AND deleted ISNULL"
    )
    while message_id := db.execute(query, (message_id, chat_id)).fetchone()[0]:
        yield message_id
