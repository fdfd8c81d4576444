"""What the window calls costs the same in a long history. SQLite's steps are counted, which unlike a
query plan includes the checks of foreign keys."""

import sqlite3
from contextlib import closing

import pytest

from chatdesk.model import Attachment, Desk, Folder, Role, Text
from chatdesk.store import (
    branches,
    chats,
    erasing,
    folders,
    messages,
    parts,
    requests,
    schema,
    sizing,
    trash,
)
from tests.store.harness import TARGET


def grown(size):
    """As many chats as `size` in each state, and the chat "a" with as many messages."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.execute("PRAGMA foreign_keys = ON")
    schema.upgrade(db)
    db.execute("BEGIN")
    folders.named(db, "Empty")
    full = folders.named(db, "Full")
    for chat_id in ("a", "short"):
        chats.touch(db, chat_id, "Title")
    for n in range(size):
        for chat_id in (f"trashed{n}", f"filed{n}", f"loose{n}"):
            chats.touch(db, chat_id, "Title")
            digest = parts.put_blob(db, chat_id.encode())
            messages.add(db, chat_id, Role.USER, [Attachment("file", "text/plain", digest)])
            messages.begin_reply(db, chat_id, TARGET)
        chats.set_folder(db, [f"filed{n}"], full)
        chats.set_trashed(db, [f"trashed{n}"], True)
        messages.add(db, "a", Role.USER, [Text("hello")])
    messages.add(db, "short", Role.USER, [Text("hello")])
    db.execute("INSERT INTO message_words (message_words) VALUES ('optimize')")
    db.execute("INSERT INTO title_words (title_words) VALUES ('optimize')")
    db.execute("COMMIT")
    return db


def last(db):
    return branches.count(db, "a") - 1


def reply(db):
    begun = messages.begin_reply(db, "a", TARGET)
    parts.extend(db, begun.id, [(0, Text("hi"))])
    parts.fold_leftovers(db)
    messages.finish_reply(db, begun)


def other_version(db):
    messages.add(db, "a", Role.USER, [Text("edited")], last(db))
    branches.choose_version(db, "a", last(db), 1)


JOBS = {
    "get": lambda db: chats.get(db, "a"),
    "recent": lambda db: chats.recent(db, 5),
    "pinned": chats.pinned,
    "in no folder": lambda db: chats.in_folder(db, None, 5),
    "in a folder": lambda db: chats.in_folder(db, 2, 5),
    "blank": chats.blank,
    "touch": lambda db: chats.touch(db, "new", "Title"),
    "rename": lambda db: (chats.rename(db, "a", "Other"), chats.wants_title(db, "a")),
    "mark": lambda db: [
        each(db, "a", True) for each in (chats.set_pinned, chats.set_unread, chats.set_trashed)
    ],
    "move": lambda db: chats.set_folder(db, "a", 1),
    "desk": lambda db: (chats.save_desk(db, "a", Desk("draft")), chats.desk(db, "a")),
    "folders": lambda db: (folders.listed(db), folders.named(db, "New"), folders.update(db, Folder(2, "B"))),
    "remove a folder": lambda db: folders.remove(db, 1),
    "first page": lambda db: messages.page(db, "a", 0, 5),
    "last page": lambda db: messages.page(db, "a", last(db) - 5),
    "context": lambda db: (
        sizing.sizes(db, "short", 1),
        messages.for_request(db, [1, 2]),
        messages.alone(db, 2),
        requests.last(db, "a", last(db)),
    ),
    "depths": lambda db: (branches.depth_at(db, "a", 1e9), branches.depth_of(db, 1)),
    "send": lambda db: messages.add(db, "a", Role.USER, [Text("hello")]),
    "reply": reply,
    "versions": other_version,
    "delete": lambda db: branches.delete(db, "a", last(db) - 1),
    "undelete": lambda db: branches.undelete(db, branches.delete(db, "a", last(db) - 1)),
    "fork": lambda db: (chats.touch(db, "new", "Title"), messages.fork(db, "a", 3, "new")),
    "count the deleted": trash.deleted_messages,
    "erase": lambda db: erasing.erase_waiting(db, [erasing.Identity("trashed0", None)]),
}


@pytest.fixture(scope="module")
def histories():
    with closing(grown(10)) as short, closing(grown(300)) as long:
        yield short, long


def steps(db, job):
    counted = []
    db.execute("BEGIN")
    db.set_progress_handler(lambda: counted.append(1), 1)
    try:
        job(db)
    finally:
        db.set_progress_handler(None, 1)
        db.execute("ROLLBACK")
    return len(counted)


@pytest.mark.parametrize("name", JOBS)
def test_cost_does_not_grow_with_the_history(histories, name):
    short, long = (steps(db, JOBS[name]) for db in histories)
    assert long < short + 250


def test_listing_the_trash_reads_only_the_trash(histories):
    statements = []
    db = histories[1]
    db.set_trace_callback(statements.append)
    chats.trashed(db)
    db.set_trace_callback(None)
    (plan,) = db.execute(f"EXPLAIN QUERY PLAN {statements[0]}").fetchmany(1)
    assert plan[-1].startswith("SEARCH")
