"""Both ends of a child process that takes on work which may hang, crash or eat all memory."""

import os
import subprocess
import sys
from contextlib import suppress
lazy import resource

from chatdesk import system

if sys.platform == "win32":
    FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
else:
    FLAGS = 0


def command(module: str, *arguments: str, foreign_environment: bool = False) -> list[str]:
    """Runs a module of ours. In an environment made for another program, Python's variables are not ours."""
    if program := system.bundled_program():
        return [program, "--child", module, *arguments]  # its launcher's own `-m`
    return [sys.executable, "-EP" if foreign_environment else "-P", "-m", module, *arguments]


def start(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command(module, *arguments),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        process_group=0,  # Ctrl+C in a terminal is for the app to handle
        creationflags=FLAGS,
    )


def confine(memory: int) -> None:
    """For the child to call: it then gives way to the app, and takes at most so many bytes."""
    if sys.platform != "win32":
        os.nice(5)
    if sys.platform == "linux":
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
