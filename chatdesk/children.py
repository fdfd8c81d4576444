"""Both ends of a child process that takes on work which may hang, crash or eat all memory."""

import os
import subprocess
import sys
from contextlib import suppress

if sys.platform == "win32":
    FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
else:
    FLAGS = 0


def start(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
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
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
