"""The settings page that lists the presets, to write, delete, import and export them."""

import asyncio
import sqlite3
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from chatdesk.chat import preset_files, presets
from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.store.database import Database
from chatdesk.store.presets import Preset
from chatdesk.ui.loop import Tasks
from chatdesk.ui.presets.editor import PresetEditor
from chatdesk.ui.presets.slash import line_of
from chatdesk.ui.widgets.card import Card
from chatdesk.ui.widgets.controls import Tone, button_for, label, line_up
from chatdesk.ui.widgets.dialogs import ask_path, confirm
from chatdesk.ui.widgets.listing import Listing
from chatdesk.ui.words import tr
lazy from chatdesk.tools.toolbox import Toolbox

_ROWS = 6


class PresetsPage(QWidget):
    edited = Signal(str, object)  # a Preset's old name, and what it is now

    def __init__(
        self, db: Database, directory: Directory, toolbox: Callable[[], Toolbox], tasks: Tasks
    ) -> None:
        super().__init__()
        self._db, self._directory, self._toolbox, self._tasks = db, directory, toolbox, tasks
        self.card, self.listing = Card(tr("Presets"), tasks), Listing[Preset](tr("Presets"), _ROWS)
        self.new = button_for(tr("New…"), lambda: self._edit(Preset("")), Tone.ACCENT)
        self.edit = button_for(tr("Edit…"), lambda: self._edit(self._chosen, self._chosen.name))
        self.duplicate = button_for(tr("Duplicate…"), self._duplicate)
        self.delete = button_for(tr("Delete…"), self._confirm_delete)
        self.bring = button_for(tr("Import…"), self._choose_import, Tone.QUIET)
        self.export = button_for(tr("Export…"), self._choose_export, Tone.QUIET)
        self.restore = button_for(tr("Restore the built-in ones…"), self._confirm_restore, Tone.QUIET)
        about = label(tr("Type / at the start of a message to use one."), "dim")
        buttons = line_up(QHBoxLayout(), self.new, self.edit, self.duplicate, None, self.delete, gap=8)
        files = line_up(QHBoxLayout(), self.bring, self.export, None, self.restore)
        line_up(self.card.body, about, self.listing, buttons, files, gap=8)
        line_up(QVBoxLayout(self), self.card, None)
        self.listing.activated.connect(lambda: self.edit.click())
        self.listing.selectionModel().selectionChanged.connect(self._enable)
        self._list()

    @property
    def _chosen(self) -> Preset:
        return self.listing.chosen()[0]

    def _list(self) -> None:
        self._known = self._db.read(presets.listed)
        self.listing.fill([(preset, line_of(preset)) for preset in self._known])
        self._enable()

    def _enable(self) -> None:
        for button in (self.edit, self.duplicate, self.delete):
            button.setEnabled(bool(self.listing.chosen()))
        self.export.setEnabled(bool(self._known))

    def _edit(self, preset: Preset, old_name: str = "") -> None:
        async def save(new: Preset) -> None:
            await self._db.write(presets.save, new, old_name)
            self._list()
            self.listing.select(new)
            self.edited.emit(old_name, new)

        PresetEditor(self, preset, self._directory, self._toolbox, self._tasks, save).open()

    def _duplicate(self) -> None:
        self._edit(
            replace(self._chosen, name=presets.free_name(self._known, presets.title(self._chosen.name)))
        )

    def _confirm_delete(self) -> None:
        name, text = self._chosen.name, tr("The chats that have it keep its prompt and its template.")
        job, name = partial(presets.remove, name=name), presets.title(name)
        confirm(
            self, tr("Delete {}?").format(name), text, tr("Delete"), lambda: self.card.run(self._write(job))
        )

    def _confirm_restore(self) -> None:
        def restore(db: sqlite3.Connection) -> None:
            for preset in presets.shipped():
                presets.save(db, preset, preset.name)

        names = tr(", ").join(presets.title(preset.name) for preset in presets.shipped())
        text = tr("Your changes to these are lost: {}. Your other presets stay.").format(names)
        title = tr("Restore the built-in presets?")
        confirm(self, title, text, tr("Restore"), lambda: self.card.run(self._write(restore)))

    async def _write(self, job: Callable[[sqlite3.Connection], object]) -> None:
        await self._db.write(job)
        self._list()

    def _choose_import(self) -> None:
        self._ask_path(tr("Import presets"), self._import)

    def _choose_export(self) -> None:
        self._ask_path(tr("Export all presets"), self._export, "chatdesk-presets.json")

    def _ask_path(
        self, title: str, work: Callable[[Path], Coroutine[None, None, None]], name: str = ""
    ) -> None:
        ask_path(
            self, title, lambda path: self.card.run(work(path)), save_as=name, kinds=[tr("Presets (*.json)")]
        )

    async def _import(self, path: Path) -> None:
        ready, homeless = [], []
        for preset, provider, model in await asyncio.to_thread(preset_files.read, path):
            target = self._target(provider, model)
            ready.append(replace(preset, options=replace(preset.options, target=target)))
            if model and not target:
                homeless.append(preset.name)
        added = await self._db.write(presets.add, ready)
        self._list()
        lines = [tr("Presets added: {}. Already here: {}.").format(added, len(ready) - added)]
        if homeless:
            text = tr("You have no provider for the model of these, so they use the chat's: {}.")
            lines.append(text.format(tr(", ").join(homeless[:20])))
        self.card.say("\n".join(lines))

    def _target(self, provider: str, model: str) -> Target | None:
        """Only ever at one of the user's own providers."""
        profiles = self._directory.profiles
        own = (*profiles.recent, *(profile.target(model) for profile in profiles.all() if model))
        return next((target for target in own if (target.provider, target.model) == (provider, model)), None)

    async def _export(self, path: Path) -> None:
        await asyncio.to_thread(preset_files.write, path, self._known)
        self.card.say(tr("Saved {}. Tools, folders and addresses are left out.").format(path.name))
