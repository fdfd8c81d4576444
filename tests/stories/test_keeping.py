"""The trash, temporary chats, backups, faults, and other processes."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from chatdesk.store import backups, chats
from chatdesk.store.database import FILE_NAME, DamagedError, Database
from chatdesk.ui.history.backups import recover

SECRET = "zanzibarquux"


def is_on_disk(folder, text):
    return any(text.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def opens_history(user, title):
    user.presses("F10")
    user.picks("History", title)


def test_a_deleted_chat_waits_in_the_trash(user, server):
    user.chats(server, "Apples", "ok")
    user.presses("Ctrl+Shift+Backspace")
    user.waits_for_sidebar()
    user.restarts_the_app()
    user.clicks(user.window.workspace.sidebar.trash)
    user.presses("Return", "Esc")
    user.waits_for_sidebar("Today", "Apples")


def test_emptying_the_trash_asks_and_then_leaves_no_byte(user, server, data_folder):
    user.chats(server, "Keep me", "ok")
    user.presses("Ctrl+N")
    user.chats(server, SECRET, f"So {SECRET}")
    user.types(f"{SECRET} draft")
    opens_history(user, "Backups…")
    user.answers("Back up now")
    user.waits_to_see("The backup is made")
    user.presses("Ctrl+Shift+Backspace")
    user.waits_for_sidebar("Today", "Keep me")
    for answer, remains in (("Cancel", True), ("Erase for good", False)):
        opens_history(user, "Trash…")
        user.answers("Empty the trash…")
        user.answers(answer)
        if not remains:
            user.waits_to_see("The trash is empty")
        user.quits()
        assert is_on_disk(data_folder, SECRET) == remains
        user.opens_the_app()
    assert len(backups.listed(data_folder)) == 1
    assert user.sidebar() == ["Today", "Keep me"]


def test_a_temporary_chat_leaves_nothing_on_disk(user, server, data_folder):
    user.presses("Ctrl+Shift+N")
    user.waits_to_see("Temporary: not saved")
    user.chats(server, SECRET, f"So {SECRET}")
    user.types(f"{SECRET} draft")
    user.presses("Ctrl+N")
    user.chats(server, "Kept", "ok")
    assert user.sidebar() == ["Temporary", SECRET, "Today", "Kept"]
    user.clicks_in_sidebar(SECRET)
    assert user.transcript() == [SECRET, f"So {SECRET}"]
    assert user.draft() == f"{SECRET} draft"
    user.restarts_the_app()
    assert user.sidebar() == ["Today", "Kept"]
    assert not is_on_disk(data_folder, SECRET)


def test_restoring_a_backup_sets_the_present_aside(user, server):
    def restores_the_newest():
        user.window.notice.hide()
        opens_history(user, "Backups…")
        user.answers("Restore…")
        user.answers("Restore")
        user.waits_to_see("Restored.")

    user.chats(server, "one", "1")
    user.awaits(backups.make(user.db))
    user.chats(server, "two", "2")
    restores_the_newest()
    assert user.transcript() == ["one", "1"]
    assert "two" not in user.screen()
    restores_the_newest()
    assert "one\n1\ntwo\n2" in user.screen()


def test_a_damaged_history_is_set_aside_and_the_backup_offered(user, server, data_folder):
    user.chats(server, "one", "1")
    user.awaits(backups.make(user.db))
    user.quits()
    (data_folder / FILE_NAME).write_bytes(b"rubbish" * 1000)
    with pytest.raises(DamagedError) as damage:
        Database(data_folder)
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().buttons["Restore the backup"].click())
    assert recover(data_folder, damage.value)
    user.opens_the_app()
    assert user.transcript() == ["one", "1"]
    assert is_on_disk(data_folder, "rubbish" * 1000)


def test_a_full_disk_keeps_the_text_on_screen_and_saves_it_later(user, server):
    def set_most_pages(pages):
        user.awaits(user.db.maintain(lambda db: db.execute(f"PRAGMA max_page_count = {pages}").fetchall()))

    words = "Long answer. " * 5000
    reply = server.will_stream()
    user.sends("Go")
    user.waits_until(reply.asked.is_set)
    set_most_pages(1)
    reply.say(words, "The end").finish()
    user.waits_to_see("is full")
    user.waits_to_see("The end")
    user.composes("", commit=words)
    user.presses("Ctrl+N", "Ctrl+Tab")
    assert "The end" in user.screen()
    assert user.draft() == words
    assert not user.window.close()
    user.answers("Cancel")

    set_most_pages(10**6)
    user.waits_until(lambda: "is full" not in user.screen())
    assert user.transcript() == ["Go", f"{words}The end"]
    assert user.db.read(chats.desk, user.pane.chat_id).draft == words


def test_the_window_shows_what_the_command_line_adds(user, server):
    user.chats(server, "Mine", "ok")
    server.will_say("Theirs too")
    ask = ["ask", "--save", "--base-url", server.url, "--model", "tiny", "From outside"]
    subprocess.run([sys.executable, "-m", "chatdesk", *ask], input=b"", capture_output=True, check=True)
    user.waits_for_sidebar("Today", "From outside", "Mine")
    user.clicks_in_sidebar("From outside")
    assert "Theirs too" in user.screen()


def test_nothing_is_sent_into_a_deleted_chat_that_had_no_messages_left(user, server):
    user.chats(server, "one", "First")
    user.presses("Ctrl+Up")
    for gone in ("First", "one\n"):
        user.presses("Del")
        user.waits_until(lambda gone=gone: gone not in "\n".join([*user.transcript(), ""]))
        user.waits_until(lambda: user.view.branch.count == len(user.transcript()))
    deleted = user.pane.chat_id
    user.presses("Esc", "Ctrl+Shift+Backspace")
    user.waits_until(lambda: user.pane.chat_id != deleted)
    user.chats(server, "Precious", "ok")
    assert user.sidebar() == ["Today", "Precious"]


def test_an_unsent_temporary_chat_keeps_its_draft(user):
    user.presses("Ctrl+Shift+N")
    user.types("Not yet")
    user.presses("Ctrl+N")
    user.awaits(user.window.workspace.shelves.temporary.db.write(lambda _: None))
    user.presses("Ctrl+Shift+N")
    assert user.draft() == "Not yet"


@pytest.mark.parametrize("ending", ["finish", "reset", "stop"])
def test_a_reply_ends_while_another_program_holds_the_database(user, server, ending):
    response = server.will_stream().say("Hello")
    user.sends("Go")
    user.waits_to_see("Hello")
    reply = user.view.branch.reply
    with closing(sqlite3.connect(user.db.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        response.say(" there!")
        user.waits_to_see("there!")
        [turn] = user.window.workspace.shelf._running[user.pane.chat_id].turns
        user.waits_until(turn._saving.locked)
        user.presses("Esc") if ending == "stop" else getattr(response, ending)()
        user.waits_until(lambda: reply.finished)
    user.waits_for_the_reply()
    assert user.transcript() == ["Go", "Hello there!"]
