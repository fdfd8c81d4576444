"""The app's end of one worker process: starting it, talking to it and ending it."""

import asyncio
import os
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import IO

from chatdesk import children
from chatdesk.phrases import tr

_END_OF_REPLY = b"data: [DONE]\n\n"
_LOG_TAIL = 2000
# All that Python and the engine need. Keys and tokens go by too many names to list those instead.
_INHERITED = (
    *("PATH", "HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LANG", "LC_ALL"),
    *("LC_CTYPE", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "RAYON_NUM_THREADS"),
)
_SETTINGS = {"HF_HUB_OFFLINE": "1", "NO_COLOR": "1", "RUST_LOG": "error", "PYTHONIOENCODING": "utf-8"}


class ChildEndedError(Exception):
    """The worker's process is gone. The text is what it last said."""


class Child:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_replying = False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        self._processes: list[Process] = []

    @property
    def is_alive(self) -> bool:
        return bool(self._processes) and self._processes[0].returncode is None

    async def start(self) -> None:
        self._processes.append(await _spawn("worker", str(self.path), PIPE, self._log))
        self._processes.append(await _spawn("guard", str(self._processes[0].pid), DEVNULL, DEVNULL))

    def ask(self, request: bytes) -> None:
        self.is_replying = True
        self._write(request)

    async def read(self) -> bytes:
        """The reply's next event."""
        worker = self._processes[0]
        assert worker.stdout
        try:
            event = await worker.stdout.readuntil(b"\n\n")
        except asyncio.IncompleteReadError:
            status = await worker.wait()
            silent_end = tr("Its process ended with status {}, perhaps for lack of memory.").format(status)
            raise ChildEndedError(self._last_words() or silent_end) from None
        self.is_replying = event != _END_OF_REPLY
        return event

    async def stop_reply(self) -> None:
        """The worker notices at its next token."""
        self._write(b"")
        while self.is_replying:
            await self.read()

    def kill(self) -> None:
        for process in self._processes:
            with suppress(ProcessLookupError):
                process.kill()

    async def end(self) -> None:
        self.kill()
        for process in self._processes:
            await process.communicate()
        self._log.close()

    def _write(self, line: bytes) -> None:
        stdin = self._processes[0].stdin
        assert stdin
        stdin.write(line + b"\n")

    def _last_words(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL))
        return " ".join(self._log.read().decode(errors="replace").strip().splitlines()[-3:])


async def _spawn(module: str, argument: str, stdout: int, stderr: int | IO[bytes]) -> Process:
    return await asyncio.create_subprocess_exec(
        *children.command(f"{__package__}.{module}", argument),
        stdin=PIPE,
        stdout=stdout,
        stderr=stderr,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ} | _SETTINGS,
        process_group=0,  # Ctrl+C in a terminal is for the app to handle
        creationflags=children.FLAGS,
    )
