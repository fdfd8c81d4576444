"""Unexpected errors in the real program: logged without their text, shown once, and survived."""

import logging
import os
import subprocess
import sys

import pytest

from chatdesk.ui import error_log
from chatdesk.ui.error_log import ErrorLog
from chatdesk.ui.widgets.notice import Notice

# The real program, with a fault. It prints each notice, and then quits.
FAULTY = """
import asyncio, logging, sys, threading
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget
from chatdesk import cli
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.window import Window

def fault(*_):
    secret = "sk-" + "secret"
    raise ValueError(secret)

async def in_a_task():
    fault()

def logged():
    try:
        fault()
    except ValueError as error:
        logging.exception("It said %s", error)

class Painted(QWidget):
    paintEvent = fault

WAYS = {
    "slot": lambda window: QTimer.singleShot(0, fault),
    "paint": lambda window: Painted(window).show(),
    "thread": lambda window: threading.Thread(target=fault).start(),
    "task": lambda window: window.tasks.start(in_a_task()),
    "logged": lambda window: logged(),
}

async def story(window):
    for _ in range(20):
        WAYS[sys.argv[1]](window)
        await asyncio.sleep(0)
    while not any(each.isVisible() for each in window.findChildren(Notice)):
        await asyncio.sleep(0.01)
    print("still running")
    window.close()

def show(window, show=Window.show):
    show(window)
    window.tasks.start(story(window))

def say(notice, text, *rest, say=Notice.say):
    print(text)
    say(notice, text, *rest)

Window.show, Notice.say = show, say
sys.exit(cli.main(sys.argv[2:]))
"""


@pytest.mark.parametrize("way", ["slot", "paint", "thread", "task", "logged"])
def test_an_error_is_logged_and_shown_once_and_the_app_goes_on(way, server, data_folder):
    command = [sys.executable, "-c", FAULTY, way, "--base-url", server.url, "--model", "tiny"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Something went wrong") == done.stdout.count("still running") == 1
    log = (data_folder / error_log.NAME).read_text()
    assert log.count("ValueError") == log.count("in fault") == 1
    assert "secret" not in log + done.stderr
    assert os.name == "nt" or (data_folder / error_log.NAME).stat().st_mode & 0o777 == 0o600


def test_a_full_log_makes_way_and_the_notice_opens_the_new_one(qtbot, tmp_path, monkeypatch):
    opened, notice = [], Notice()
    monkeypatch.setattr(error_log.QDesktopServices, "openUrl", opened.append)
    (path := tmp_path / error_log.NAME).write_text("x" * (error_log.MOST_BYTES + 1))
    log = ErrorLog(tmp_path, notice)
    with log.watching():
        logging.getLogger("mcp").error("Dealt with", exc_info=TypeError())
        log.note(ExceptionGroup("secret", [KeyError("secret")]))
    qtbot.waitUntil(notice.isVisible)
    notice.act()
    assert [url.toLocalFile() for url in opened] == [path.as_posix()]
    assert path.read_text().splitlines()[1:] == ["builtins.ExceptionGroup", "from builtins.KeyError", ""]
    assert (tmp_path / error_log.OLDER).stat().st_size > error_log.MOST_BYTES


def test_a_log_that_cannot_be_written_is_admitted(qtbot, tmp_path):
    notice = Notice()
    qtbot.addWidget(notice)
    log = ErrorLog(tmp_path / "gone", notice)
    log.note(KeyError())
    qtbot.waitUntil(lambda: "could not be written" in notice.text.text())
