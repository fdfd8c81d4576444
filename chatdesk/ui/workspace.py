"""Joins the chats to the screen: sends what is typed, and shows what the turns report."""

from chatdesk.chat.conversations import Conversations
from chatdesk.chat.reply import Reply
from chatdesk.chat.turn import Connect
from chatdesk.model import Role, UserError
from chatdesk.store import chats, settings
from chatdesk.store.database import Database
from chatdesk.ui.controls import Notice
from chatdesk.ui.loop import Tasks
from chatdesk.ui.model_choice import ModelChoice
from chatdesk.ui.pane import Pane
from chatdesk.ui.sidebar import Sidebar
from chatdesk.ui.transcript.branch import Branch


class Workspace:
    def __init__(
        self, db: Database, connect: Connect, tasks: Tasks, pane: Pane, models: ModelChoice, notice: Notice
    ) -> None:
        self._db, self._tasks, self._pane, self._models, self._notice = db, tasks, pane, models, notice
        self._turns = Conversations(db, connect, self)
        self.sidebar = Sidebar(db, self._turns.is_busy)
        self.sidebar.chosen.connect(self.open_chat)
        self.sidebar.new_chat.clicked.connect(self.new_chat)
        pane.composer.editor.submitted.connect(self.send)
        pane.composer.stop.clicked.connect(self.stop)
        pane.does.regenerate.connect(self.regenerate)
        pane.does.choose_version.connect(self._choose_version)
        self.sidebar.reload()
        self._show(db.read(settings.get, "open chat") or db.read(chats.blank))

    def open_chat(self, chat_id: str) -> None:
        self._models.leave_setup()
        if chat_id != self._pane.chat_id:
            self._pane.save()
            self._show(chat_id)
        if not self.sidebar.list.hasFocus():
            self._pane.composer.setFocus()

    def new_chat(self) -> None:
        if self._pane.view.branch.count or self._turns.is_busy(self._pane.chat_id):
            self.open_chat(self._db.read(chats.blank))
        self._models.leave_setup()
        self._pane.composer.setFocus()

    def send(self) -> None:
        editor = self._pane.composer.editor
        if (text := editor.text()).strip() and (target := self._models.require()):
            self._tasks.watch(self._turns.send(self._pane.chat_id, text, target))
            editor.set_text("")
            self._show_busy()

    def regenerate(self, depth: int) -> None:
        if target := self._models.require():
            self._tasks.watch(self._turns.regenerate(self._pane.chat_id, depth, target))
            self._show_busy()

    def regenerate_last(self) -> None:
        branch = self._pane.view.branch
        if branch.count:
            is_reply = branch.bubble(branch.count - 1).message.role is Role.ASSISTANT
            self.regenerate(branch.count - is_reply)

    def stop(self) -> bool:
        """Whether there was a reply to stop."""
        self._turns.stop(self._pane.chat_id)
        return self._turns.is_busy(self._pane.chat_id)

    async def aclose(self) -> None:
        try:
            await self._turns.aclose()
        finally:
            self._pane.save()

    def began(self, chat_id: str, reply: Reply) -> None:
        if chat_id == self._pane.chat_id:
            self._pane.reload(to_end=True)
            self._pane.save()  # only now may the stored draft go
        self.sidebar.reload()

    def grew(self, chat_id: str) -> None:
        if chat_id == self._pane.chat_id:
            self._pane.view.refresh_soon()

    def ended(self, chat_id: str) -> None:
        if chat_id == self._pane.chat_id:
            self._pane.reload()
        self._show_busy()

    def not_saved(self, chat_id: str, error: UserError, unsent: str) -> None:
        self._notice.say(str(error))
        if unsent:
            editor = self._pane.composer.editor
            editor.set_text("\n\n".join(filter(None, (unsent, editor.text()))))

    def _show(self, chat_id: str) -> None:
        self._pane.open(Branch(self._db, chat_id, self._turns.unsaved_reply))
        self._tasks.start(self._db.write(settings.put, "open chat", chat_id))
        self._show_busy()

    def _show_busy(self) -> None:
        self._pane.composer.set_busy(self._turns.is_busy(self._pane.chat_id))
        self.sidebar.mark(self._pane.chat_id)

    def _choose_version(self, depth: int, version: int) -> None:
        async def choose(chat_id: str) -> None:
            await self._turns.choose_version(chat_id, depth, version)
            if chat_id == self._pane.chat_id:
                self._pane.reload(changed_at=depth)

        self._tasks.start(choose(self._pane.chat_id))
