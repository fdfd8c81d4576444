"""Tells the user, while they are in another program, that a reply has ended or waits for them."""

import asyncio
import importlib
import sqlite3
import sys
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from chatdesk.chat.shelves import is_temporary
from chatdesk.model import Message, Outcome
from chatdesk.store import branches, chats, messages
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.desktop.tray_icon import TrayIcon
from chatdesk.ui.loop import Tasks
from chatdesk.ui.preferences import Preferences
from chatdesk.ui.words import tr

_LENGTH = 160


class Notifier(QObject):
    clicked = Signal(str, str)  # the chat, and Wayland's token for taking the focus

    def __init__(self, workspace: Workspace, preferences: Preferences, tray: TrayIcon, tasks: Tasks) -> None:
        super().__init__(workspace)
        self._shelves, self._preferences, self._tray, self._tasks = (
            workspace.shelves,
            preferences,
            tray,
            tasks,
        )
        self._shown: dict[str, asyncio.Future[None]] = {}  # by chat
        workspace.reply_ended.connect(self._ended)
        workspace.reply_asked.connect(self._asked)
        workspace.reply_began.connect(self.withdraw)

    def withdraw(self, chat_id: str) -> None:
        if shown := self._shown.pop(chat_id, None):
            shown.cancel()

    def _ended(self, chat_id: str) -> None:
        if not self._shelves.of(chat_id).is_busy(chat_id):
            self._begin(chat_id, asks=False)

    def _asked(self, chat_id: str) -> None:
        """Calls that wait together share one notification."""
        if not self._shelves.of(chat_id).is_waiting(chat_id):
            self.withdraw(chat_id)
        elif chat_id not in self._shown:
            self._begin(chat_id, asks=True)

    def _begin(self, chat_id: str, *, asks: bool) -> None:
        self.withdraw(chat_id)
        active = QApplication.activeWindow()
        if self._preferences.get("notifications") and (not active or active.isMinimized()):
            self._shown[chat_id] = self._tasks.start(self._tell(chat_id, asks))

    async def _tell(self, chat_id: str, asks: bool) -> None:
        title, reply = await self._shelves.of(chat_id).db.read_long(_last, chat_id)
        if not reply or reply.outcome is Outcome.STOPPED:
            return
        is_private = is_temporary(chat_id)
        title = tr("Temporary chat") if is_private else _excerpt(title)
        text = tr("The reply is waiting for your approval.") if asks else _news(reply, is_private)
        if sys.platform == "linux":
            bus = await asyncio.to_thread(importlib.import_module, "chatdesk.ui.desktop.freedesktop")
            await bus.notify(title, text, tr("Open"), partial(self.clicked.emit, chat_id))
        else:
            await self._tray.notify(title, text, partial(self.clicked.emit, chat_id, ""))


def _last(db: sqlite3.Connection, chat_id: str) -> tuple[str, Message | None]:
    if not (chat := chats.get(db, chat_id)):
        return "", None
    return chat.title, next(iter(messages.page(db, chat_id, branches.count(db, chat_id) - 1)), None)


def _news(reply: Message, is_private: bool) -> str:
    if reply.outcome in (Outcome.ERROR, Outcome.INTERRUPTED):
        return tr("The reply failed.")
    return ("" if is_private else _excerpt(reply.text)) or tr("The reply is ready.")


def _excerpt(text: str) -> str:
    words = "".join(filter(str.isprintable, " ".join(text.lstrip()[: 4 * _LENGTH].split())))
    return words if len(words) <= _LENGTH else f"{words[: _LENGTH - 1]}…"
