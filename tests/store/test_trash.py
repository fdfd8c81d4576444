import asyncio
import random
from contextlib import closing
from dataclasses import replace
from itertools import chain, count, repeat

import pytest

from chatdesk.model import Attachment, Desk, Failure, Role, Text, UserError
from chatdesk.store import backups, branches, chats, copies, index, messages, parts, rewriting, schema, trash
from chatdesk.store.backups import Kind
from chatdesk.store.database import Database
from tests.store.harness import TARGET, child, damage

SECRET = "zqxjkv"  # the index stores only how a word differs from the one before, so look for its tail
TAIL = SECRET[2:]


def empty(store, *chat_ids):
    store.write(chats.set_trashed, chat_ids, True)
    store.run(trash.empty(store.db))


def attach(store, data):
    return Attachment("file.txt", "text/plain", store.write(parts.put_blob, data.encode()))


def test_nothing_of_a_trashed_chat_is_left_in_any_file(store, monkeypatch):
    shared = attach(store, "shared bytes")
    store.say("kept", "hello", [shared])
    store.say("a", f"{SECRET} 饕餮", [attach(store, SECRET * 9999), shared])
    store.write(chats.rename, "a", f"Title {SECRET}")
    store.write(chats.save_desk, "a", Desk(SECRET, put_by=SECRET))
    store.write(parts.extend, store.write(messages.begin_reply, "a", TARGET).id, [(0, Text(SECRET))])
    store.sql("UPDATE requests SET system_hash = ?", store.write(parts.put_blob, SECRET.encode()))
    old = store.run(backups.make(store.db))
    store.say("only aside", "precious")
    aside = store.run(backups.restore(store.db, old))
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later (x)"))
    store.reopen()
    (aside.parent / "partial").write_text(SECRET)
    assert len(store.files_with(TAIL)) == 5

    empty(store, "a")

    assert store.files_with(TAIL) == store.files_with("饕") == []
    assert [backup.kind for backup in backups.listed(store.folder)] == [Kind.AUTOMATIC, Kind.SET_ASIDE]
    assert store.read(parts.blob, shared.hash) == b"shared bytes"
    assert store.found("hello")
    store.check()
    store.run(backups.restore(store.db, backups.listed(store.folder)[1]))
    assert store.texts("only aside") == ["precious"]
    store.check()


def test_a_deleted_message_leaves_only_a_tombstone(store):
    first = store.say("a", [Text(SECRET), attach(store, SECRET)])
    store.sql("UPDATE messages SET source_id = 'theirs'")
    reply = store.write(messages.begin_reply, "a", TARGET)
    store.write(messages.finish_reply, replace(reply, failure=Failure(SECRET)))
    store.say("a", "stays")
    store.write(chats.save_desk, "a", Desk(f"{SECRET}, edited", editing=first.id, put_by="my draft"))
    store.run(backups.restore(store.db, store.run(backups.make(store.db))))
    deletions = [store.write(branches.delete, "a", 0) for _ in range(2)]
    assert store.read(trash.deleted_messages) == 1

    empty(store)

    assert store.files_with(TAIL) == []
    assert store.read(trash.deleted_messages) == 0
    assert store.sql("SELECT source_id FROM messages WHERE id = ?", first.id) == [("theirs",)]
    assert (store.read(chats.get, "a").title, store.read(chats.desk, "a")) == ("stays", Desk("my draft"))
    store.write(branches.undelete, deletions[0])
    assert store.texts("a") == ["stays"]
    with copies.opened(backups.listed(store.folder)[-1].path) as aside:
        assert [message.text for message in messages.page(aside, "a")] == ["stays"]


def test_a_chat_that_was_imported_again_is_erased_from_a_file_set_aside(store):
    blank = store.run(backups.make(store.db))
    for chat_id in "ab":
        store.say(chat_id, SECRET)
        store.sql("UPDATE chats SET source_id = 'theirs'")
        if chat_id == "a":
            store.run(backups.restore(store.db, blank))
    empty(store, "b")
    assert store.files_with(TAIL) == []


def test_the_index_forgets_while_it_is_large_and_after_it_has_shrunk(store):
    rng = random.Random(1)
    store.say("kept", "hello")
    store.say("large", " ".join(str(rng.random()) for _ in range(20_000)))
    for also in ((), (), ["large"], (), ()):
        store.say("a", SECRET)
        empty(store, "a", *also)
        assert store.files_with(TAIL) == []
    store.check()


def test_the_index_outlasts_years_of_emptying(store):
    def years(db):
        for _ in range(1100):
            messages.add(db, "a", Role.USER, [Text("hello")])
            index.purge(db)

    store.say("a", " ".join(map(str, range(2000))))
    store.write(years)
    store.check()


def test_a_reply_that_still_streams_does_not_come_back(store):
    replies = []
    for chat_id in "ab":
        store.say(chat_id, "hello")
        replies.append(store.write(messages.begin_reply, chat_id, TARGET))
    store.write(branches.delete, "b", 1)
    empty(store, "a")
    for reply in replies:
        store.write(parts.extend, reply.id, [(0, Text(SECRET))])
        store.write(messages.finish_reply, replace(reply, parts=(Text(SECRET),)))
    assert store.files_with(TAIL) == []


