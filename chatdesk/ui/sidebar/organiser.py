"""Renames, pins, files and deletes the chats that are selected in the sidebar, or else the open one."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QMenu

from chatdesk.chat import presets
from chatdesk.chat.shelves import Shelves, is_temporary
from chatdesk.model import Chat, Folder
from chatdesk.store import chats, folders
from chatdesk.store import presets as stored_presets
from chatdesk.ui.loop import Tasks
from chatdesk.ui.sidebar.entries import Entry
from chatdesk.ui.sidebar.panel import Sidebar
from chatdesk.ui.widgets.controls import new_menu
from chatdesk.ui.widgets.dialogs import ask_name
from chatdesk.ui.words import menu_text, tr

Job = Callable[[sqlite3.Connection, list[str]], object]


class Organiser(QObject):
    changed = Signal()
    undoable = Signal(str, str, object)  # what was done, in which chat, and a function that takes it back
    export_asked = Signal(list)
    chat_asked = Signal(object)  # a new one, in this Folder

    def __init__(self, sidebar: Sidebar, shelves: Shelves, tasks: Tasks) -> None:
        super().__init__(sidebar)
        self._sidebar, self._shelves, self._tasks = sidebar, shelves, tasks
        sidebar.list.picked.connect(self._fold)
        sidebar.list.dropped.connect(self._drop)
        sidebar.list.menu_asked.connect(self._show_menu)
        sidebar.list.delete_asked.connect(self.delete)

    def chosen(self) -> list[Chat]:
        listing, current = self._sidebar.list, self._sidebar.current
        if listing.hasFocus():
            return [entry.chat for entry in listing.selected() if entry.chat]
        return list(filter(None, [self._shelves.of(current).db.read(chats.get, current)]))

    def rename(self, chosen: Sequence[Chat] = ()) -> None:
        def take(chat: Chat, name: str) -> None:
            self._write([chat.id], lambda db, _: chats.rename(db, chat.id, name))

        if self._sidebar.list.hasFocus() and (folder := self._folder()):
            self._rename_folder(folder)
        elif chosen := chosen or self.chosen():
            ask_name(self._sidebar, tr("Rename the chat"), chosen[0].title, partial(take, chosen[0]))

    def toggle_pin(self, chosen: Sequence[Chat] = ()) -> None:
        chosen = [chat for chat in chosen or self.chosen() if not is_temporary(chat.id)]
        self._write(
            _ids(chosen), partial(chats.set_pinned, is_pinned=not all(chat.pinned for chat in chosen))
        )

    def delete(self, chosen: Sequence[Chat] = ()) -> None:
        if ids := _ids(chosen or self.chosen()):
            for chat_id in ids:
                self._shelves.of(chat_id).stop(chat_id)
            self._write(ids, partial(chats.set_trashed, is_trashed=True))
            done = tr("Chat deleted.") if len(ids) == 1 else tr("{:,} chats deleted.").format(len(ids))
            was_open = self._sidebar.current if self._sidebar.current in ids else ""
            self.undoable.emit(done, "", partial(self._bring_back, ids, was_open))

    def new_folder(self, chat_ids: Sequence[str] = ()) -> None:
        def take(name: str) -> None:
            self._write_kept(lambda db: chats.set_folder(db, chat_ids, folders.named(db, name)))

        ask_name(self._sidebar, tr("New folder"), "", take)

    def show_folders(self) -> None:
        if chosen := [chat for chat in self.chosen() if not is_temporary(chat.id)]:
            menu = self._add_folders(new_menu(self._sidebar), chosen)
            menu.popup(self._sidebar.window().geometry().center() - menu.rect().center())
            menu.setActiveAction(menu.actions()[0])

    def _show_menu(self, where: QPoint) -> None:
        menu = new_menu(self._sidebar)
        menu.destroyed.connect(self._sidebar.settle)
        chosen = [entry.chat for entry in self._sidebar.list.selected() if entry.chat]
        if folder := self._folder():
            menu.addAction(tr("New chat in this folder"), partial(self.chat_asked.emit, folder))
            self._add_presets(menu.addMenu(tr("Preset for new chats")), folder)
            menu.addAction(tr("Rename…"), partial(self._rename_folder, folder))
            remove = partial(_remove_folder, folder_id=folder.id)
            menu.addAction(tr("Remove the folder, keeping its chats"), partial(self._write_kept, remove))
        elif chosen:
            if len(chosen) == 1:
                menu.addAction(tr("Rename…"), lambda: self.rename(chosen))
            if not any(map(is_temporary, _ids(chosen))):
                title = tr("Unpin") if all(chat.pinned for chat in chosen) else tr("Pin")
                menu.addAction(title, lambda: self.toggle_pin(chosen))
                self._add_folders(menu.addMenu(tr("Move to")), chosen)
            menu.addAction(tr("Export…"), lambda: self.export_asked.emit(_ids(chosen)))
            menu.addAction(tr("Delete"), lambda: self.delete(chosen))
        menu.addSeparator()
        menu.addAction(tr("New folder…"), lambda: self.new_folder())
        menu.popup(where)

    def _add_folders(self, menu: QMenu, chosen: Sequence[Chat]) -> QMenu:
        def add(title: str, folder_id: int | None) -> None:
            menu.addAction(
                title, lambda: self._write(_ids(chosen), partial(chats.set_folder, folder_id=folder_id))
            )

        for folder in self._shelves.kept.db.read(folders.listed):
            add(menu_text(folder.name), folder.id)
        if any(chat.folder for chat in chosen):
            add(tr("No folder"), None)
        menu.addAction(tr("A new folder…"), lambda: self.new_folder(_ids(chosen)))
        return menu

    def _add_presets(self, menu: QMenu, folder: Folder) -> None:
        db = self._shelves.kept.db
        held = db.read(stored_presets.of_folder, folder.id)
        for name in ("", *(preset.name for preset in db.read(presets.listed))):
            job = partial(stored_presets.set_of_folder, folder_id=folder.id, name=name)
            action = menu.addAction(
                menu_text(presets.title(name)) or tr("No preset"), partial(self._write_kept, job)
            )
            action.setCheckable(True)
            action.setChecked(name == held)

    def _folder(self) -> Folder | None:
        """The folder that is selected, if that is all."""
        match self._sidebar.list.selected():
            case [Entry(chat=None, folder=folder)]:
                return folder
        return None

    def _rename_folder(self, folder: Folder) -> None:
        def take(name: str) -> None:
            self._write_kept(partial(folders.update, folder=replace(folder, name=name)))

        ask_name(self._sidebar, tr("Rename the folder"), folder.name, take)

    def _fold(self, entry: Entry) -> None:
        if entry.folder and not entry.chat:
            self._write_kept(
                partial(folders.update, folder=replace(entry.folder, collapsed=not entry.folder.collapsed))
            )
            self._sidebar.settle()

    def _drop(self, chat_ids: list[str], target: Entry) -> None:
        to_folder = partial(chats.set_folder, folder_id=target.folder.id if target.folder else None)
        job = partial(chats.set_pinned, is_pinned=True) if target.pinned else to_folder
        self._write_kept(lambda db: job(db, chat_ids))
        self._sidebar.settle()

    def _write(self, chat_ids: list[str], job: Job) -> None:
        """Each store skips the chats that are not its own."""
        for shelf in {self._shelves.of(chat_id) for chat_id in chat_ids}:
            self._tasks.then(shelf.db.write(job, chat_ids), self.changed.emit)

    def _bring_back(self, chat_ids: list[str], was_open: str) -> None:
        """The chat is opened only once it is out of the trash, or any refresh would close it again."""
        self._write(chat_ids, partial(chats.set_trashed, is_trashed=False))
        if was_open:
            written = self._shelves.of(was_open).db.write(lambda _: None)
            self._tasks.then(written, partial(self._sidebar.chosen.emit, was_open))

    def _write_kept(self, job: Callable[[sqlite3.Connection], object]) -> None:
        self._tasks.then(self._shelves.kept.db.write(job), self.changed.emit)


def _remove_folder(db: sqlite3.Connection, folder_id: int) -> None:
    folders.remove(db, folder_id)
    stored_presets.set_of_folder(db, folder_id, "")  # the next folder may get the same id


def _ids(chosen: Sequence[Chat]) -> list[str]:
    return [chat.id for chat in chosen]
