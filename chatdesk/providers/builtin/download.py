"""Copies a repository's files into a folder, going on from whatever an earlier try left there."""

import asyncio
import os
import time
from collections.abc import Callable
from pathlib import Path

lazy import httpx

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.providers.builtin import room
from chatdesk.providers.builtin.hub import File, Repository

_REPORT_SECONDS = 0.2


class Download:
    """A file is named by its hash until all have arrived, so two versions of it are never spliced."""

    def __init__(
        self, repository: Repository, files: list[File], folder: Path, progress: Callable[[int, int], None]
    ) -> None:
        self._repository, self._files, self._folder, self._progress = repository, files, folder, progress
        self._total = sum(file.size for file in files)
        self._reported = 0.0

    async def run(self) -> None:
        self._prepare()
        room.check_disk(self._folder, self._total - self._done())
        self._report()
        for file in self._files:
            await self._fetch(file)
        self._report()
        for file in self._files:
            await asyncio.to_thread(self._verify, file)
        for file in self._files:
            self._part(file).replace(self._folder / file.name)

    def _part(self, file: File) -> Path:
        return self._folder / f"{file.name}.{file.digest[:16]}"

    def _held(self, file: File) -> int:
        return min(self._part(file).stat().st_size, file.size)

    def _done(self) -> int:
        return sum(map(self._held, self._files))

    def _report(self) -> None:
        self._reported = time.monotonic()
        self._progress(self._done(), self._total)

    def _prepare(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        parts = set(map(self._part, self._files))
        for outdated in set(self._folder.iterdir()) - parts:
            outdated.unlink()
        for part in parts:
            part.touch()

    async def _fetch(self, file: File) -> None:
        """A connection that breaks is made again, as long as each one brings something."""
        while (before := self._held(file)) < file.size:
            try:
                await self._receive(file, before)
            except httpx.TransportError:
                if self._held(file) == before:
                    raise
            if self._held(file) == before:
                return

    async def _receive(self, file: File, offset: int) -> None:
        async with self._repository.read(file, offset) as (start, chunks):
            # Not appending: two processes that fetch at once then write the same bytes to the same places.
            with self._part(file).open("r+b") as part:
                part.seek(start)
                async for chunk in chunks:
                    part.write(chunk)
                    part.flush()
                    if part.tell() > file.size:
                        return
                    if time.monotonic() - self._reported > _REPORT_SECONDS:
                        self._report()

    def _verify(self, file: File) -> None:
        part = self._part(file)
        if not file.matches(part):
            part.unlink()
            raise UserError(
                tr("{} arrived damaged, and was discarded. Try again, or change the mirror.").format(
                    file.name
                )
            )
        with part.open("r+b") as whole:
            os.fsync(whole)
