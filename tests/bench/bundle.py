"""A bundle's launch beside the source's, in turns. After a build: python -m tests.bench.bundle [BUILD]"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from Xlib import X, display

from tests.desktop.session import Session
from tests.server import FakeServer

RUNS = 21


def seconds_to_window(desktop, command):
    with closing(display.Display(desktop.env["DISPLAY"])) as x:
        x.screen().root.change_attributes(event_mask=X.SubstructureNotifyMask)
        x.sync()
        start = time.perf_counter()
        with subprocess.Popen(command, env=desktop.env) as app:
            while x.next_event().type != X.MapNotify:
                pass
            seconds = time.perf_counter() - start
            app.kill()
    return seconds


def main(build):
    programs = {  # the same code on the same Python
        "source": [build / "venv/bin/python", "-P", "-m", "chatdesk"],
        "bundle": [build / "work/chatdesk/chatdesk"],
    }
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    times = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Session(home)) as desktop,
        closing(FakeServer()) as server,
    ):
        desktop.begin()
        for name, program in RUNS * list(programs.items()):
            times[name].append(
                seconds_to_window(desktop, [*program, "--base-url", server.url, "--model", "tiny"])
            )
    for name, seconds in times.items():
        print(f"{name}: median {statistics.median(seconds):.3f} s, best {min(seconds):.3f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "build").resolve())
