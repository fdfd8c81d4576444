"""One file in the tray: it is read and stored once, and checked against each model."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from chatdesk.files.converting import convert, examine
from chatdesk.model import Attachment, Model, UserError
from chatdesk.store import parts
from chatdesk.store.database import Database
from chatdesk.ui.attachments.stored import describe, load
from chatdesk.ui.loop import Latest, Tasks


class Entry(QObject):
    changed = Signal()
    withdrawn = Signal(object)

    def __init__(
        self,
        name: str,
        attachment: Attachment | None,
        db: Database,
        model: Model,
        tasks: Tasks,
        turns: asyncio.Semaphore,
    ) -> None:
        super().__init__()
        self.name, self.attachment, self.db, self.model = name, attachment, db, model
        self.how = self.problem = ""  # how it will go, or why it cannot
        self.work, self._turns = Latest(tasks), turns

    @property
    def is_busy(self) -> bool:
        return self.work.is_busy

    def read(self, fetch: Callable[[], Awaitable[bytes | None]]) -> None:
        self._start(partial(self._read, fetch))

    def check(self, model: Model) -> None:
        self.model = model
        if self.attachment:
            self._start(self._check)

    async def set_pages(self, pages: str) -> None:
        """Raises `UserError`, and changes nothing, if the range is wrong."""
        assert self.attachment
        self.attachment = await examine(self.name, await load(self.db, self.attachment), pages)
        self.check(self.model)
        self.changed.emit()

    def stop(self) -> None:
        self.work.cancel()

    def _start(self, step: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                async with self._turns:
                    await step()
            except UserError as error:
                self.problem = str(error)
            self.changed.emit()

        self.how = self.problem = ""
        self.work.start(run())

    async def _read(self, fetch: Callable[[], Awaitable[bytes | None]]) -> None:
        if (data := await fetch()) is None:
            self.withdrawn.emit(self)
            return
        attachment = await examine(self.name, data)
        await self.db.write(parts.put_blob, data)
        self.attachment, self.name = attachment, attachment.name
        self.changed.emit()
        await self._check()

    async def _check(self) -> None:
        assert self.attachment
        self.how = describe(
            await convert(self.attachment, partial(load, self.db, self.attachment), self.model)
        )
