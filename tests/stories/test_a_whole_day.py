"""A day's work, from the first launch on, with no mouse event."""

import json

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from tests.stories.test_tools import is_asked
from tests.tools.harness import Puppet, write_servers

MOUSE = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick, QEvent.Type.Wheel)


class MouseTrap(QObject):
    caught = 0

    def eventFilter(self, watched, event):
        self.caught += event.type() in MOUSE
        return False


def commands(user, words):
    user.presses("Ctrl+K")
    user.sends(f">{words}")
    user.waits_until(user.window.search.isHidden)


def names(user, path):
    """In the file dialog."""
    user.waits_until(lambda: QApplication.activeModalWidget() and user.dialog().inherits("QFileDialog"))
    user.dialog().activateWindow()
    user.waits_until(lambda: QApplication.activeWindow() is user.dialog())
    user.presses("Ctrl+A")
    user.sends(str(path))


def test_a_whole_day_by_keyboard(newcomer, server, tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_API_KEY", "sk-1234567890")
    user, trap = newcomer, MouseTrap()
    user.opens_the_app()
    write_servers(user.folder, puppet=Puppet(tmp_path / "puppet").entry)
    for widget in QApplication.allWidgets():
        widget.installEventFilter(trap)

    # A model, and a question about a file.
    user.presses("Ctrl+Shift+M")
    user.types("tiny")
    user.waits_until(lambda: "fake" not in user.window.models.picker.status.text().lower())
    user.presses("Return")
    (tmp_path / "retry.py").write_text("def retry(): ...\n")
    user.presses("Ctrl+O")
    names(user, tmp_path / "retry.py")
    user.waits_until(lambda: user.pane.composer.tray.files)
    server.will_say("# Plan\n\nWait first:\n\n```py\nsleep(2)\n```")
    user.sends("Improve this")
    user.waits_to_see("sleep(2)")
    user.waits_for_the_reply()
    assert "def retry" in server.requests[-1].turns[0]
    user.presses("Ctrl+Up", "Ctrl+Down", "C", "Esc")
    user.waits_for_clipboard("sleep(2)")

    # Another try, and back to the first.
    server.will_say("Use backoff")
    user.presses("Ctrl+R")
    user.waits_to_see("Use backoff")
    user.waits_for_the_reply()
    user.presses("Ctrl+Up", "Left", "Esc", "Ctrl+Shift+O")
    user.waits_to_see("sleep(2)")
    user.sends("improve")
    user.waits_until(user.view.hasFocus)
    user.presses("Esc", "F2")
    user.sends("Retries")
    user.waits_for_sidebar("Today", "Retries")

    # A tool.
    user.presses("Ctrl+N", "Ctrl+T", "Space", "Return")
    server.will_call("echo", {"text": "fig"})
    server.will_say("A fruit")
    user.sends("What is a fig?")
    is_asked(user)
    user.presses("Alt+Y")
    user.waits_to_see("A fruit")
    user.waits_for_the_reply()

    # A preset, with two models compared.
    user.presses("Ctrl+N")
    user.sends("/trans")
    user.presses("Ctrl+Shift+E")
    user.sends("large")
    for _ in range(2):
        server.will_say("早上好")
    user.sends("Good morning")
    user.waits_until(lambda: len(user.pane.transcripts) == 3)
    user.waits_for_the_reply()
    user.presses("Alt+2")
    user.waits_to_see("早上好")
    assert user.window.models.target.model == "large"

    # Finding, tidying and keeping.
    user.presses("Ctrl+K")
    user.sends("fruit")
    user.waits_to_see("A fruit")
    user.presses("Esc", "Ctrl+Shift+Backspace")
    user.waits_until(lambda: "What is a fig?" not in user.sidebar())
    user.presses("Ctrl+Z")
    user.waits_to_see("A fruit")
    commands(user, "dark theme")
    assert user.window.preferences.get("theme") == "dark"
    commands(user, "export all")
    user.presses("End", "Return")
    names(user, kept := tmp_path / "day.chatdesk")
    user.waits_until(kept.exists)
    assert json.loads(kept.read_text().partition("\n")[0])["chats"] >= 3
    assert trap.caught == 0
