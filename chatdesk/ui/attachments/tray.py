"""The files of the message that is being written. All but this is loaded with the first of them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from chatdesk.files.reading import read_file
from chatdesk.model import Attachment, Model, UserError
from chatdesk.store.database import Database
from chatdesk.ui.attachments import pasting
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import line_up
from chatdesk.ui.widgets.dialogs import ask_path
from chatdesk.ui.words import tr
lazy from chatdesk.ui.attachments.chips import Chips
lazy from chatdesk.ui.attachments.entry import Entry

MOST_FILES = 50


class Tray(QWidget):
    changed = Signal()  # `files` or `is_empty`, other than by `show_files`
    shown = Signal()  # by `show_files`
    put_back = Signal(str)  # a paste is to be part of the text after all

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._tasks = tasks
        self._db: Database | None = None
        self._model = Model("")
        self._turns = asyncio.Semaphore(2)  # or every file of a drop would be in memory at once
        self._told: object = (), True
        self.hide()

    @property
    def files(self) -> tuple[Attachment, ...]:
        return tuple(entry.attachment for entry in self.entries if entry.attachment)

    @property
    def is_empty(self) -> bool:
        return not self.entries

    @cached_property
    def chips(self) -> Chips:
        chips = Chips(self._tasks, self.focusProxy() or self)
        chips.removed.connect(self._remove)
        chips.put_back.connect(self.put_back)
        line_up(QVBoxLayout(self), chips, margins=(4, 2, 0, 0))
        return chips

    def show_files(self, db: Database, files: Sequence[Attachment]) -> None:
        unread = [entry.name for entry in self.entries if entry.is_busy and not entry.attachment]
        for entry in self.entries:
            entry.stop()
        self._db, self.entries = db, []
        for attachment in files:
            self._new_entry(attachment.name, attachment).check(self._model)
        self._told = self.files, self.is_empty
        self._refresh()
        self.shown.emit()
        if unread:
            text = tr("You moved on before these were read, so they were not attached: {}")
            self._tasks.report(UserError(text.format(tr(", ").join(unread))))

    def set_model(self, model: Model | None) -> None:
        if (model := model or Model("")) != self._model:
            self._model = model
            for entry in self.entries:
                entry.check(model)
            self._refresh()

    async def ready(self) -> tuple[Attachment, ...]:
        """Raises `UserError` if a file cannot go, or if other files are shown in the meantime."""
        entries = self.entries
        while busy := [entry.work.task for entry in entries if entry.work.task and entry.is_busy]:
            await asyncio.wait(busy)
        if entries is not self.entries:
            raise UserError(tr("The message was not sent, as you moved on before its files were ready."))
        if problem := next((entry.problem for entry in entries if entry.problem), ""):
            raise UserError(tr("Not sent. {}").format(problem))
        return self.files

    def choose(self) -> None:
        ask_path(self.window(), tr("Attach files"), lambda path: self.add_paths([path]), many=True)

    def add_paths(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self.add(path.name or str(path), partial(asyncio.to_thread, read_file, path))

    def take(self, data: QMimeData) -> bool:
        """Whether what was pasted is attached, rather than left for the text."""
        if paths := pasting.local_paths(data):
            self.add_paths(paths)
        elif found := pasting.as_file(data, [entry.name for entry in self.entries]):
            self.add(found[0], partial(asyncio.to_thread, found[1]))
        else:
            return False
        return True

    def add(self, name: str, fetch: Callable[[], Awaitable[bytes | None]]) -> None:
        """If `fetch` gives None, the file has gone another way."""
        if len(self.entries) >= MOST_FILES:
            text = tr("A message takes at most {} files. The rest were not attached.")
            self._tasks.report(UserError(text.format(MOST_FILES)))
            return
        self._new_entry(name, None).read(fetch)
        self._refresh()

    def _new_entry(self, name: str, attachment: Attachment | None) -> Entry:
        assert self._db, "show_files comes first"
        entry = Entry(name, attachment, self._db, self._model, self._tasks, self._turns)
        entry.changed.connect(self._refresh)
        entry.withdrawn.connect(self._remove)
        self.entries.append(entry)
        return entry

    def _remove(self, entry: Entry) -> None:
        if entry in self.entries:
            entry.stop()
            self.entries.remove(entry)
            self._refresh()

    def _refresh(self) -> None:
        if self.entries or not self.isHidden():
            self.chips.show_entries(self.entries)
            self.setVisible(bool(self.entries))
        if self._told != (now := (self.files, self.is_empty)):
            self._told = now
            self.changed.emit()
