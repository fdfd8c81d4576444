"""The list of chats, newest first and grouped by day."""

from collections.abc import Callable
from datetime import date

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
)

from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui import theme
from chatdesk.ui.controls import Button, line_up
from chatdesk.ui.icons import fill_rounded
from chatdesk.ui.words import tooltip, tr

WIDTH = 260
PAGE = 80
_CHAT_ID = Qt.ItemDataRole.UserRole


class _Rows(QStyledItemDelegate):
    def __init__(self, view: QListWidget, is_busy: Callable[[str], bool]) -> None:
        super().__init__(view)
        self._is_busy = is_busy

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 34)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        c, chat_id, state = theme.colours(), index.data(_CHAT_ID), QStyle.StateFlag
        rect = QRectF(10, option.rect.top(), option.rect.width() - 20, option.rect.height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if chat_id and option.state & (state.State_Selected | state.State_MouseOver):
            fill_rounded(painter, rect, 8, c.user if option.state & state.State_HasFocus else c.selected)
        words = rect.adjusted(10, 0 if chat_id else 8, -8, 0)
        if chat_id and self._is_busy(chat_id):
            fill_rounded(painter, QRectF(rect.right() - 17, rect.center().y() - 3.5, 7, 7), 3.5, c.accent)
            words.adjust(0, 0, -14, 0)
        painter.setFont(theme.font(14 if chat_id else 12))
        painter.setPen(c.text if chat_id else c.dim)
        text = painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideRight, int(words.width()))
        painter.drawText(words, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self, db: Database, is_busy: Callable[[str], bool]) -> None:
        super().__init__()
        self._db, self._current, self._limit = db, "", PAGE
        self.setObjectName("sidebar")
        self.setFixedWidth(WIDTH)
        self.new_chat = Button(tr("New chat"), "plus")
        self.models = Button(tr("Models"), "sliders")
        for button in (self.new_chat, self.models):
            button.setFont(theme.font())
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            button.setFixedHeight(34)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setMouseTracking(True)
        self.list.setAccessibleName(tr("Chats"))
        self.list.setItemDelegate(_Rows(self.list, is_busy))
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemSelectionChanged.connect(self._choose)
        self.list.verticalScrollBar().valueChanged.connect(self._load_more)
        top, bottom = (
            line_up(QVBoxLayout(), b, margins=(10, 10, 10, 10)) for b in (self.new_chat, self.models)
        )
        line_up(QVBoxLayout(self), top, self.list, bottom, margins=(0, 0, 1, 0))

    def reload(self) -> None:
        bar, group = self.list.verticalScrollBar(), ""
        with QSignalBlocker(self.list):
            scrolled = bar.value()
            self.list.clear()
            for chat in self._db.read(chats.recent, self._limit):
                if group != (group := _day_group(chat.updated)):
                    QListWidgetItem(group, self.list).setFlags(Qt.ItemFlag.NoItemFlags)
                item = QListWidgetItem(chat.title, self.list)
                item.setData(_CHAT_ID, chat.id)
                item.setToolTip(tooltip(chat.title))
        self.mark(self._current)
        if scrolled:
            self.list.doItemsLayout()
            bar.setValue(scrolled)

    def mark(self, chat_id: str) -> None:
        self._current, ids = chat_id, self._ids()
        with QSignalBlocker(self.list):
            self.list.clearSelection()
            if chat_id in ids:
                self.list.setCurrentRow(ids.index(chat_id))
        self.list.viewport().update()

    def step(self, by: int) -> None:
        if ids := list(filter(None, self._ids())):
            at = ids.index(self._current) + by if self._current in ids else 0
            self.chosen.emit(ids[at % len(ids)])

    def _ids(self) -> list[str]:
        return [self.list.item(row).data(_CHAT_ID) for row in range(self.list.count())]

    def _choose(self) -> None:
        for item in self.list.selectedItems():
            self.chosen.emit(item.data(_CHAT_ID))

    def _load_more(self, value: int) -> None:
        if value == self.list.verticalScrollBar().maximum() and self.list.count() > self._limit:
            self._limit *= 2
            self.reload()


def _day_group(timestamp: float) -> str:
    days = (date.today() - date.fromtimestamp(timestamp)).days
    names = ((0, tr("Today")), (1, tr("Yesterday")), (7, tr("Last 7 days")), (30, tr("Last 30 days")))
    return next((name for most, name in names if days <= most), tr("Older"))
