"""The open chat: its transcript and composer, and what the user left in them."""

import asyncio

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from chatdesk.model import Desk
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui.composer import Composer
from chatdesk.ui.controls import Notice, centred, line_up
from chatdesk.ui.header import Header
from chatdesk.ui.loop import Tasks
from chatdesk.ui.theme import COLUMN_WIDTH
from chatdesk.ui.transcript.actions import Actions
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.find import FindBar
from chatdesk.ui.transcript.keyboard import Keyboard
from chatdesk.ui.transcript.layout import SIDE_MARGIN
from chatdesk.ui.transcript.pointer import Pointer
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.words import tr

_SAVE_MS = 600  # after the first unsaved change, however long the typing goes on


class Pane(QWidget):
    def __init__(self, db: Database, tasks: Tasks, notice: Notice) -> None:
        super().__init__()
        self._db, self._tasks = db, tasks
        self.header, self.composer, self.view = (
            Header(),
            Composer(),
            Transcript(Branch(db, "", lambda _: None), 1.0),
        )
        self.finder = FindBar(self.view, tasks)
        self.does = Actions(self.view, tasks)
        self.keyboard = Keyboard(self.view, self.does)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.view)
        below = QWidget()
        line_up(QVBoxLayout(below), notice, self.composer, gap=8)
        column = centred(below, COLUMN_WIDTH, (SIDE_MARGIN, 4, SIDE_MARGIN, 16))
        line_up(QVBoxLayout(self), self.header, self.finder, self.pages, column).setStretchFactor(
            self.pages, 1
        )

        self._desk = Desk()  # as it was last read or saved
        self._unsaved: dict[str, Desk] = {}  # by chat, until the write is through
        self._saver = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._saver.timeout.connect(self.save)
        pointer = Pointer(self.view)
        pointer.pressed.connect(self.does.press)
        pointer.selected.connect(self.does.offer_selection)
        self.does.quoted.connect(self._quote)
        self.keyboard.typed.connect(self._type)
        self.finder.closed.connect(self.composer.setFocus)
        self.header.search.clicked.connect(self.finder.open)
        self.view.grew.connect(self.finder.grew)
        self.view.moved.connect(self._save_soon)
        self.composer.editor.menu_asked.connect(self.keyboard.show_menu)
        self.composer.editor.paged.connect(self.view.turn_page)
        self.composer.editor.textChanged.connect(self._save_soon)

    @property
    def chat_id(self) -> str:
        return self.view.branch.chat_id

    def open(self, branch: Branch) -> None:
        self._desk = self._unsaved.get(branch.chat_id) or self._db.read(chats.desk, branch.chat_id)
        self.view.open(branch, self._desk.bookmark)
        self.composer.editor.set_text(self._desk.draft)
        self._saver.stop()
        self._show_chat()

    def reload(self, *, to_end: bool = False, changed_at: int | None = None) -> None:
        """The stored branch has changed; `changed_at` is where it took another way."""
        self.view.branch.reload()
        if to_end:
            self.view.go_to(None)
        elif changed_at is not None:
            self.view.show_changed(changed_at)
        else:
            self.view.refresh()
        self._show_chat()

    def set_zoom(self, zoom: float) -> None:
        self.view.restyle(zoom)
        self.composer.editor.set_zoom(zoom)

    def save(self) -> None:
        self._saver.stop()
        chat_id, desk = self.chat_id, Desk(self.composer.editor.text(), self.view.stack.bookmark)
        if desk == self._desk and chat_id not in self._unsaved:
            return
        self._desk = self._unsaved[chat_id] = desk

        def saved(write: asyncio.Future[None]) -> None:
            if not write.cancelled() and not write.exception() and self._unsaved.get(chat_id) is desk:
                del self._unsaved[chat_id]

        self._tasks.start(self._db.write(chats.save_desk, chat_id, desk)).add_done_callback(saved)

    def _save_soon(self) -> None:
        if not self._saver.isActive():
            self._saver.start()

    def _show_chat(self) -> None:
        chat = self._db.read(chats.get, self.chat_id)
        self.header.title.setText(chat.title if chat else tr("New chat"))
        if self.finder.isVisible():
            self.finder.search(reveal=False)

    def _type(self, text: str) -> None:
        self.composer.setFocus(Qt.FocusReason.OtherFocusReason)
        self.composer.editor.insertPlainText(text)

    def _quote(self, text: str) -> None:
        editor = self.composer.editor
        editor.moveCursor(QTextCursor.MoveOperation.End)
        quote = "".join(f"> {line}".rstrip() + "\n" for line in text.strip("\n").split("\n"))
        self._type(("" if editor.document().isEmpty() else "\n\n") + quote + "\n")
        editor.ensureCursorVisible()
