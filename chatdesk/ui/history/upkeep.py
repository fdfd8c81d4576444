"""What keeps the history safe and current without being asked: backups, retries and others' writes."""

import asyncio
import time

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from chatdesk.model import UserError
from chatdesk.store import parts, settings
from chatdesk.store.database import Database, WriteError
from chatdesk.ui.conversation.desk import DeskKeeper
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import tr
lazy from chatdesk.store import backups, trash

RETRY_MS = 2000
_GATHER_MS = 1500  # our own writes wake the watcher too
_BACKUP_MS = 5000  # after launch or a reply, so that it stands in the way of neither


class Upkeep(QObject):
    def __init__(
        self, db: Database, tasks: Tasks, workspace: Workspace, desk: DeskKeeper, notice: Notice
    ) -> None:
        super().__init__(workspace)
        self.is_failing = False  # there is text that could not be saved
        self._db, self._tasks, self._workspace, self._desk, self._notice = db, tasks, workspace, desk, notice
        self._retry, self._look, self._backup = (
            QTimer(self, singleShot=True, interval=interval)
            for interval in (RETRY_MS, _GATHER_MS, _BACKUP_MS)
        )
        self._retry.timeout.connect(lambda: tasks.start(self._save_again()))
        self._look.timeout.connect(lambda: tasks.start(self._see_changes()))
        self._backup.timeout.connect(lambda: tasks.start(self._back_up(), self._backup_failed))
        workspace.reply_ended.connect(lambda: self._backup.start())
        tasks.start(db.write(parts.drop_unused_blobs))  # before any file can be on its way into a draft
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._look.isActive() or self._look.start())

    async def begin(self) -> None:
        self._watch()
        self._backup.start()
        await self._db.write(parts.fold_leftovers)
        await self._see_changes()

    def end(self) -> None:
        self._watcher.blockSignals(True)
        for timer in (self._retry, self._look, self._backup):
            timer.stop()

    def write_failed(self, error: WriteError) -> None:
        self.is_failing = True
        self._notice.say(
            tr("{} Your text stays here, and is saved as soon as that works again.").format(error)
        )
        if not self._retry.isActive():
            self._retry.start()

    async def _save_again(self) -> None:
        await asyncio.gather(self._workspace.shelves.kept.save_again(), self._desk.save_again())
        await self._db.write(settings.put, "saved", time.time())  # in case there was nothing to save
        if not self._retry.isActive():
            self.is_failing = False
            self._notice.hide()
            self._watch()

    def _watch(self) -> None:
        if not self._watcher.files():
            self._watcher.addPath(f"{self._db.path}-wal")

    async def _see_changes(self) -> None:
        if await self._db.changed_elsewhere():
            self._workspace.refresh()

    async def _back_up(self) -> None:
        try:
            await trash.finish(self._db)
        except UserError as error:  # which must not keep the history from being backed up
            self._backup_failed(error)
        await backups.make_if_due(self._db)

    def _backup_failed(self, error: UserError) -> None:
        self._tasks.report(
            UserError(tr("No backup was made. {}").format(error)) if isinstance(error, WriteError) else error
        )
