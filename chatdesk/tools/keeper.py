"""A process between the app and a server: `keeper LIMIT COMMAND...`.

It drops a message of more than LIMIT bytes, and shortens a long result, as the SDK would parse either whole
and hold up the window. And when its stdin closes, which happens however the app ends, it ends the server and
all that the server started.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import IO

import psutil

lazy from chatdesk.tools.content import shortened

TOO_LARGE = "The server's answer was refused, as it is over the limit of {} MiB."

_GRACE_SECONDS = 0.7  # twice this is less than the SDK waits for us
_CHUNK, _LONG = 1 << 16, 1 << 20
_VERSION, _ID = rb'"jsonrpc"\s*:\s*"2.0"', rb'"id"\s*:\s*(\d+)'
_ID_FIRST = re.compile(rb"\s*\{\s*(?:%b\s*,\s*)?%b" % (_VERSION, _ID))
_ID_LAST = re.compile(rb"%b\s*(?:,\s*%b\s*)?\}\s*$" % (_ID, _VERSION))


def main(limit: int, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # it is meant for the server, which shares our group
    try:
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        _note(f"{command[0]} cannot be run: {error.strerror}.")
        return
    assert server.stdin and server.stdout
    writer, over = ThreadPoolExecutor(1), threading.Event()  # a server that reads nothing blocks the writer

    def pass_requests(to: IO[bytes]) -> None:
        for chunk in iter(partial(os.read, 0, _CHUNK), b""):
            writer.submit(_write, to, chunk)

    def until_done(job: Callable[[], object]) -> threading.Thread:
        def run() -> None:
            with suppress(OSError):
                job()
            over.set()

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    until_done(partial(pass_requests, server.stdin))
    answers = until_done(partial(_pass_answers, server.stdout, limit))
    waiter = until_done(server.wait)
    over.wait()
    family = psutil.Process().children(recursive=True)  # now, while those that left our group have a parent
    writer.submit(server.stdin.close)
    waiter.join(_GRACE_SECONDS)
    if server.returncode is not None:
        answers.join(0.2)
        _note(f"The server ended with status {server.returncode}.")
    _end(family)


def _pass_answers(source: IO[bytes], limit: int) -> None:
    while line := source.readline(limit):
        if len(line) == limit and not line.endswith(b"\n"):
            line = _refusal(line, source, limit)
            if not line:
                return  # nothing says which call it answers, so they must all fail
        line = line.removeprefix(b"\xef\xbb\xbf")
        if len(line) > _LONG:
            line = _shortened(line)
        _write(sys.stdout.buffer if line.lstrip().startswith(b"{") else sys.stderr.buffer, line)


def _shortened(line: bytes) -> bytes:
    try:
        message = json.loads(line.decode(errors="replace"))
        return json.dumps(message | {"result": shortened(message["result"])}).encode() + b"\n"
    except Exception:  # it is not a tool's result, or the SDK will say what is wrong with it
        return line


def _refusal(start: bytes, source: IO[bytes], limit: int) -> bytes:
    """Skip the rest of a message, and make an error to go in its place."""
    reason, end = TOO_LARGE.format(limit >> 20), start[-200:]
    _note(reason)
    for _ in range(32 * limit // _CHUNK):  # it may have no end
        end = end[-200:] + (more := source.readline(_CHUNK))
        if not more or more.endswith(b"\n"):
            if found := _ID_FIRST.match(start) or _ID_LAST.search(end):
                error = {"code": -32603, "message": reason}
                return json.dumps({"jsonrpc": "2.0", "id": int(found[1]), "error": error}).encode() + b"\n"
            break
    return b""


def _end(family: list[psutil.Process]) -> None:
    for member in family:
        with suppress(psutil.Error):
            member.terminate()
    for member in psutil.wait_procs(family, _GRACE_SECONDS)[1]:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":  # there, the SDK's job object ends the orphans
        with suppress(ProcessLookupError):
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)  # other threads are still reading


def _write(to: IO[bytes], data: bytes) -> None:
    to.write(data)
    to.flush()


def _note(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{text}\n".encode(errors="replace"))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
