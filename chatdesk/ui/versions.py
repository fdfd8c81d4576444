"""What changes a chat's tree: editing, regenerating, continuing, branching, deleting and choosing."""

import sqlite3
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
    undoable = Signal(str, str, object)  # what was done, in which chat, and a function that takes it back

    def __init__(self, workspace: Workspace, pane: Pane, models: ModelChoice, tasks: Tasks) -> None:
        super().__init__(pane)
        self._workspace, self._pane, self._models, self._tasks = workspace, pane, models, tasks
        pane.does.asked.connect(self._do)
        pane.does.menu_opening.connect(self._extend_menu)
        pane.composer.editor.edit_asked.connect(self.edit_last)

    def edit_last(self) -> None:
        if message := self._pane.view.branch.last(lambda message: message.role is Role.USER):
            self._pane.desk.edit(message.id, message.text)

    def regenerate_last(self) -> None:
        if message := self._pane.view.branch.last(lambda _: True):
            self._regenerate(message.id if message.role is Role.ASSISTANT else None)

    def _do(self, action: Action, message: Message) -> None:
        match action:
            case Action.RETRY:
                self._regenerate(message.id)
            case Action.CONTINUE:
                self._regenerate(message.id, beginning=message.text)
            case Action.SET_UP:
                self._models.show_setup()
            case Action.DELETE:
                self._tasks.start(self._delete(self._pane.chat_id, message))
            case Action.PREVIOUS_VERSION | Action.NEXT_VERSION:
                version = message.version + (1 if action is Action.NEXT_VERSION else -1)
                if 1 <= version <= message.versions:
                    self._choose(self._pane.chat_id, message.depth, version)

    def _extend_menu(self, menu: QMenu, message: Message) -> None:
        reply = self._workspace.shelf.unsaved_reply(self._pane.chat_id)
        is_stored = not reply or reply.stored.id != message.id
        if message.role is Role.USER:
            menu.addAction(tr("Edit"), lambda: self._pane.desk.edit(message.id, message.text))
        elif message.role is Role.ASSISTANT:
            if is_stored and can_continue(message):
                menu.addAction(tr("Continue"), partial(self._do, Action.CONTINUE, message))
            menu.addAction(
                tr("Retry") if message.failure else tr("Regenerate"), partial(self._do, Action.RETRY, message)
            )
            self._models.list_in(menu.addMenu(tr("Regenerate with")), partial(self._regenerate, message.id))
        if is_stored:
            fork = partial(self._fork, self._pane.chat_id, message.depth)
            menu.addAction(tr("Branch into a new chat"), lambda: self._tasks.call(fork))
        menu.addAction(tr("Delete"), partial(self._do, Action.DELETE, message))

    def _regenerate(self, reply_id: int | None, target: Target | None = None, beginning: str = "") -> None:
        if target := target or self._models.require():
            self._tasks.watch(
                self._workspace.shelf.regenerate(self._pane.chat_id, reply_id, target, beginning)
            )
            self._workspace.show_busy()

    def _choose(self, chat_id: str, depth: int, version: int) -> None:
        write = self._workspace.shelf.db.write(branches.choose_version, chat_id, depth, version)
        self._tasks.then(write, partial(self._show_changed, chat_id, depth))

    def _show_changed(self, chat_id: str, depth: int) -> None:
        if chat_id == self._pane.chat_id:
            self._pane.reload(changed_at=depth)

    async def _delete(self, chat_id: str, message: Message) -> None:
        def undelete(db: sqlite3.Connection) -> None:
            for deletion in deletions:
                branches.undelete(db, deletion)

        shelf, show = self._workspace.shelves.of(chat_id), partial(self._show_changed, chat_id, message.depth)
        if deletions := await shelf.change(
            chat_id, lambda db: branches.delete_version(db, chat_id, message.id)
        ):
            show()
            more = tr("Version deleted, with the messages after it: {:,}.").format(len(deletions) - 1)
            text = more if deletions[1:] else tr("Message deleted.")
            self.undoable.emit(text, chat_id, lambda: self._tasks.then(shelf.change(chat_id, undelete), show))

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
