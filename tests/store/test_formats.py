"""formats/ has a database as each format wrote it. They are never made again, and all must open whole."""

import shutil
from pathlib import Path
from unittest.mock import ANY

import pytest

from chatdesk.model import (
    Attachment,
    Bookmark,
    Desk,
    Failure,
    Folder,
    Outcome,
    Position,
    Reasoning,
    Remedy,
    Role,
    Settings,
    Target,
    Text,
    ToolCall,
    ToolChoice,
    ToolResult,
    Usage,
)
from chatdesk.store import branches, chats, copies, folders, messages, options, parts, schema, settings, trash

FORMATS = Path(__file__).with_name("formats")


def open_format(store, number):
    store.db.close()
    shutil.copyfile(FORMATS / f"{number}.db", store.db.path)
    store.reopen()


def layout(db):
    return sorted(db.execute("SELECT name, sql FROM sqlite_schema"))


@pytest.mark.parametrize("number", range(1, len(schema.MIGRATIONS) + 1))
def test_an_old_file_becomes_like_a_new_one_with_every_value_kept(store, number):
    fresh = store.read(layout)
    open_format(store, number)
    assert store.read(layout) == fresh
    with copies.opened(FORMATS / f"{number}.db") as old:
        for _, table, kind, *_ in old.execute("PRAGMA main.table_list").fetchall():
            if kind == "table" and table != "sqlite_schema":
                rows = old.execute(f"SELECT * FROM {table}")
                columns = ", ".join(column[0] for column in rows.description)
                assert set(store.sql(f"SELECT {columns} FROM {table}")) == set(rows) != set(), table
    store.check()


def test_the_first_format_means_what_it_did(store):
    open_format(store, 1)
    listed = [(c.id, c.title, c.pinned, c.folder, c.unread) for c in store.read(chats.recent, 9)]
    assert listed == [("imported", "From elsewhere", True, None, False), ("tree", "Menu", False, 1, True)]
    assert [chat.title for chat in store.read(chats.trashed)] == ["Unwanted"]
    assert store.read(folders.listed) == [Folder(1, "Work", collapsed=True)]
    assert store.read(settings.get, "theme") == "dark"
    assert store.read(chats.desk, store.read(chats.blank)) == Desk("Not sent")
    bookmark = Bookmark(Position(1, 3, 0, 2), -7)
    assert store.read(chats.desk, "tree") == Desk("Go further", bookmark, 6, "Earlier draft")
    assert store.read(trash.deleted_messages) == 1
    assert [(m.role, m.text) for m in store.read(messages.page, "imported")] == [(Role.SYSTEM, "Be kind")]

    question, answer, more, cut = store.read(messages.page, "tree")
    picture = question.parts[1].hash
    assert question.parts == (
        Text("What is in this café? 缓存 C++"),
        Attachment("menu.png", "image/png", picture),
        Attachment("lost.pdf", "application/pdf"),
    )
    assert store.read(parts.blob, picture) == b"\x89PNG\0"
    assert answer.parts == (
        Reasoning("Look it up", 1.5),
        ToolCall("c1", "look", "{}"),
        ToolResult("c1", "Tea"),
        Text("Only tea"),
    )
    assert (answer.model, answer.usage, answer.seconds, answer.version) == ("tiny", Usage(3, 4), 2.0, 2)
    assert (more.text, cut.text, cut.outcome) == ("Go on", "Cut short", Outcome.INTERRUPTED)
    assert [hit.message_id for hit in store.found("cafe 缓存 c++")] == [question.id]

    store.write(branches.choose_version, "tree", 1, 1)
    failed = store.read(messages.page, "tree")[-1]
    assert (failed.text, failed.failure) == ("Partly", Failure("No credit", Remedy.CREDIT))


def test_the_second_format_means_what_it_did(store):
    open_format(store, 2)
    assert store.read(options.get, "tree") == options.Options(
        Target("anthropic", "https://example.com/v1", "tiny", "anthropic"),
        Settings("Be brief", 0.5, 100, "low"),
        ToolChoice(("files",), "/notes"),
    )
    desk = store.read(chats.desk, "tree")
    assert desk.files == desk.put_by_files == (Attachment("a.pdf", "application/pdf", ANY, "1-2", 40),)
    store.write(parts.drop_unused_blobs)
    assert store.read(parts.blob, desk.files[0].hash) == b"%PDF"
    question, answer, *_ = store.read(messages.page, "tree")
    assert (question.pinned, answer.ends_context, answer.notes) == (True, True, "Not sent")
    assert answer.usage == Usage(3, 4, 2)
