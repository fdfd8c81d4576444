"""What the window needs from the system. `run.py` uses this before anything is installed."""

import os
import sys
from collections.abc import Sequence
lazy import ctypes
lazy import shlex
lazy import shutil
lazy import subprocess

WRONG_CALL = 2  # the exit status

# Debian's packages that Qt needs and its wheels do not bring, each with a library that it holds.
_LIBRARIES = {
    "libdbus-1-3": "libdbus-1.so.3",
    "libegl1": "libEGL.so.1",
    "libfontconfig1": "libfontconfig.so.1",
    "libgl1": "libGL.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
    "libgssapi-krb5-2": "libgssapi_krb5.so.2",
    "libwayland-cursor0": "libwayland-cursor.so.0",
    "libx11-xcb1": "libX11-xcb.so.1",
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-randr0": "libxcb-randr.so.0",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-sync1": "libxcb-sync.so.1",
    "libxcb-xfixes0": "libxcb-xfixes.so.0",
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
}
# And its fonts, each with a fontconfig pattern that any font as good would match.
_FONTS = {
    "fonts-noto-cjk": ":lang=zh-cn",
    "fonts-noto-color-emoji": ":color=true",
    "fonts-noto-core": ":lang=hi",
}


def bundled_program() -> str:
    """Empty when run from source. On Windows it is never chatdeskw.exe, which has no console."""
    return sys.executable.replace("chatdeskw.exe", "chatdesk.exe") if getattr(sys, "frozen", False) else ""


def command() -> str:
    """How the user starts chatdesk, for advice that can be pasted."""
    if launcher := os.environ.get("CHATDESK_COMMAND"):
        return launcher
    if shutil.which("chatdesk"):
        return "chatdesk"
    return command_line([program] if (program := bundled_program()) else [sys.executable, "-m", "chatdesk"])


def command_line(words: Sequence[str]) -> str:
    """Quoted as this system's shell needs."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def no_display_advice() -> str:
    return f'There is no display to open the window on. To chat here: {command()} ask "Hello"'


def missing_libraries() -> list[str]:
    def loads(library: str) -> bool:
        try:
            return bool(ctypes.CDLL(library))
        except OSError:
            return False

    return [name for name, library in _LIBRARIES.items() if sys.platform == "linux" and not loads(library)]


def missing_packages() -> list[str]:
    if sys.platform != "linux":
        return []
    if not shutil.which("fc-list"):
        return [*missing_libraries(), "fontconfig", *_FONTS]
    fonts = [name for name, pattern in _FONTS.items() if subprocess.call(["fc-list", "-q", pattern])]
    return missing_libraries() + fonts


def missing_advice(packages: list[str]) -> str:
    if not packages:
        return "Install chatdesk again."
    return (
        f"Some system packages are missing. On Debian or Ubuntu:\n  sudo apt-get install {' '.join(packages)}"
    )
