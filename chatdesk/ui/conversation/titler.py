"""Has a chat named after its first complete reply, unless the user has turned that off."""

import asyncio

from chatdesk.chat.directory import Connect
from chatdesk.chat.titles import improve_title, who_can_name
from chatdesk.model import Target
from chatdesk.store.database import Database
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.loop import Tasks
from chatdesk.ui.preferences import Preferences

SETTING = "model titles"


class Titler:
    def __init__(
        self, db: Database, connect: Connect, tasks: Tasks, workspace: Workspace, preferences: Preferences
    ) -> None:
        self._preferences = preferences
        self._db, self._connect, self._tasks, self._workspace = db, connect, tasks, workspace
        self._asking: dict[str, asyncio.Future[None]] = {}
        workspace.reply_began.connect(self._make_way)
        workspace.reply_ended.connect(self._ask)

    def _make_way(self, chat_id: str) -> None:
        """A local model answers one request at a time. The title is asked for after the next reply."""
        if asking := self._asking.pop(chat_id, None):
            asking.cancel()

    def _ask(self, chat_id: str) -> None:
        if self._preferences.get(SETTING) and (target := self._db.read(who_can_name, chat_id)):
            self._make_way(chat_id)
            self._asking[chat_id] = self._tasks.start(self._improve(chat_id, target))

    async def _improve(self, chat_id: str, target: Target) -> None:
        await improve_title(self._db, self._connect, chat_id, target)
        self._asking.pop(chat_id, None)
        self._workspace.refresh()
