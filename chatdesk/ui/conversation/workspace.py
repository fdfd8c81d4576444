"""Joins the chats to the screen: opens them, sends what is typed, and shows what the turns report."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from PySide6.QtCore import QObject, Signal

from chatdesk.chat import presets, shelves
from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Connect
from chatdesk.chat.order import Draft
from chatdesk.chat.reply import Reply
from chatdesk.model import UserError
from chatdesk.store import branches, chats, settings
from chatdesk.store.database import Database
from chatdesk.ui.conversation.chat_options import ChatOptions
from chatdesk.ui.conversation.model_choice import ModelChoice
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.loop import Tasks
from chatdesk.ui.sidebar.panel import Sidebar
from chatdesk.ui.transcript.branch import Branch


class Workspace(QObject):
    started = Signal()  # the user asked for a new chat
    reply_began = Signal(str)
    reply_asked = Signal(str)  # or has had its answer
    reply_ended = Signal(str)
    comparison_began = Signal(object)  # in the open chat: the id of its first version

    def __init__(
        self,
        db: Database,
        connect: Connect,
        tasks: Tasks,
        pane: Pane,
        models: ModelChoice,
        options: ChatOptions,
    ) -> None:
        super().__init__(pane)
        self._db, self._tasks, self._pane, self._models = db, tasks, pane, models
        self._options = options
        self._sending: asyncio.Future[None] | None = None  # while the files are got ready
        self.shelves = shelves.Shelves(db, connect, self)
        self.sidebar = Sidebar(self.shelves)
        self.sidebar.chosen.connect(self.open_chat)
        pane.composer.editor.submitted.connect(self.send)
        pane.composer.stop.clicked.connect(self.stop)
        options.tools_withdrawn.connect(self.stop)
        self.start_over()

    @property
    def shelf(self) -> Conversations:
        """Of the open chat."""
        return self.shelves.of(self._pane.chat_id)

    def start_over(self) -> None:
        """Open the chat that was last in use."""
        last = self._db.read(chats.get, self._db.read(settings.get, "open chat"))
        self.sidebar.reload()
        self._show(last.id if last else self._db.read(chats.blank))

    def refresh(self) -> None:
        """The store has changed in any way."""
        self.sidebar.reload()
        db, chat_id = self.shelf.db, self._pane.chat_id
        if db.read(chats.is_trashed, chat_id) or (
            self._pane.view.branch.count and not db.read(chats.get, chat_id)
        ):
            self.open_chat(self.shelves.blank(temporary=False))
        else:
            self._pane.reload()

    def open_chat(self, chat_id: str) -> None:
        if chat_id != self._pane.chat_id:
            self._pane.desk.save()
            self._show(chat_id)
        self._models.leave_setup()
        if not self.sidebar.list.hasFocus():
            self._pane.composer.setFocus()

    def open_at(self, chat_id: str, message_id: int | None, text: str) -> None:
        """Show some text in a message, whichever version that is."""

        async def reveal(message_id: int) -> None:
            if (depth := self._db.read(branches.depth_of, message_id)) is None:
                depth = await self._db.write(branches.follow, chat_id, message_id)
            if chat_id == self._pane.chat_id:
                self._pane.reload()
                self._pane.finder.point_out(text, depth)

        self.open_chat(chat_id)
        self._pane.composer.setFocus()
        if message_id:
            self._tasks.start(reveal(message_id))

    def new_chat(self, *, temporary: bool = False) -> None:
        chat_id = self._pane.chat_id
        is_used = self.shelf.is_busy(chat_id) or self.shelf.db.read(chats.get, chat_id)
        if is_used or temporary != shelves.is_temporary(chat_id):
            chat_id = self.shelves.blank(temporary=temporary)
        self.open_chat(chat_id)
        self._pane.composer.setFocus()
        self.started.emit()

    def send(self) -> None:
        tray = self._pane.composer.tray
        if tray.is_empty:
            self._send_draft()
        elif not self._sending or self._sending.done():
            self._sending = self._tasks.start(self._send_when_ready())

    def stop(self) -> bool:
        """Whether there was a reply to stop."""
        self.shelf.stop(self._pane.chat_id)
        return self.shelf.is_busy(self._pane.chat_id)

    def show_busy(self) -> None:
        self._pane.composer.set_busy(self.shelf.is_busy(self._pane.chat_id))

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Everything is stored, nothing can be written, and afterwards the store is read afresh."""
        self._pane.window().setEnabled(False)
        try:
            await self.aclose()
            yield
            self.start_over()
        finally:
            self._pane.window().setEnabled(True)
            self._pane.composer.setFocus()

    async def aclose(self) -> None:
        try:
            await self.shelves.stop_all()
        finally:
            self._pane.desk.save()

    def began(self, chat_id: str, reply: Reply) -> None:
        self.reply_began.emit(chat_id)
        if chat_id == self._pane.chat_id:
            self._pane.reload(to_end=True)
            self._pane.desk.save()  # only now may the stored draft go
            if len(self.shelf.unsaved(chat_id)) > 1:
                self.comparison_began.emit(reply.stored.id)
        self.sidebar.reload()

    def grew(self, chat_id: str) -> None:
        if chat_id == self._pane.chat_id:
            for view in self._pane.transcripts:
                view.refresh_soon()

    def asked(self, chat_id: str) -> None:
        self.grew(chat_id)
        self.sidebar.list.viewport().update()
        self.reply_asked.emit(chat_id)

    def ended(self, chat_id: str) -> None:
        if chat_id == self._pane.chat_id:
            self._pane.reload()
            self.sidebar.reload()
            self.show_busy()
        else:
            self._set_unread(chat_id, True)
        self.reply_ended.emit(chat_id)

    def not_saved(self, chat_id: str, error: UserError, unsent: Draft | None) -> None:
        self._tasks.report(error)
        if unsent:
            self.open_chat(chat_id)
            self._pane.desk.give_back(unsent)

    async def _send_when_ready(self) -> None:
        await self._pane.composer.tray.ready()
        self._send_draft()

    def _send_draft(self) -> None:
        desk = self._pane.desk
        if not (draft := desk.draft).is_empty and (orders := self._options.orders()):
            draft = presets.fill(self._options.template, draft)._replace(typed=draft.text)
            self._tasks.watch(self.shelf.send(self._pane.chat_id, draft, *orders))
            desk.clear()
            self.show_busy()

    def _show(self, chat_id: str) -> None:
        shelf = self.shelves.of(chat_id)
        self._pane.open(Branch(shelf.db, chat_id, shelf.unsaved))
        if len(shelf.unsaved(chat_id)) > 1 and (reply := self._pane.view.branch.reply):
            self.comparison_began.emit(reply.stored.id)
        self.sidebar.mark(chat_id)
        self.show_busy()
        if shelf is self.shelves.kept:
            self._tasks.start(self._db.write(settings.put, "open chat", chat_id))
        if (chat := shelf.db.read(chats.get, chat_id)) and chat.unread:
            self._set_unread(chat_id, False)

    def _set_unread(self, chat_id: str, is_unread: bool) -> None:
        write = self.shelves.of(chat_id).db.write(chats.set_unread, [chat_id], is_unread)
        self._tasks.then(write, self.sidebar.reload)
