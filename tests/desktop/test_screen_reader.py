"""The real AT-SPI tree, as another process sees it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.desktop.session import needs, until

PYTHON, LAUNCHER, REGISTRY = (
    "/usr/bin/python3",
    "/usr/libexec/at-spi-bus-launcher",
    "/usr/libexec/at-spi2-registryd",
)
pytestmark = needs(PYTHON, LAUNCHER, REGISTRY, "dbus-send")
ROUNDS = 6


class Reader:
    def __init__(self, desktop):
        if subprocess.call([PYTHON, "-c", "import pyatspi"], env=desktop.env):
            pytest.skip("needs python3-pyatspi")
        desktop.start(LAUNCHER, "--launch-immediately")
        desktop.wait_for_service("org.a11y.Bus")
        desktop.start(REGISTRY)
        switch = ("string:org.a11y.Status", "string:ScreenReaderEnabled", "variant:boolean:true")
        place = ("--dest=org.a11y.Bus", "/org/a11y/bus", "org.freedesktop.DBus.Properties.Set")
        desktop.run("dbus-send", "--print-reply", *place, *switch)
        self._process = desktop.start(PYTHON, str(Path(__file__).with_name("reader.py")))

    def ask(self, what):
        self._process.stdin.write(f"{what}\n")
        return json.loads(self._process.stdout.readline())

    def messages(self):
        tree = self.ask("tree")
        return [name for role, name, more in tree if role == "list item" and more.startswith("Message ")]

    def heard(self, kind):
        return [text for role, text in self.ask("events") if role == kind]


def test_a_reader_that_starts_late_gets_the_messages_the_focus_and_one_announcement(desktop, server):
    desktop.open_app(server)
    first = server.will_say("Some **bold** ", "and `code`")
    desktop.type("Hello\n")
    assert first.asked.wait(20)
    reader = Reader(desktop)
    until(lambda: ["push button", "Send"] in [each[:2] for each in reader.ask("tree")])
    desktop.press("ctrl+Up")
    until(lambda: reader.messages() == ["You: Hello", "tiny: Some bold and code"])
    until(lambda: reader.heard("list item")[-1:] == ["tiny: Some bold and code"])
    desktop.press("ctrl+Up")
    until(lambda: reader.heard("list item")[-1:] == ["You: Hello"])

    desktop.press("ctrl+Down", "ctrl+Down")
    reply = server.will_stream()
    reply.say("One, ")
    desktop.type("Count\n")
    until(lambda: reader.messages()[3:] == ["tiny: One,\nStill writing…"])
    reply.say("two, ", "three").finish().end()
    assert until(lambda: reader.heard("announcement")) == ["tiny: One, two, three"]
    assert reader.messages()[3:] == ["tiny: One, two, three"]
    assert reader.heard("announcement") == ["tiny: One, two, three"]


def test_the_app_outlives_a_reader_that_walks_it_while_chats_change(desktop, server):
    def work():
        for number in range(10 * ROUNDS):
            if number >= ROUNDS and walks:  # a walk can miss the moments in which a chat shows
                return
            reply = server.will_say(*["Some *words* and\n\n```py\nx = 1\n```\n"] * 40)
            desktop.type(f"Question {number}\n")
            assert reply.asked.wait(20)
            desktop.press("Escape", "ctrl+Up", "ctrl+Up", "ctrl+Down", "Delete", "ctrl+z", "ctrl+Tab")
            desktop.press(*["ctrl+shift+BackSpace"] * (number % 2), "ctrl+n")

    reader, walks = Reader(desktop), 0
    desktop.open_app(server)
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        while not working.done():
            walks += bool(reader.messages())
        working.result()
    assert walks
    desktop.press("ctrl+q")
    assert desktop.app.wait(20) == 0
