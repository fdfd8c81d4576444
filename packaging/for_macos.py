"""Wraps the .app in a .dmg, beside a link to drag it onto."""

import platform
import subprocess
from pathlib import Path

from project import DIST, VERSION, WORK


def wrap() -> list[Path]:
    volume, target = WORK / "volume", DIST / f"chatdesk-{VERSION}-macos-{platform.machine()}.dmg"
    volume.mkdir()
    (WORK / "chatdesk.app").rename(volume / "chatdesk.app")
    (volume / "Applications").symlink_to("/Applications")
    options = ["-volname", "chatdesk", "-fs", "HFS+", "-format", "ULMO", "-ov"]
    subprocess.run(["hdiutil", "create", *options, "-srcfolder", volume, target], check=True)
    return [target]
