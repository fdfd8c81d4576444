"""When a notification is due, as told through the tray's message; and the tray icon."""

from types import SimpleNamespace

import pytest
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from chatdesk.model import ToolChoice
from chatdesk.ui.desktop import notifier
from tests.tools.harness import Puppet, write_servers

pytestmark = pytest.mark.qt_log_ignore("systemTrayWindowChanged", extend=True)  # offscreen has no tray


@pytest.fixture
def desktop(user):
    return user.window.presence


@pytest.fixture
def told(desktop, monkeypatch):
    messages = []
    monkeypatch.setattr(notifier, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(
        desktop.tray.icon, "showMessage", lambda title, text, *_: messages.append((title, text))
    )
    return messages


def asks_and_leaves(user, server, question):
    reply = server.will_stream()
    user.sends(question)
    user.waits_until(reply.asked.is_set)
    user.window.hide()
    user.waits_until(lambda: not QApplication.activeWindow())
    return reply


def test_only_a_reply_that_ends_by_itself_while_i_am_away_is_told(user, server, desktop, told):
    def comes_back():
        user.waits_until(lambda: not user.window.workspace.shelf.is_busy(user.pane.chat_id))
        user.window.bring_forward()

    user.chats(server, "Here", "Seen")
    asks_and_leaves(user, server, "Stop")
    user.window.workspace.stop()
    comes_back()
    user.window.preferences.set("notifications", False)
    asks_and_leaves(user, server, "Muted").say("Unheard").finish()
    comes_back()
    user.window.preferences.set("notifications", True)
    asks_and_leaves(user, server, "Away").say("Done").finish()
    user.waits_until(lambda: told)
    assert told == [("Here", "Done")]

    chat_id = user.pane.chat_id
    user.window.workspace.new_chat()
    desktop.tray.icon.messageClicked.emit()
    assert (user.window.isVisible(), user.pane.chat_id) == (True, chat_id)
    user.waits_until(lambda: not desktop.tray.icon.isVisible())


def test_a_call_that_waits_for_approval_is_told(user, server, told, data_folder, tmp_path):
    write_servers(data_folder, puppet=Puppet(tmp_path / "puppet").entry)
    user.window.options.change(tools=ToolChoice(("puppet",)))
    asks_and_leaves(user, server, "Echo").call("echo", {"text": "a"}).call("echo", {"text": "b"}).finish()
    user.waits_until(lambda: told)
    assert told == [("Echo", "The reply is waiting for your approval.")]


@pytest.mark.parametrize(("is_on", "has_tray"), [(True, True), (True, False), (False, True)])
def test_only_an_icon_in_sight_keeps_the_app_alive(user, desktop, monkeypatch, is_on, has_tray):
    quits = []
    monkeypatch.setattr(desktop.tray.icon, "isSystemTrayAvailable", lambda: has_tray)
    user.window.quit_asked.connect(lambda: quits.append(True))
    user.window.preferences.set("tray icon", is_on)
    desktop.last_window_closed()
    assert (desktop.tray.icon.isVisible(), bool(quits)) == (is_on, not (is_on and has_tray))


def test_a_click_on_the_icon_opens_quick_ask(user, desktop):
    desktop.tray.icon.activated.emit(QSystemTrayIcon.ActivationReason.Trigger)
    assert user.window.quick.panel.isVisible()
