"""The program as a process: starting, a second launch, and ending well or badly."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from chatdesk.store import chats, messages, settings
from chatdesk.store.database import Database

# The real program, which types each line of its input; a line that ends in "!" is sent.
TYPIST = """
import sys
from PySide6.QtCore import QSocketNotifier, Qt
from PySide6.QtTest import QTest
from chatdesk import cli
from chatdesk.ui.window import Window

def type_line(window):
    line = sys.stdin.buffer.raw.readline().decode().strip()
    QTest.keyClicks(window.focusWidget(), line)
    if line.endswith("!"):
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Return)

def show(window):
    window.setVisible(True)
    QSocketNotifier(0, QSocketNotifier.Type.Read, window).activated.connect(lambda: type_line(window))
    print("shown", flush=True)

Window.show = show
sys.exit(cli.main())
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals, and a notifier on a pipe")


@pytest.fixture
def window(server):
    command = [sys.executable, "-c", TYPIST, "--base-url", server.url, "--model", "tiny"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        assert process.stdout.readline() == "shown\n"
        yield process
        process.kill()


def chatdesk(*arguments, **environment):
    environment = {name: value for name, value in (os.environ | environment).items() if value}
    command = [sys.executable, "-m", "chatdesk", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60, check=False)


def stored(folder):
    with closing(Database(folder)) as db:
        chat_id = db.read(settings.get, "open chat")
        return [message.text for message in db.read(messages.page, chat_id)], db.read(
            chats.desk, chat_id
        ).draft


def test_after_kill_9_the_message_the_partial_reply_and_the_draft_are_there(
    window, server, data_folder, qtbot
):
    server.will_stream().say("Half ", "a reply")
    window.stdin.write("Sent!\nnot yet sent\n")
    expected = (["Sent!", "Half a reply"], "not yet sent")
    qtbot.waitUntil(lambda: stored(data_folder) == expected, timeout=20_000)
    window.kill()
    window.wait()
    assert stored(data_folder) == expected


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_app_in_order(window, server, data_folder, number):
    reply = server.will_stream()
    window.stdin.write("Sent!\n")
    assert reply.asked.wait(20)
    window.send_signal(number)
    assert window.wait(20) == 0
    assert stored(data_folder) == (["Sent!", ""], "")


def test_a_second_launch_hands_its_model_and_key_to_the_first(window, server, data_folder, qtbot):
    def model():
        with closing(Database(data_folder)) as db:
            return (db.read(settings.get, "targets") or [[""] * 3])[0][2]

    second = chatdesk("--base-url", server.url, "--model", "large", CHATDESK_API_KEY="sk-second")
    assert second.returncode == 0
    qtbot.waitUntil(lambda: model() == "large")
    reply = server.will_say("Hi")
    window.stdin.write("Hello!\n")
    assert reply.asked.wait(20)
    assert server.requests[0].body["model"] == "large"
    assert server.requests[0].headers["Authorization"] == "Bearer sk-second"


def test_a_wrong_call_says_what_is_wrong():
    result = chatdesk("--provider", "nobody", "--model", "x")
    assert result.returncode == 2
    assert "There is no provider “nobody”" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("display", ["", "/no/such/socket:0"])
def test_with_no_display_it_points_to_ask(display):
    result = chatdesk(QT_QPA_PLATFORM="", WAYLAND_DISPLAY="", DISPLAY=display)
    assert result.returncode == 1
    assert ' ask "Hello"' in result.stderr


@pytest.mark.parametrize("option", ["--base-url", "--provider", "--model"])
def test_an_empty_option_is_refused(option):
    result = chatdesk("ask", option, "", "Hello")
    assert (result.returncode, f"{option}: it is empty" in result.stderr) == (2, True)


GLYPH_FONTS = """
from PySide6.QtGui import QGuiApplication, QTextLayout
from chatdesk.ui import theme

app = QGuiApplication()
for mono in (False, True):
    layout = QTextLayout("门", theme.font(mono=mono))
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    print(layout.glyphRuns()[0].rawFont().familyName())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets fontconfig's language")
@pytest.mark.parametrize("language", ["en", "ja", "ko", "zh-tw"])
def test_chinese_gets_chinese_forms_in_any_locale(language):
    if subprocess.call(["fc-list", "-q", "Noto Sans CJK SC"]):
        pytest.skip("Noto Sans CJK is not installed")
    command, environment = [sys.executable, "-c", GLYPH_FONTS], os.environ | {"FC_LANG": language}
    families = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert [family[-6:] for family in families] == ["CJK SC"] * 2
