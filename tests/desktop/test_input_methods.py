"""Typing Chinese through the real ibus and fcitx5."""

import json
import re
from pathlib import Path

import pytest

from tests.desktop.session import needs, until

FCITX_PROFILE = """
[Groups/0]
Name=Default
Default Layout=us
DefaultIM=pinyin
[Groups/0/Items/0]
Name=keyboard-us
[Groups/0/Items/1]
Name=pinyin
[GroupOrder]
0=Default
"""


def start_fcitx(desktop):
    if not Path("/usr/share/fcitx5/inputmethod/pinyin.conf").exists():
        pytest.skip("needs fcitx5-pinyin")
    folder = desktop.home / ".config/fcitx5"
    (folder / "conf").mkdir(parents=True)
    (folder / "profile").write_text(FCITX_PROFILE)
    (folder / "config").write_text("[Behavior]\nActiveByDefault=True\n")
    (folder / "conf/pinyin.conf").write_text("FirstRun=False\n")
    desktop.start("fcitx5", "--disable=cloudpinyin,notificationitem", "--verbose=*=2")
    desktop.wait_for_service("org.freedesktop.portal.IBus")


def start_ibus(desktop):
    desktop.start("ibus-daemon", "--config=/usr/libexec/ibus-memconf", "--emoji-extension=disable")
    until(lambda: desktop.run("ibus", "engine"))


class Typist:
    def __init__(self, desktop, server, environment):
        self.desktop, self.is_fcitx = desktop, "fcitx" in str(environment)
        (start_fcitx if self.is_fcitx else start_ibus)(desktop)
        # A desktop with fcitx5 seldom has ibus too, and Qt looks for it.
        path = {"PATH": "/nowhere"} if self.is_fcitx else {}
        desktop.open_app(server, [str(Path(__file__).with_name("probe.py"))], **environment, **path)
        self.reaches("Message")
        if not self.is_fcitx:
            until(
                lambda: (
                    desktop.run("ibus", "engine", "libpinyin") or "libpinyin" in desktop.run("ibus", "engine")
                )
            )

    def sees(self, fact):
        self.desktop.app.stdin.write("\n")
        return json.loads(self.desktop.app.stdout.readline())[fact]

    def reaches(self, name):
        until(lambda: self.sees("name").startswith(name))

    def box(self):
        """The top left corner of the candidates, if they are shown."""
        title = ("--name", "Fcitx5 Input Window") if self.is_fcitx else ("--class", "ibus-ui-gtk3")
        found = self.desktop.run("xdotool", "search", "--onlyvisible", *title, "getwindowgeometry")
        return (
            [int(number) for number in re.findall(r"Position: (-?\d+),(-?\d+)", found)[0]] if found else None
        )

    def composes(self, letters, then):
        self.desktop.type(letters)
        until(self.box)
        self.desktop.press(then)
        until(lambda: not self.box())

    def waits_for(self, text, fact="text"):
        until(lambda: self.sees(fact) == text)


FCITX, IBUS = needs("fcitx5", "dbus-send"), needs("ibus-daemon", "/usr/libexec/ibus-engine-libpinyin")
USUAL = [
    pytest.param({"QT_IM_MODULE": "fcitx", "XMODIFIERS": "@im=fcitx"}, marks=FCITX, id="fcitx5"),
    pytest.param({"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=ibus"}, marks=IBUS, id="ibus"),
]
OTHERS = [
    pytest.param({"XMODIFIERS": "@im=fcitx"}, marks=FCITX, id="fcitx5 by XMODIFIERS"),
    pytest.param({"QT_IM_MODULES": "wayland;fcitx"}, marks=FCITX, id="fcitx5 in a list"),
    pytest.param({"XMODIFIERS": "@im=ibus"}, marks=IBUS, id="ibus by XMODIFIERS"),
]


@pytest.mark.parametrize("environment", OTHERS)
def test_the_input_method_is_found_and_the_choice_is_not_passed_on(desktop, server, environment):
    typist = Typist(desktop, server, environment)
    typist.composes("nihao", then="space")
    typist.waits_for("你好")
    kept = typist.sees("environment")
    assert {name: kept[name] for name in kept if re.match("QT_IM|XMOD|IBUS", name)} == environment


@pytest.mark.parametrize("environment", USUAL)
def test_enter_and_esc_belong_to_the_candidates_which_follow_the_caret(desktop, server, environment):
    def box_is_at_the_caret():
        box, (x, y) = typist.box(), typist.sees("caret")
        return box and abs(box[0] - x) < 60 and abs(box[1] - y) < 30

    typist, reply = Typist(desktop, server, environment), server.will_stream()
    typist.composes("ni", then="Return")
    for count in range(1, 6):
        desktop.type("nihao")
        until(box_is_at_the_caret)
        desktop.press("space")
        typist.waits_for("ni" + "你好" * count)
    desktop.press("Return")
    assert reply.asked.wait(20)
    assert server.requests[0].body["messages"][-1]["content"] == "ni" + "你好" * 5

    typist.composes("ni", then="Escape")
    desktop.run("xdotool", "mousemove", *map(str, typist.sees("above the composer")), "click", "1")
    typist.reaches("Conversation")
    typist.composes("zhongwen", then="space")
    typist.waits_for("中文", "draft")
    typist.reaches("Message")
    assert typist.sees("busy")
    desktop.press("Escape")
    typist.waits_for(False, "busy")

    for keys in ("ctrl+k", "ctrl+shift+m", "ctrl+f", "F2"):
        desktop.press(keys)
        if keys == "F2":
            desktop.focus("Rename.*")
        until(lambda: typist.sees("name") not in ("", "Message"))
        field = typist.sees("name")
        typist.composes("ni", then="Escape")
        typist.composes("hao", then="Return")
        desktop.type("nihao")
        until(box_is_at_the_caret)
        desktop.press("space")
        typist.waits_for("hao你好")
        assert typist.sees("name") == field
        desktop.press("Escape")
        desktop.focus("chatdesk")
        typist.reaches("Message")
