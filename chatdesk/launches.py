"""Hands a launch's request to the app that is running. A global key waits for this, so it imports little."""

import json
import os
import socket
import sys
from pathlib import Path
lazy import ctypes

lazy import platformdirs

ADDRESS_FILE = "window.address"
PATIENCE_SECONDS = 5
TAKEN = b"\n"

# Its fields, all optional: "quick" (a preset's name, or ""), "new_chat", "target", "key" and "token".
Request = dict[str, object]


def data_folder() -> Path:
    if chosen := os.environ.get("CHATDESK_DATA_DIR"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("chatdesk", appauthor=False)


def hand_over(folder: Path, request: Request) -> bool:
    """Whether an app took it. Raises `TimeoutError` if one is there but does not answer.

    The address is random and only the user can read it, since a request may hold a key.
    """
    token = os.environ.get("XDG_ACTIVATION_TOKEN")  # on Wayland, the right to take the focus
    line = json.dumps(request | {"token": token}).encode() + b"\n"
    try:
        address = (folder / ADDRESS_FILE).read_text(encoding="utf-8")
        if sys.platform == "win32":
            ctypes.windll.user32.AllowSetForegroundWindow(-1)
            with Path(address).open("r+b", buffering=0) as pipe:
                pipe.write(line)
                return pipe.read(1) == TAKEN
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect(address)
            connection.sendall(line)
            return connection.recv(1) == TAKEN
    except TimeoutError:
        raise
    except OSError:
        return False
