import asyncio
import sqlite3
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from chatdesk.model import Role, Text, UserError
from chatdesk.store import backups, copies, messages, schema
from chatdesk.store.backups import DAY, HOUR, Backup, Kind
from chatdesk.store.database import DamagedError, Database
from tests.store.harness import TARGET, damage


def texts_in(path):
    with copies.opened(path) as db:
        return [message.text for message in messages.page(db, "a")]


def test_a_backup_is_one_whole_file(store):
    store.say("a", "hello")
    made = store.run(backups.make(store.db))
    assert backups.listed(store.folder) == [made]
    assert made.size == made.path.stat().st_size
    with closing(sqlite3.connect(made.path)) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    assert texts_in(made.path) == ["hello"]
    assert {path.name for path in made.path.parent.iterdir()} == {made.path.name, "lock"}


def test_a_backup_is_due_once_an_hour_and_never_of_nothing(store, monkeypatch):
    async def twice():
        return await asyncio.gather(backups.make_if_due(store.db), backups.make_if_due(store.db))

    assert store.run(backups.make_if_due(store.db)) is None
    store.say("a", "hello")
    assert len(set(store.run(twice()))) == len(backups.listed(store.folder)) == 1
    assert store.run(backups.make_if_due(store.db)) is None
    now = time.time()
    for shift in (HOUR, -DAY):  # the clock may also have been wrong
        monkeypatch.setattr(time, "time", lambda shift=shift: now + shift)
        assert store.run(backups.make_if_due(store.db))


def test_rotation_keeps_hours_days_weeks_and_the_largest():
    kept = []
    for hour in range(30 * 24):
        kept.insert(0, Backup(Path(str(hour)), hour * HOUR, 9 if hour == 5 else 1, Kind.AUTOMATIC))
        kept = [backup for backup in kept if backup not in backups.outdated(kept)]
    assert [divmod(backup.made // HOUR, 24) for backup in kept] == [
        (29, 23),
        (29, 22),
        (28, 23),
        (27, 23),
        (20, 23),
        (0, 5),
    ]


def test_rotation_deletes_only_automatic_backups(store):
    store.say("a", "hello")
    aside = store.run(backups.restore(store.db, store.run(backups.make(store.db))))
    (aside.parent / "mine.db").touch()
    for _ in range(4):
        store.run(backups.make(store.db))
    assert len(backups.listed(store.folder)) <= 3
    assert aside.exists()
    assert (aside.parent / "mine.db").exists()


def test_a_damaged_history_replaces_no_backup(store):
    store.say("a", "hello")
    good = store.run(backups.make(store.db))
    store.db.close()
    damage(store.db.path)
    store.reopen()
    with pytest.raises(DamagedError):
        store.run(backups.make(store.db))
    assert {path.name for path in good.path.parent.iterdir()} == {good.path.name, "lock"}


def test_sending_goes_on_during_a_backup(store, monkeypatch):
    checking, sent = threading.Event(), threading.Event()
    monkeypatch.setattr(copies, "is_sound", lambda db: checking.set() or sent.wait(10))

    async def both():
        making = asyncio.create_task(backups.make(store.db))
        await asyncio.to_thread(checking.wait, 10)
        await store.db.write(messages.add, "a", Role.USER, [Text("during")])
        sent.set()
        return await making

    store.say("a", "before")
    assert texts_in(store.run(both()).path) == ["before"]


def test_restoring_sets_the_present_aside_and_can_be_undone(store):
    store.say("a", "old")
    old = store.run(backups.make(store.db))
    store.say("a", "new")
    aside = store.run(backups.restore(store.db, old))
    assert (store.texts("a"), store.found("new")) == (["old"], [])
    store.say("a", "newer")
    store.reopen()
    assert store.texts("a") == ["old", "newer"]
    assert store.sql("PRAGMA journal_mode") == [("wal",)]

    newest = backups.listed(store.folder)[0]
    assert (newest.path, newest.kind) == (aside, Kind.SET_ASIDE)
    store.run(backups.restore(store.db, newest))
    assert store.texts("a") == ["old", "new"]
    store.check()


def test_a_reply_from_before_a_restore_overwrites_nothing(store):
    store.say("a", "old")
    old = store.run(backups.make(store.db))
    reply = store.write(messages.begin_reply, "a", TARGET)
    store.run(backups.restore(store.db, old))
    store.say("a", "mine")
    store.write(messages.finish_reply, replace(reply, parts=(Text("late"),)))
    assert store.texts("a") == ["old", "mine"]


def test_an_older_format_is_migrated_when_restored(store, monkeypatch):
    store.say("a", "old")
    old = store.run(backups.make(store.db))
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later (x)"))
    store.reopen()
    store.run(backups.restore(store.db, old))
    assert store.sql("SELECT * FROM later") == []


def make_newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize("spoil", [damage, make_newer, Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_bad_backup_is_not_restored(store, spoil):
    store.say("a", "hello")
    bad = store.run(backups.make(store.db))
    spoil(bad.path)
    with pytest.raises(UserError, match="Nothing was changed"):
        store.run(backups.restore(store.db, bad))
    assert store.texts("a") == ["hello"]
    assert backups.newest_good(store.folder) is None


def test_recovery_keeps_the_damaged_file_and_its_wal(store):
    store.say("a", "hello")
    good = store.run(backups.make(store.db))
    store.db.close()
    good.path.with_name("29990101T000000.000000Z-automatic.db").write_bytes(b"rubbish" * 999)
    store.db.path.write_bytes(b"rubbish" * 999)
    with pytest.raises(DamagedError):
        Database(store.folder)
    Path(f"{store.db.path}-wal").write_bytes(b"wal")

    assert backups.newest_good(store.folder) == good
    aside = backups.recover(store.folder, good)
    assert (aside.read_bytes(), Path(f"{aside}-wal").read_bytes()) == (b"rubbish" * 999, b"wal")
    store.reopen()
    assert store.texts("a") == ["hello"]


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_history_starts_blank_only_when_asked_and_its_backup_stays(store, lose):
    store.say("a", "hello")
    store.run(backups.make(store.db))
    store.db.close()
    lose(store.db.path)
    for _ in range(2):
        with pytest.raises(DamagedError, match="missing or empty"):
            Database(store.folder)

    assert backups.recover(store.folder, None).exists()
    store.reopen()
    store.say("a", "afresh" * 9999)
    for _ in range(2):
        store.run(backups.make(store.db))
    assert texts_in(backups.listed(store.folder)[-1].path) == ["hello"]
