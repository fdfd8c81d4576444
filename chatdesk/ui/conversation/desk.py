"""Keeps the draft, an edit in progress and the reading position of each chat."""

import asyncio
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from chatdesk.chat.order import Draft
from chatdesk.model import Desk
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui.conversation.composer import Composer
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import tr

_SAVE_MS = 750  # after the first unsaved change, however long the typing goes on
_EMPTY = Draft("")


class DeskKeeper(QObject):
    undoable = Signal(str, str, object)  # what was done, in which chat, and a function that takes it back

    def __init__(self, composer: Composer, view: Transcript, tasks: Tasks) -> None:
        super().__init__(view)
        self.banner = Notice()
        self.editing: int | None = None
        self._keys = {"send": "", "cancel": "Esc"}
        self._put_by = self._unedited = _EMPTY
        self._editor, self._tray, self._view, self._tasks = composer.editor, composer.tray, view, tasks
        self._stored = Desk()  # as it was last read or saved
        self._unsaved: dict[str, tuple[Database, Desk]] = {}  # by chat, until the write is through
        self._saver = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._saver.timeout.connect(self.save)
        view.moved.connect(self._save_soon)
        composer.editor.textChanged.connect(self._save_soon)
        composer.tray.changed.connect(self.save)

    @property
    def draft(self) -> Draft:
        return Draft(self._editor.text(), self._tray.files, self.editing)

    def name_keys(self, **keys: str) -> None:
        """Those that the banner shows: `send` and `cancel`."""
        self._keys |= keys
        self._show_banner()

    def open(self, branch: Branch) -> None:
        unsaved = self._unsaved.get(branch.chat_id)
        desk = self._stored = unsaved[1] if unsaved else branch.db.read(chats.desk, branch.chat_id)
        self._view.open(branch, desk.bookmark)
        self._show(Draft(desk.draft, desk.files, desk.editing), Draft(desk.put_by, desk.put_by_files))
        self._saver.stop()

    def edit(self, version: Draft, *, is_changed: bool = False) -> None:
        """Put the draft by, and a message in its place."""
        self.end_edit()
        self._show(version, self.draft)
        self._unedited = _EMPTY if is_changed else version
        self._editor.setFocus()

    def end_edit(self) -> bool:
        """Whether there was one."""
        if not self.editing:
            return False
        version, unedited = self.draft, self._unedited
        self.clear()
        if not version.is_empty and version != unedited:
            resume = partial(self.edit, version, is_changed=True)
            self.undoable.emit(tr("Edit discarded."), self._view.branch.chat_id, resume)
        return True

    def give_back(self, unsent: Draft) -> None:
        if unsent.editing:
            self.edit(unsent, is_changed=True)
        else:
            text, files, editing, _ = self.draft
            text = "\n\n".join(filter(None, (unsent.typed or unsent.text, text)))
            self._show(Draft(text, (*unsent.files, *files), editing), self._put_by)

    def clear(self) -> None:
        """Leave only what was put by."""
        self._show(self._put_by, _EMPTY)

    def save(self) -> None:
        self._saver.stop()
        branch, (text, files, editing, _), put_by = self._view.branch, self.draft, self._put_by
        desk = Desk(text, self._view.stack.bookmark, editing, put_by.text, files, put_by.files)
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

    def _show(self, draft: Draft, put_by: Draft) -> None:
        self.editing, self._put_by, self._unedited = draft.editing, put_by, _EMPTY
        self._editor.set_text(draft.text)
        self._tray.show_files(self._view.branch.db, draft.files)
        self._save_soon()
        self._show_banner()

    def _show_banner(self) -> None:
        if self.editing:
            text = tr("Editing. {} sends a new version.").format(self._keys["send"])
            self.banner.say(text, tr("Cancel"), self.end_edit, keys=self._keys["cancel"], lasting=True)
        else:
            self.banner.hide()
