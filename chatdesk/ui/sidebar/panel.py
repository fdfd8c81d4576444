"""The sidebar: its buttons, and as many chats as have been scrolled to."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QVBoxLayout

from chatdesk.chat.shelves import Shelves
from chatdesk.ui import theme
from chatdesk.ui.sidebar import entries
from chatdesk.ui.sidebar.chat_list import ROW_HEIGHT, ChatList
from chatdesk.ui.widgets.controls import Button, label, line_up
from chatdesk.ui.words import tr

WIDTH = 260
PAGE = 80


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self, shelves: Shelves) -> None:
        super().__init__()
        self.current = ""
        self._shelves, self._limit = shelves, PAGE
        self.setObjectName("sidebar")
        self.setFixedWidth(WIDTH)
        self.new_chat, self.search = _button(tr("New chat"), "plus"), _button(tr("Search"), "search")
        self.trash, self.settings = _button(tr("Trash"), "trash"), _button(tr("Settings"), "sliders")
        self.list = ChatList(shelves.of)
        self.list.picked.connect(self._choose)
        self.list.left.connect(lambda: self.mark(self.current))
        self.list.passed.connect(self._choose)
        self.list.verticalScrollBar().valueChanged.connect(self._load_more)
        self._empty = label(tr("Send a message, and its chat is listed here."), "dim")
        self._empty.setContentsMargins(10, 12, 10, 0)
        top = line_up(QVBoxLayout(), self.new_chat, self.search, self._empty, margins=(10, 10, 10, 4))
        bottom = line_up(QVBoxLayout(), self.trash, self.settings, margins=(10, 6, 10, 10))
        line_up(QVBoxLayout(self), top, self.list, bottom, margins=(0, 0, 1, 0))

    def reload(self) -> None:
        kept, temporary = self._shelves.kept, self._shelves.temporary
        found = (temporary.db.read(entries.temporary) if temporary else []) + kept.db.read(
            entries.kept, self._limit
        )
        self._empty.setHidden(bool(found))
        if found != self.list.entries:
            self.list.fill(found)
        if not self.list.selected():
            self.list.select([self.current])
        self.list.viewport().update()

    def mark(self, chat_id: str) -> None:
        self.current = chat_id
        self.list.select([chat_id])

    def settle(self) -> None:
        """After the mouse has dealt with other rows, mark the open chat again."""
        if not self.list.hasFocus():
            self.mark(self.current)

    def step(self, by: int) -> None:
        if ids := [entry.chat.id for entry in self.list.entries if entry.chat]:
            at = ids.index(self.current) + by if self.current in ids else 0
            self.chosen.emit(ids[at % len(ids)])

    def _choose(self, entry: entries.Entry) -> None:
        if entry.chat:
            self.chosen.emit(entry.chat.id)

    def _load_more(self, value: int) -> None:
        if value == self.list.verticalScrollBar().maximum() and len(self.list.entries) > self._limit:
            self._limit += self._limit // 2
            self.reload()


def _button(text: str, icon: str) -> Button:
    button = Button(text, icon)
    button.setFont(theme.font())
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    button.setFixedHeight(ROW_HEIGHT)
    return button
