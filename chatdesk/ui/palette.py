"""Searches the titles and messages of all chats as the user types."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QVBoxLayout, QWidget

from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.store.search import Hit, search
from chatdesk.ui.controls import centred, label, line_up
from chatdesk.ui.listing import Line, Listing
from chatdesk.ui.loop import Tasks
from chatdesk.ui.words import date_text, tr

_HITS = 40
_WIDTH = 640
_SHADE = QColor(0, 0, 0, 90)
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)

Open = Callable[[str, int | None, str], object]  # a chat, a message in it, and the text that was found


class Palette(QWidget):
    """It lies over the window, and is none itself: keys typed while one opened would go to the composer."""

    def __init__(self, window: QWidget, db: Database, tasks: Tasks, open_hit: Open) -> None:
        super().__init__(window)
        self._window, self._had_focus = window, window.focusWidget()
        self._db, self._tasks, self._open_hit = db, tasks, open_hit
        self._search: asyncio.Future[None] | None = None
        self._wants_first = False  # Enter came before the results
        box = QFrame()
        box.setObjectName("palette")
        box.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.query = QLineEdit(placeholderText=tr("Search all chats"), maxLength=300)
        self.query.setAccessibleName(tr("Search all chats"))
        self.results = Listing[tuple[str, int | None, str]](tr("Results"), rows=8)
        self.results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.status = label(style="dim")
        line_up(QVBoxLayout(box), self.query, self.results, self.status, margins=(12, 12, 12, 10), gap=8)
        line_up(QVBoxLayout(self), centred(box, _WIDTH, (16, 80, 16, 16)), None)
        self.query.installEventFilter(self)
        window.installEventFilter(self)
        self.query.textChanged.connect(self._look)
        self.query.returnPressed.connect(self._go)
        self.results.clicked.connect(self._go)

    def begin(self) -> None:
        if self.isHidden():
            self._had_focus = self._window.focusWidget()
        self.resize(self._window.size())
        self.raise_()
        self.show()
        self.query.setFocus()
        self.query.selectAll()
        self._look()

    def dismiss(self) -> None:
        if self._had_focus:
            self._had_focus.setFocus()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), _SHADE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dismiss()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent):
            self.resize(self._window.size())
        elif watched is self.query and isinstance(event, QKeyEvent):
            return self._take_key(event)
        return False

    def _take_key(self, event: QKeyEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()  # the window's commands rest
            return True
        if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in _LIST_KEYS:
            QApplication.sendEvent(self.results, event)
        return event.key() in (*_LIST_KEYS, Qt.Key.Key_Escape, Qt.Key.Key_Tab, Qt.Key.Key_Backtab)

    def _look(self) -> None:
        self._wants_first = False
        if not self._search or self._search.done():
            self._search = self._tasks.start(self._catch_up())

    async def _catch_up(self) -> None:
        """One search at a time, each for whatever has been typed by then."""
        text = None
        while text != self.query.text().strip():
            text = self.query.text().strip()
            if text:
                hits = await self._db.read_long(search, text, _HITS)
                self.results.fill([((h.chat_id, h.message_id, h.needle), _line(h)) for h in hits])
            else:
                recent = self._db.read(chats.recent, _HITS)
                self.results.fill([((c.id, None, ""), Line(c.title, date_text(c.updated))) for c in recent])
        nothing = tr("Nothing found. Try fewer words.") if text else tr("Your chats will be listed here.")
        self.status.setText(tr("Enter opens. Esc closes.") if self.results.lines else nothing)
        if self._wants_first:
            self._open()

    def _go(self) -> None:
        self._wants_first = bool(self._search and not self._search.done())
        if not self._wants_first:
            self._open()

    def _open(self) -> None:
        for hit in self.results.chosen():
            self.dismiss()
            self._open_hit(*hit)


def _line(hit: Hit) -> Line:
    return Line(hit.title, hit.snippet, hit.marks) if hit.message_id else Line(hit.title, tr("In the title"))