def test_an_empty_trash_costs_no_backups(store):
    made = store.run(backups.make(store.db))
    empty(store)
    store.run(trash.finish(store.db))
    assert backups.listed(store.folder) == [made]


def test_a_backup_that_is_under_way_is_replaced_too(store):
    async def both():
        await asyncio.gather(backups.make(store.db), trash.empty(store.db))

    store.say("a", SECRET)
    store.write(chats.set_trashed, "a", True)
    store.run(both())
    assert store.files_with(TAIL) == []


@pytest.mark.parametrize("sender", ["here", "in another process"])
def test_a_message_sent_while_the_file_is_rewritten_is_kept(store, monkeypatch, sender):
    def clean_and_send(copy):
        monkeypatch.setattr(rewriting, "clean", clean)
        clean(copy)
        copy.set_progress_handler(None, 0)  # so that only the last check is left
        asyncio.run(send())

    async def send():
        with closing(Database(store.folder)) as other:
            db = store.db if sender == "here" else other
            await db.write(messages.add, "kept", Role.USER, [Text("meanwhile")])

    clean = rewriting.clean
    monkeypatch.setattr(rewriting, "clean", clean_and_send)
    monkeypatch.setattr(trash, "_QUIET_SECONDS", 0)
    store.say("kept", "hello")
    store.say("a", SECRET)
    empty(store, "a")
    assert store.texts("kept") == ["hello", "meanwhile"]
    assert store.files_with(TAIL) == []
    store.check()


def test_a_rewrite_gives_way_to_a_write_at_any_point(store, monkeypatch):
    store.say("kept", "hello", " ".join(map(str, range(50_000))))
    for patience in count():
        answers = chain([False] * patience, repeat(True))
        monkeypatch.setattr(store.db.wanted, "is_set", answers.__next__)
        is_done = rewriting.rewrite(store.db)
        store.say("kept", "more")
        assert len(store.found("more", 1)) == len(store.found("49999")) == 1
        if is_done:
            break
    assert patience > 20
    assert store.texts("kept")[2:] == ["more"] * (patience + 1)
    assert store.sql("PRAGMA journal_mode") == [("wal",)]
    store.check()


def test_a_busy_reader_is_reported_and_the_work_finished_later(store, monkeypatch):
    monkeypatch.setattr(trash, "_TRIES", 1)
    store.say("a", SECRET)
    with closing(store.db.connect()) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM chats").fetchall()
        with pytest.raises(UserError, match="another program is reading"):
            empty(store, "a")
    assert store.files_with(TAIL)
    store.run(trash.finish(store.db))
    assert store.files_with(TAIL) == []


def test_a_file_set_aside_after_an_unfinished_emptying_is_scrubbed(store, monkeypatch):
    blank = store.run(backups.make(store.db))
    store.say("a", SECRET)
    with monkeypatch.context() as patch, pytest.raises(UserError):
        patch.setattr(index, "purge", lambda db: db.execute("fail"))
        empty(store, "a")
    store.run(backups.restore(store.db, blank))
    store.run(trash.finish(store.db))
    assert store.files_with(TAIL) == []


def test_no_copy_is_left_of_rows_that_moved_between_pages(store):
    def fill(db):
        for _ in range(3000):
            chat_id = str(rng.randrange(600))
            text = SECRET if int(chat_id) % 2 else "kept"
            chats.touch(db, chat_id, text)
            chats.save_desk(db, chat_id, Desk(f"{text} " * rng.randrange(60)))
            messages.add(db, chat_id, Role.USER, [Text(f"{text} " * rng.randrange(60))])

    rng = random.Random(1)
    store.write(fill)
    empty(store, *map(str, range(1, 600, 2)))
    assert store.files_with(TAIL) == []


_DIES = """
import asyncio, os, sys
from chatdesk import launches
from chatdesk.store import backups, copies, database, erasing, rewriting, trash

setattr(globals()[sys.argv[1]], sys.argv[2], lambda *_: os._exit(9))
asyncio.run(trash.empty(database.Database(launches.data_folder())))
"""


@pytest.mark.parametrize(
    "step",
    ["erasing erase", "erasing erase_waiting", "rewriting clean", "trash _flush_wal", "copies make"],
)
def test_after_a_crash_a_chat_is_still_in_the_trash_or_is_erased_at_the_next_start(store, step):
    store.say("kept", "hello")
    store.say("a", SECRET)
    store.run(backups.restore(store.db, store.run(backups.make(store.db))))
    store.write(chats.set_trashed, "a", True)
    store.db.close()
    with child("-c", _DIES, *step.split()) as process:
        assert process.wait() == 9
    store.reopen()
    store.run(trash.finish(store.db))
    if store.read(chats.trashed):
        assert store.texts("a") == [SECRET]
        empty(store)
    assert store.files_with(TAIL) == []
    assert store.texts("kept") == ["hello"]


def test_damaged_files_are_named_and_kept(store):
    store.say("a", SECRET)
    aside = store.run(backups.restore(store.db, store.run(backups.make(store.db))))
    damage(aside)
    assert trash.unscrubbable(store.folder) == []
    with pytest.raises(UserError, match=aside.name):
        empty(store, "a")
    empty(store)
    assert [path.name for path in trash.unscrubbable(store.folder)] == store.files_with(TAIL) == [aside.name]
