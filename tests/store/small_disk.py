"""Stories on a tmpfs, which binds root too. test_disk.py runs each in a mount namespace of its own."""

import asyncio
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import check_call

from pytest import raises

from chatdesk.model import UserError
from chatdesk.store import backups, chats, trash
from chatdesk.store.database import Database, WriteError
from tests.store.harness import Store


def fill(disk):
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(8_000_000))


def remount(disk, mode):
    check_call(["mount", "-o", f"remount,bind,{mode}", disk])


def refused_until(mend, store, words):
    for _ in range(2):
        with raises(WriteError, match=words):
            store.say("a", "refused")
        assert store.texts("a") == ["before"]
        assert store.found("before")
        assert not store.run(store.db.changed_elsewhere())
    mend()
    store.say("a", "after")
    assert store.texts("a") == ["before", "after"]
    store.check()


def filling_up(store, disk):
    store.say("b", "unwanted")
    store.write(chats.set_trashed, "b", True)
    good = store.run(backups.make(store.db))
    fill(disk)
    for job in (backups.make(store.db), backups.restore(store.db, good), trash.empty(store.db)):
        with raises(WriteError, match="full"):
            store.run(job)
    assert backups.listed(store.folder) == [good]
    refused_until((disk / "filler").unlink, store, "is full")
    store.run(trash.empty(store.db))
    assert store.files_with("unwanted") == []


def no_room_for_temporary_files(store, disk):
    store.folder = disk.with_name(f"{disk.name} beside")
    store.reopen()
    store.say("a", "x" * 9_000_000)
    store.say("b", "unwanted")
    store.write(chats.set_trashed, "b", True)
    with raises(UserError, match="temporary files"):
        store.run(trash.empty(store.db))
    check_call(["mount", "-o", "remount,size=64m", disk])
    store.run(trash.finish(store.db))
    assert store.files_with("unwanted") == []
    store.check()


def full_at_launch(store, disk):
    store.db.close()
    fill(disk)
    store.reopen()
    refused_until((disk / "filler").unlink, store, "full")


def read_only_at_launch(store, disk):
    store.db.close()
    remount(disk, "ro")
    store.reopen()
    with raises(WriteError, match="read-only"):
        store.run(backups.make(store.db))
    refused_until(lambda: remount(disk, "rw"), store, "read-only")


def read_only_after_a_crash(store, disk):
    store.folder = shutil.copytree(store.folder, disk / "with its WAL")
    read_only_at_launch(store, disk)


def read_only_at_first(store, disk):
    store.db.close()
    remount(disk, "ro")
    with raises(WriteError, match="read-only"):
        Database(disk / "new")


if __name__ == "__main__":
    story, mounted = globals()[sys.argv[1]], Path(sys.argv[2])
    check_call(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", mounted])
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        made = Store(runner, mounted / "data")
        made.say("a", "before")
        story(made, mounted)
