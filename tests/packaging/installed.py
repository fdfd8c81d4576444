"""An unprivileged user's desktop, whose chatdesk is the one that is installed in the proof's root."""

import json
import os
import subprocess
from pathlib import Path

from tests.desktop.session import Session, until

WORK = Path(os.environ["PROOF_WORK"])
ROOT = WORK / "root"
USER = 65534  # nobody, whom the root and the host both know
AS_USER = ("setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups")
INSIDE = ("/usr/sbin/chroot", f"--userspec={USER}:{USER}", ROOT)


def mount(source, place=None):
    target = ROOT / str(place or source).lstrip("/")
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "--rbind", source, target], check=True)


def as_root(*command):
    environment = {"PATH": "/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.check_output(["chroot", ROOT, *command], env=environment, text=True)


class Installed(Session):
    """The X server, the bus and their like are the host's, so that they hide no missing dependency."""

    def __init__(self, home):
        super().__init__(home)
        (self.home / ".local/share").mkdir(parents=True)
        self.data = self.data.rename(self.home / ".local/share/chatdesk")
        del self.env["CHATDESK_DATA_DIR"], self.env["PYTHON_KEYRING_BACKEND"]
        self.env["PATH"] = f"{home}/bin:/usr/bin"
        mount(home)

    def start(self, *command, **env):
        self._give_home()
        return super().start(*(() if command[0] in ("Xvfb", INSIDE[0]) else AS_USER), *command, **env)

    def run(self, *command):
        return super().run(*AS_USER, *command)

    def script(self, name, text):
        (path := self.home / "bin" / name).parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}")
        path.chmod(0o755)

    def call(self, *command, check=True, stdin=""):
        self._give_home()
        done = subprocess.run(
            [*INSIDE, *command], env=self.env, input=stdin, capture_output=True, text=True, timeout=120
        )
        assert not (check and done.returncode), done.stderr
        return done

    def ask(self, server, *arguments, **options):
        return self.call(
            "chatdesk", "ask", "--base-url", server.url, "--model", "tiny", *arguments, **options
        )

    def open_app(self, server, program="chatdesk", **env):
        self.app = self.start(*INSIDE, program, "--base-url", server.url, "--model", "tiny", **env)
        self.focus("chatdesk")

    def open_entry(self):
        self.start(*INSIDE, "gio", "launch", "/usr/share/applications/chatdesk.desktop")
        self.focus("chatdesk")

    def quit(self):
        self.press("ctrl+q")
        until(lambda: not (self.data / "window.lock").exists())

    def history(self, program="chatdesk"):
        """The texts of each chat."""
        lines = self.call(program, "export", "--format", "openai", check=False).stdout.splitlines()
        return sorted([each["content"] for each in json.loads(line)["messages"]] for line in lines)

    def _give_home(self):
        subprocess.run(["chown", "-Rf", f"{USER}:{USER}", self.home], check=False)  # files come and go
