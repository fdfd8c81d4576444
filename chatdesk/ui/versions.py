"""What changes a chat's tree: editing, regenerating, continuing, branching, deleting and choosing."""

import sqlite3
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from chatdesk.chat import shelves
from chatdesk.model import Message, Role, Target
from chatdesk.store import branches, chats, messages
from chatdesk.ui.loop import Tasks
from chatdesk.ui.model_choice import ModelChoice
from chatdesk.ui.pane import Pane
from chatdesk.ui.transcript.row import Action
from chatdesk.ui.transcript.trim import can_continue
from chatdesk.ui.words import tr
from chatdesk.ui.workspace import Workspace


class Versions(QObject):
    undoable = Signal(str, object)  # what was done, and a function that takes it back

    def __init__(self, workspace: Workspace, pane: Pane, models: ModelChoice, tasks: Tasks) -> None:
        super().__init__(pane)
        self._workspace, self._pane, self._models, self._tasks = workspace, pane, models, tasks
        pane.does.asked.connect(self._do)
        pane.does.menu_opening.connect(self._extend_menu)
        pane.composer.editor.edit_asked.connect(self.edit_last)

    def edit_last(self) -> None:
        if message := self._pane.view.branch.last(lambda message: message.role is Role.USER):
            self._pane.desk.edit(message)

    def regenerate_last(self) -> None:
        if message := self._pane.view.branch.last(lambda _: True):
            self._regenerate(message.depth + (message.role is not Role.ASSISTANT))

    def _do(self, action: Action, message: Message) -> None:
        match action:
            case Action.RETRY:
                self._regenerate(message.depth)
            case Action.CONTINUE:
                self._regenerate(message.depth, beginning=message.text)
            case Action.SET_UP:
                self._models.show_setup()
            case Action.DELETE:
                self._tasks.start(self._delete(self._pane.chat_id, message.depth))
            case Action.PREVIOUS_VERSION | Action.NEXT_VERSION:
                version = message.version + (1 if action is Action.NEXT_VERSION else -1)
                if 1 <= version <= message.versions:
                    self._choose(self._pane.chat_id, message.depth, version)

    def _extend_menu(self, menu: QMenu, message: Message) -> None:
        if message.role is Role.USER:
            menu.addAction(tr("Edit"), lambda: self._pane.desk.edit(message))
        elif message.role is Role.ASSISTANT:
            if can_continue(message):
                menu.addAction(tr("Continue"), partial(self._do, Action.CONTINUE, message))
            menu.addAction(
                tr("Retry") if message.failure else tr("Regenerate"), partial(self._do, Action.RETRY, message)
            )
            self._models.list_in(
                menu.addMenu(tr("Regenerate with")), partial(self._regenerate, message.depth)
            )
        menu.addAction(
            tr("Branch into a new chat"),
            lambda: self._tasks.start(self._fork(self._pane.chat_id, message.depth)),
        )
        menu.addAction(tr("Delete"), partial(self._do, Action.DELETE, message))

    def _regenerate(self, depth: int, target: Target | None = None, beginning: str = "") -> None:
        if target := target or self._models.require():
            self._tasks.watch(self._workspace.shelf.regenerate(self._pane.chat_id, depth, target, beginning))
            self._workspace.show_busy()

    def _choose(self, chat_id: str, depth: int, version: int) -> None:
        self._change(chat_id, depth, lambda db: branches.choose_version(db, chat_id, depth, version))

    def _change(self, chat_id: str, depth: int, job: Callable[[sqlite3.Connection], object]) -> None:
        change = self._workspace.shelves.of(chat_id).change(chat_id, job)
        self._tasks.then(change, partial(self._show_changed, chat_id, depth))

    def _show_changed(self, chat_id: str, depth: int) -> None:
        if chat_id == self._pane.chat_id:
            self._pane.reload(changed_at=depth)

    async def _delete(self, chat_id: str, depth: int) -> None:
        shelf = self._workspace.shelves.of(chat_id)
        deletion = await shelf.change(chat_id, lambda db: branches.delete(db, chat_id, depth))
        self._show_changed(chat_id, depth)
        undo = partial(self._change, chat_id, depth, lambda db: branches.undelete(db, deletion))
        self.undoable.emit(tr("Message deleted."), undo)

    async def _fork(self, chat_id: str, depth: int) -> None:
        new_id = shelves.new_id(temporary=shelves.is_temporary(chat_id))
        title = tr("{} (branch)").format(self._pane.header.title.text())

        def fork(db: sqlite3.Connection) -> None:
            chats.touch(db, new_id, title)
            chats.rename(db, new_id, title)
            messages.fork(db, chat_id, depth, new_id)

        await self._workspace.shelves.of(chat_id).db.write(fork)
        self._workspace.sidebar.reload()
        self._workspace.open_chat(new_id)
