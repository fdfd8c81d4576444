"""What changes a chat's tree: editing, regenerating, continuing, branching, deleting and choosing."""

import sqlite3
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from chatdesk.chat import shelves
from chatdesk.chat.order import Draft
from chatdesk.model import Message, Role, Target
from chatdesk.store import branches, chats, messages
from chatdesk.ui.conversation.chat_options import ChatOptions
from chatdesk.ui.conversation.model_choice import ModelChoice
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.transcript.rows.notes import can_continue
from chatdesk.ui.words import tr
lazy from chatdesk.ui.conversation.request_dialog import RequestDialog


class Versions(QObject):
    undoable = Signal(str, str, object)  # what was done, in which chat, and a function that takes it back
    comparison_asked = Signal(object)  # the id of one of the versions

    def __init__(
        self, workspace: Workspace, pane: Pane, models: ModelChoice, options: ChatOptions, tasks: Tasks
    ) -> None:
        super().__init__(pane)
        self._options = options
        self._workspace, self._pane, self._models, self._tasks = workspace, pane, models, tasks
        pane.does.asked.connect(self._do)
        pane.does.menu_opening.connect(self._extend_menu)
        pane.composer.editor.edit_asked.connect(self.edit_last)

    def edit_last(self) -> None:
        if message := self._pane.view.branch.last(lambda message: message.role is Role.USER):
            self._pane.desk.edit(Draft.version_of(message))

    def regenerate_last(self) -> None:
        if message := self._pane.view.branch.last(lambda _: True):
            self._regenerate(message.id if message.role is Role.ASSISTANT else None)

    def draw_line(self) -> None:
        """Below the last message; or take away the one that is there."""
        if message := self._pane.view.branch.last(lambda _: True):
            self._do(Action.END_CONTEXT, message)

    def show_request(self, reply: Message | None = None) -> None:
        """That of the last reply, unless another is given."""
        branch = self._pane.view.branch
        if reply := reply or branch.last(lambda message: message.role is Role.ASSISTANT):
            RequestDialog(self._pane, branch.db, self._tasks, branch.chat_id, reply).open()

    def _do(self, action: Action, message: Message) -> None:
        match action:
            case Action.RETRY if message.role is Role.ASSISTANT:
                self._regenerate(message.id)
            case Action.RETRY:  # on a question: its reply
                branch, below = self._pane.view.branch, message.depth + 1
                reply = branch.bubble(below).message if below < branch.count else None
                if not reply or reply.role is Role.ASSISTANT:
                    self._regenerate(reply.id if reply else None)
            case Action.CONTINUE:
                self._regenerate(message.id, goes_on=True)
            case Action.CLEAR_SETTING if message.failure:
                self._options.clear(message.failure.remedy)
                self._regenerate(message.id)
            case Action.PIN:
                self._mark(messages.set_pinned, message.id, not message.pinned)
            case Action.END_CONTEXT:
                self._mark(messages.set_ends_context, message.id, not message.ends_context)
            case Action.SHOW_REQUEST:
                self.show_request(message if message.role is Role.ASSISTANT else None)
            case Action.SET_UP:
                self._models.show_setup()
            case Action.EDIT if message.role is Role.USER:
                self._pane.desk.edit(Draft.version_of(message))
            case Action.DELETE:
                self._tasks.start(self._delete(self._pane.chat_id, message))
            case Action.PREVIOUS_VERSION | Action.NEXT_VERSION:
                version = message.version + (1 if action is Action.NEXT_VERSION else -1)
                if 1 <= version <= message.versions:
                    self._choose(self._pane.chat_id, message.depth, version)

    def _extend_menu(self, menu: QMenu, message: Message) -> None:
        is_stored = message.id not in self._workspace.shelf.unsaved(self._pane.chat_id)
        if message.role is Role.USER:
            menu.addAction(tr("Edit"), partial(self._do, Action.EDIT, message))
        elif message.role is Role.ASSISTANT:
            if is_stored and can_continue(message):
                menu.addAction(tr("Continue"), partial(self._do, Action.CONTINUE, message))
            menu.addAction(
                tr("Retry") if message.failure else tr("Regenerate"), partial(self._do, Action.RETRY, message)
            )
            self._models.list_in(menu.addMenu(tr("Regenerate with")), partial(self._regenerate, message.id))
            if message.versions > 1:
                menu.addAction(
                    tr("Show the versions side by side"), partial(self.comparison_asked.emit, message.id)
                )
        if is_stored:
            self._add_context_actions(menu, message)
            fork = partial(self._fork, self._pane.chat_id, message.depth)
            menu.addAction(tr("Branch into a new chat"), lambda: self._tasks.call(fork))
        menu.addAction(tr("Delete"), partial(self._do, Action.DELETE, message))

    def _add_context_actions(self, menu: QMenu, message: Message) -> None:
        title = tr("Unpin the message") if message.pinned else tr("Pin, to keep it in the context")
        menu.addAction(title, partial(self._do, Action.PIN, message))
        is_reply = message.role is Role.ASSISTANT
        if is_reply or message.depth:  # the line goes below a reply, and above a question
            above = message if is_reply else self._pane.view.branch.bubble(message.depth - 1).message
            title = tr("Remove the context line") if above.ends_context else tr("New context from here")
            menu.addAction(title, partial(self._do, Action.END_CONTEXT, above))
        if is_reply:
            menu.addAction(tr("Show request"), partial(self.show_request, message))

    def _mark(
        self, job: Callable[[sqlite3.Connection, int, bool], None], message_id: int, is_on: bool
    ) -> None:
        self._tasks.then(self._workspace.shelf.db.write(job, message_id, is_on), self._pane.reload)

    def _regenerate(
        self, reply_id: int | None, target: Target | None = None, *, goes_on: bool = False
    ) -> None:
        if order := self._options.order(target):
            self._tasks.watch(
                self._workspace.shelf.regenerate(self._pane.chat_id, reply_id, order, goes_on=goes_on)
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
