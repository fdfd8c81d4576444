"""Puts presets on the open chat and takes them off, and starts a folder's chats with its preset."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from chatdesk.chat import presets
from chatdesk.chat.directory import Directory
from chatdesk.model import Folder, UserError
from chatdesk.store import chats, folders
from chatdesk.store import presets as stored
from chatdesk.store.presets import Applied, Preset
from chatdesk.ui.conversation.chat_options import ChatOptions
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.loop import Tasks
from chatdesk.ui.presets.chip import Chip
from chatdesk.ui.presets.slash import Slash
from chatdesk.ui.widgets.listing import Line
from chatdesk.ui.words import tr
lazy from chatdesk.tools.toolbox import Toolbox
lazy from chatdesk.ui.presets.chooser import Chooser
lazy from chatdesk.ui.presets.page import PresetsPage


class Presets(QObject):
    def __init__(
        self, directory: Directory, tasks: Tasks, pane: Pane, options: ChatOptions, workspace: Workspace
    ) -> None:
        super().__init__(pane)
        self.applied: Applied | None = None
        self._directory, self._tasks, self._pane = directory, tasks, pane
        self._options, self._workspace, self._db = options, workspace, workspace.shelves.kept.db
        self._notice = pane.new_notice()
        self.chip, self.slash = Chip(), Slash(pane.composer.editor, pane.composer, self.listed)
        pane.composer.extras.insertWidget(0, self.chip)
        pane.composer.extras.setSpacing(2)
        QWidget.setTabOrder(pane.composer.model, self.chip)
        self.chip.clicked.connect(lambda: self.apply(None))
        self.slash.picked.connect(self.apply)
        pane.opened.connect(self._open)
        workspace.started.connect(self._leave_folder)
        pane.reloaded.connect(self._show_folder)
        self._open()

    @cached_property
    def chooser(self) -> Chooser:
        return Chooser(self._pane.window(), self.slash, self.apply)

    def listed(self) -> list[Preset]:
        return self._db.read(presets.listed)

    def apply(self, preset: Preset | None) -> None:
        """To the open chat, in the place of any that it has."""
        before = self._options.in_force
        before = self.applied.undone(before) if self.applied else before
        try:
            after = presets.lay_over(preset, before, self._directory) if preset else before
        except UserError as error:
            self._tasks.report(error)
            return
        self._options.adopt(after)
        self.applied = Applied(preset.name, preset.template, before, after) if preset else None
        self._tasks.start(
            self._pane.view.branch.db.write(stored.set_of_chat, self._pane.chat_id, self.applied)
        )
        self._pane.composer.setFocus()
        self._show()

    def new_chat_in(self, folder: Folder) -> None:
        self._workspace.new_chat()
        self._tasks.then(self._db.write(_put_in, self._pane.chat_id, folder), self._workspace.refresh)
        self.apply(presets.find(self.listed(), self._db.read(stored.of_folder, folder.id)))

    def entries(self) -> list[tuple[Callable[[], object], Line]]:
        """For the palette."""
        return [
            (partial(self.apply, preset), Line(presets.title(preset.name), tr("Preset")))
            for preset in self.listed()
        ]

    def page(self, toolbox: Callable[[], Toolbox]) -> QWidget:
        page = PresetsPage(self._db, self._directory, toolbox, self._tasks)
        page.edited.connect(self._follow)
        return page

    def _open(self) -> None:
        self.applied = self._pane.view.branch.db.read(stored.of_chat, self._pane.chat_id)
        self._show()
        self._show_folder()

    def _show(self) -> None:
        name, template = (self.applied.name, self.applied.template) if self.applied else ("", "")
        self._options.template, self.slash.offers_none = template, bool(name)
        self.chip.show_preset(name, template)

    def _show_folder(self) -> None:
        if name := self._db.read(folders.awaiting, self._pane.chat_id):
            text = tr("This chat will be in the folder “{}”.").format(name)
            self._notice.say(text, tr("Cancel"), self._leave_folder, lasting=True)
        else:
            self._notice.hide()

    def _follow(self, old_name: str, preset: Preset) -> None:
        if self.applied and self.applied.name == old_name:
            self.apply(preset)

    def _leave_folder(self) -> None:
        if self._db.read(folders.awaiting, self._pane.chat_id):
            self._tasks.then(self._db.write(chats.set_folder, [self._pane.chat_id], None), self._show_folder)
            self.apply(None)


def _put_in(db: sqlite3.Connection, chat_id: str, folder: Folder) -> None:
    """The folder is opened, so that the chat will be in sight."""
    folders.update(db, replace(folder, collapsed=False))
    chats.ensure(db, chat_id)
    chats.set_folder(db, [chat_id], folder.id)
