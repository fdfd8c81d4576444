"""The child process: a request a line on stdin, answered as server-sent events on stdout.

An empty line stops the reply under way, if there is one. Every reply ends in [DONE].
"""

import json
import os
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from chatdesk.providers.builtin.runner import Runner


def main(path: Path) -> None:
    if sys.platform != "win32":
        os.nice(10)
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the engine logs to stdout
    lines: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read, args=[lines], daemon=True).start()
    line = lines.get()  # it is sent once the guard stands, so loading is never unguarded
    try:
        runner = Runner(path)
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    while True:
        if line.strip():
            for chunk in runner.chunks(json.loads(line)):
                if not lines.empty():
                    break
                _send(events, json.dumps(chunk))
            _send(events, "[DONE]")
        line = lines.get()


def _read(lines: SimpleQueue[bytes]) -> None:
    with open(0, "rb", closefd=False) as stdin:  # a daemon thread inside sys.stdin would abort the exit
        for line in stdin:
            lines.put(line)
    os._exit(0)


def _send(events: BinaryIO, data: str) -> None:
    events.write(f"data: {data}\n\n".encode())
    events.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
