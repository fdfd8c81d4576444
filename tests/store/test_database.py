import asyncio
import os
import sqlite3
import stat
from contextlib import ExitStack, closing

import pytest

from chatdesk.model import UserError
from chatdesk.store import backups, chats, copies, messages, schema, settings
from chatdesk.store.database import DamagedError, Database
from tests.store.harness import check, child, damage

_WRITES = """
import asyncio, sys
from chatdesk import launches
from chatdesk.model import Role, Text
from chatdesk.store import chats, database, messages

def add(db, text):
    chats.touch(db, "a", "Title")
    messages.add(db, "a", Role.USER, [Text(text)])

async def main():
    print(flush=True)
    name = input()
    db = database.Database(launches.data_folder())
    for n in range(40):
        await db.write(add, f"{name} {n}")

asyncio.run(main())
"""


def write_from(names):
    with ExitStack() as stack:
        processes = [stack.enter_context(child("-c", _WRITES)) for _ in names]
        for process in processes:
            process.stdout.readline()
        for name, process in zip(names, processes, strict=True):
            print(name, file=process.stdin, flush=True)
        assert [process.wait() for process in processes] == [0] * len(names)


def test_processes_make_the_file_and_write_to_it_at_once(data_folder):
    write_from("xyz")
    with closing(Database(data_folder)) as db:
        texts = [message.text for message in db.read(messages.page, "a")]
    for name in "xyz":
        assert [text for text in texts if text[0] == name] == [f"{name} {n}" for n in range(40)]
    with closing(sqlite3.connect(db.path)) as connection:
        check(connection)


def test_only_the_commits_of_others_are_news(store):
    store.say("a", "mine")
    store.run(backups.make(store.db))
    assert not store.run(store.db.changed_elsewhere())
    write_from("x")
    assert [store.run(store.db.changed_elsewhere()) for _ in range(2)] == [True, False]


def test_asking_for_news_does_not_wake_a_file_watcher(store):
    store.say("a", "mine")
    before = {path: path.stat().st_mtime_ns for path in store.folder.iterdir()}
    store.run(store.db.changed_elsewhere())
    assert {path: path.stat().st_mtime_ns for path in store.folder.iterdir()} == before


def test_a_failed_job_writes_nothing(store):
    def fail(db):
        settings.put(db, "name", 1)
        raise KeyError

    with pytest.raises(KeyError):
        store.write(fail)
    assert store.read(settings.get, "name") is None


def test_writes_happen_in_order_even_when_cancelled(store):
    async def write():
        for n in range(20):
            store.db.write(chats.touch, str(n), "Title").cancel()
        await store.db.write(settings.put, "name", 1)

    store.run(write())
    assert store.sql("SELECT id FROM chats ORDER BY number") == [(str(n),) for n in range(20)]


def test_a_database_in_memory_leaves_nothing_and_shares_nothing(tmp_path, monkeypatch):
    async def use(db):
        await db.write(settings.put, "name", 1)
        assert await backups.make_if_due(db) is None
        return await db.read_long(settings.get, "name")

    monkeypatch.chdir(tmp_path)
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    with runner, closing(Database(None)) as db, closing(Database(None)) as other:
        assert (runner.run(use(db)), other.read(settings.get, "name")) == (1, None)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="Windows has no permission bits")
def test_only_the_owner_may_read_anything(store):
    store.say("a", "hello")
    made = store.run(backups.make(store.db))
    store.run(backups.restore(store.db, made))
    store.db.close()
    backups.recover(store.folder, made)
    store.reopen()
    for path in (store.folder, *store.folder.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_damage_is_reported_by_whatever_meets_it(store):
    store.say("a", "hello")
    store.db.close()
    damage(store.db.path)
    store.reopen()
    with pytest.raises(DamagedError):
        store.texts("a")
    with pytest.raises(DamagedError):
        store.run(store.db.read_long(messages.page, "a"))
    with pytest.raises(DamagedError):
        store.say("a", "more")


@pytest.mark.skipif(os.name != "posix", reason="Windows does not delete an open file")
def test_a_file_that_vanishes_while_open_is_not_written_to(store):
    store.db.path.unlink()
    with pytest.raises(DamagedError):
        store.say("a", "hello")


def test_a_wal_without_its_database_is_not_thrown_away(data_folder):
    data_folder.mkdir()
    (data_folder / "chatdesk.db-wal").write_bytes(b"recent")
    with pytest.raises(DamagedError):
        Database(data_folder)
    aside = backups.recover(data_folder, None)
    assert [path.read_bytes() for path in aside.iterdir()] == [b"recent"]


def test_a_newer_file_is_refused_untouched(store):
    store.sql("PRAGMA user_version = 999")
    store.db.close()
    before = store.db.path.read_bytes()
    with pytest.raises(UserError, match="newer chatdesk"):
        Database(store.folder)
    assert [path.read_bytes() for path in store.folder.iterdir()] == [before]


def test_a_migration_is_backed_up_first(store, monkeypatch):
    store.say("a", "hello")
    found = len(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE b (x)", "DROP TABLE b"))
    store.reopen()
    store.reopen()
    (backup,) = backups.listed(store.folder)
    with copies.opened(backup.path) as copy:
        assert (schema.version(copy), messages.page(copy, "a")[0].text) == (found, "hello")
    assert (store.read(schema.version), store.texts("a")) == (found + 2, ["hello"])


def test_a_failed_migration_is_rolled_back(store, monkeypatch):
    store.say("a", "hello")
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "DELETE FROM parts;\nSELECT * FROM nowhere"))
        for _ in range(2):
            with pytest.raises(UserError, match="nowhere"):
                store.reopen()
    store.reopen()
    assert store.texts("a") == ["hello"]
    assert len(backups.listed(store.folder)) == 1
