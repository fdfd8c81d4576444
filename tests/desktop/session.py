"""A desktop of its own: an X server, a session bus, and the real program on them."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from chatdesk.store import settings
from chatdesk.store.database import Database
from chatdesk.ui.conversation import titler

# No service is started on demand: each test says what runs.
_BUS = """<busconfig><type>session</type><listen>unix:dir={}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
<allow user="*"/></policy></busconfig>"""


def needs(*programs):
    missing = [name for name in ("Xvfb", "dbus-daemon", "xdotool", *programs) if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


class Session:
    def __init__(self, home):
        self.home, self._processes = Path(home), []
        self.data = self.home / "data"
        self.env = {"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home, "LANG": "C.UTF-8"}
        self.env |= {"CHATDESK_DATA_DIR": str(self.data), "GSETTINGS_BACKEND": "memory"}
        self.env["PYTHON_KEYRING_BACKEND"] = os.environ["PYTHON_KEYRING_BACKEND"]
        with closing(Database(self.data)) as db, closing(db.connect()) as connection, connection:
            settings.put(connection, titler.SETTING, False)  # or titles would take the scripted answers

    def begin(self):
        (self.home / "bus.conf").write_text(_BUS.format(self.home))
        x = self.start(
            "Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1280x960x24"
        )
        bus = self.start("dbus-daemon", f"--config-file={self.home}/bus.conf", "--print-address")
        self.env["DISPLAY"] = ":" + x.stdout.readline().strip()
        self.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()

    def start(self, *command, **env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self._processes.append(subprocess.Popen(command, env=self.env | env, start_new_session=True, **pipes))
        return self._processes[-1]

    def run(self, *command):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=30, check=False)
        return done.stdout.strip()

    def wait_for_service(self, name):
        bus = ("--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner", f"string:{name}")
        until(lambda: "true" in self.run("dbus-send", "--print-reply", *bus))

    def open_app(self, server, program=("-m", "chatdesk"), **env):
        self.app = self.start(sys.executable, *program, "--base-url", server.url, "--model", "tiny", **env)
        self.focus("chatdesk")

    def focus(self, title):
        """There is no window manager to do it."""
        window = until(lambda: self.run("xdotool", "search", "--onlyvisible", "--name", f"^{title}$"))
        self.run("xdotool", "windowfocus", "--sync", window)

    def press(self, *keys):
        self.run("xdotool", "key", *keys)

    def type(self, text):
        self.run("xdotool", "type", text.replace("\n", "\r"))

    def close(self):
        for process in reversed(self._processes):
            with process, suppress(ProcessLookupError):
                is_x = process.args[0] == "Xvfb"  # which has files to remove
                os.killpg(process.pid, signal.SIGTERM if is_x else signal.SIGKILL)
