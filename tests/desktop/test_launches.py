"""The program under a window manager: later launches, quick ask, and notifications."""

import json
import select
import sys
from contextlib import closing
from pathlib import Path

import pytest

from chatdesk.store import chats, settings
from chatdesk.store.database import Database
from tests.desktop.session import needs, until

pytestmark = needs("openbox", "xclip", "dbus-send")

CHATDESK = (sys.executable, "-m", "chatdesk")


@pytest.fixture
def managed(desktop):
    desktop.start("openbox")
    until(lambda: desktop.run("xdotool", "get_num_desktops"))
    return desktop


def waits_for_focus(desktop, title):
    until(lambda: desktop.run("xdotool", "getactivewindow", "getwindowname") == title)


def leaves(desktop):
    desktop.run("xdotool", "getactivewindow", "windowminimize", "--sync")
    waits_for_focus(desktop, "")


def selects(desktop, text):
    (desktop.home / "selected").write_text(text, encoding="utf-8")
    desktop.start("xclip", "-quiet", str(desktop.home / "selected"))
    until(lambda: desktop.run("xclip", "-o") == text)


def read(desktop, job, *arguments):
    with closing(Database(desktop.data)) as db:
        return db.read(job, *arguments)


def test_quick_starts_the_app_with_only_its_window_and_ends_it_on_esc(managed, server):
    selects(managed, "早上好")
    reply = server.will_say("Good morning")
    app = managed.start(
        *CHATDESK, "quick", "--base-url", server.url, "--model", "tiny", "--preset", "translate"
    )
    waits_for_focus(managed, "Quick ask")
    assert reply.asked.wait(20)
    assert "\n早上好\n" in server.requests[0].body["messages"][-1]["content"]
    assert not managed.run("xdotool", "search", "--onlyvisible", "--name", "^chatdesk$")
    managed.press("Escape")
    assert app.wait(20) == 0
    assert read(managed, chats.recent, 9) == []


def test_later_launches_reach_the_first(managed, server):
    managed.open_app(server)
    reply = server.will_say("Hi")
    managed.type("Hello\n")
    assert reply.asked.wait(20)
    first = read(managed, settings.get, "open chat")
    leaves(managed)
    managed.run(
        *CHATDESK, "--new-chat", "--base-url", server.url, "--protocol", "anthropic", "--model", "big"
    )
    waits_for_focus(managed, "chatdesk")
    reply = server.will_say("Hi")
    managed.type("Again\n")
    assert reply.asked.wait(20)
    assert (server.requests[1].path.endswith("/messages"), server.requests[1].body["model"]) == (True, "big")
    assert read(managed, settings.get, "open chat") != first

    loaded = "import sys; from chatdesk import cli; print(cli.main(['quick']), *sys.modules)"
    status, *modules = managed.run(sys.executable, "-c", loaded).split()
    assert (status, {"PySide6", "asyncio", "sqlite3", "chatdesk.model"} & set(modules)) == ("0", set())
    waits_for_focus(managed, "Quick ask")
    managed.press("Escape")
    waits_for_focus(managed, "chatdesk")
    managed.press("ctrl+q")
    assert managed.app.wait(20) == 0


@pytest.mark.parametrize("quick", [False, True])
def test_a_real_press_that_matches_two_keys_of_a_command_runs_it(managed, server, quick):
    def copied():
        managed.press("ctrl+shift+semicolon")
        return managed.run("xclip", "-o", "-selection", "clipboard") == "ls -l"

    managed.open_app(server)
    if quick:
        managed.press("ctrl+j")
        waits_for_focus(managed, "Quick ask")
    server.will_say("```\nls -l\n```")
    managed.type("Go\n")
    until(copied)


def test_a_reply_that_ends_while_i_am_elsewhere_is_told_and_a_click_opens_it(managed, server):
    def told():
        assert select.select([service.stdout], [], [], 20)[0]
        return json.loads(service.stdout.buffer.raw.readline())

    def asks_and_leaves(question):
        reply = server.will_stream()
        managed.type(f"{question}\n")
        assert reply.asked.wait(20)
        managed.press("ctrl+n")
        leaves(managed)
        return reply

    service = managed.start(sys.executable, str(Path(__file__).with_name("notices.py")))
    managed.wait_for_service("org.freedesktop.Notifications")
    managed.open_app(server)
    asks_and_leaves("Tags?").say("<b>Bold</b>\n& more").finish()
    assert told() == [1, "Tags?", "&lt;b&gt;Bold&lt;/b&gt; &amp; more"]
    service.stdin.write("1\n")
    waits_for_focus(managed, "chatdesk")
    assert told() == [1, "closed"]
    until(lambda: read(managed, settings.get, "open chat") == read(managed, chats.recent, 1)[0].id)

    managed.press("ctrl+shift+n")
    asks_and_leaves("Secret").say("Hush").finish()
    assert told() == [2, "Temporary chat", "The reply is ready."]
