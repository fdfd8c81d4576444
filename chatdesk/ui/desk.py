"""Keeps the draft, an edit in progress and the reading position of each chat."""

import asyncio
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from chatdesk.model import Desk
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui.composer import Editor
from chatdesk.ui.loop import Tasks
from chatdesk.ui.notice import Notice
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.words import tr

_SAVE_MS = 750  # after the first unsaved change, however long the typing goes on


class DeskKeeper(QObject):
    undoable = Signal(str, str, object)  # what was done, in which chat, and a function that takes it back

    def __init__(self, editor: Editor, view: Transcript, tasks: Tasks) -> None:
        super().__init__(view)
        self.banner = Notice()
        self.editing: int | None = None
        self._put_by = self._unedited = ""
        self._editor, self._view, self._tasks = editor, view, tasks
        self._stored = Desk()  # as it was last read or saved
        self._unsaved: dict[str, tuple[Database, Desk]] = {}  # by chat, until the write is through
        self._saver = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._saver.timeout.connect(self.save)
        view.moved.connect(self._save_soon)
        editor.textChanged.connect(self._save_soon)

    def open(self, branch: Branch) -> None:
        unsaved = self._unsaved.get(branch.chat_id)
        desk = self._stored = unsaved[1] if unsaved else branch.db.read(chats.desk, branch.chat_id)
        self._view.open(branch, desk.bookmark)
        self._editor.set_text(desk.draft)
        self._set_editing(desk.editing, desk.put_by)
        self._saver.stop()

    def edit(self, message_id: int, text: str, *, is_changed: bool = False) -> None:
        """Put the draft by, and a message in its place."""
        self.end_edit()
        self._set_editing(message_id, self._editor.text())
        self._unedited = "" if is_changed else text
        self._editor.set_text(text)
        self._editor.setFocus()

    def end_edit(self) -> bool:
        """Whether there was one."""
        if not (message_id := self.editing):
            return False
        text, unedited = self._editor.text(), self._unedited
        self.clear()
        if text.strip() and text != unedited:
            resume = partial(self.edit, message_id, text, is_changed=True)
            self.undoable.emit(tr("Edit discarded."), self._view.branch.chat_id, resume)
        return True

    def give_back(self, text: str, editing: int | None) -> None:
        """It could not be sent."""
        if editing:
            self.edit(editing, text, is_changed=True)
        else:
            self._editor.set_text("\n\n".join(filter(None, (text, self._editor.text()))))

    def clear(self) -> None:
        """Leave only what was put by."""
        self._editor.set_text(self._put_by)
        self._set_editing(None, "")

    def save(self) -> None:
        self._saver.stop()
        branch, desk = (
            self._view.branch,
            Desk(self._editor.text(), self._view.stack.bookmark, self.editing, self._put_by),
        )
        if desk != self._stored:
            self._stored = desk
            self._unsaved[branch.chat_id] = branch.db, desk
            self._tasks.start(self._write(branch.chat_id))

    async def save_again(self) -> None:
        """Store the desks whose last write failed."""
        await asyncio.gather(*map(self._write, self._unsaved))

    def _write(self, chat_id: str) -> asyncio.Future[None]:
        db, desk = self._unsaved[chat_id]
        write = db.write(chats.save_desk, chat_id, desk)
        write.add_done_callback(partial(self._written, chat_id, self._unsaved[chat_id]))
        return write

    def _written(self, chat_id: str, what: object, write: asyncio.Future[None]) -> None:
        if not write.cancelled() and not write.exception() and self._unsaved.get(chat_id) is what:
            del self._unsaved[chat_id]

    def _save_soon(self) -> None:
        if not self._saver.isActive():
            self._saver.start()

    def _set_editing(self, message_id: int | None, put_by: str) -> None:
        self.editing, self._put_by, self._unedited = message_id, put_by, ""
        if message_id:
            text = tr("Editing. Enter sends a new version.")
            self.banner.say(text, tr("Cancel"), self.end_edit, keys=tr("Esc"), lasting=True)
        else:
            self.banner.hide()
