"""Shows the sidebar's entries, and lets them be selected and dragged."""

from collections.abc import Callable, Collection

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QPoint,
    QPointF,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QContextMenuEvent,
    QDrag,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import (
    QApplication,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QWidget,
)

from chatdesk.chat.conversations import Conversations
from chatdesk.model import Chat
from chatdesk.ui import theme
from chatdesk.ui.sidebar.entries import Entry
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon, paint_line
from chatdesk.ui.widgets.listing import Index
from chatdesk.ui.words import tooltip, tr

CHATS_TYPE = "application/x-chatdesk-chats"
ROW_HEIGHT = 34

_MULTIPLE = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class _Model(QStringListModel):
    def __init__(self, entries: list[Entry]) -> None:
        super().__init__()
        self._entries = entries

    def flags(self, index: Index) -> Qt.ItemFlag:
        flag = Qt.ItemFlag
        is_heading = not 0 <= index.row() < len(self._entries) or self._entries[index.row()].key is None
        return (
            flag.NoItemFlags
            if is_heading
            else flag.ItemIsEnabled | flag.ItemIsSelectable | flag.ItemIsDragEnabled
        )


class ChatList(QListView):
    picked = Signal(object)  # an Entry, by a click or Enter
    passed = Signal(object)  # an Entry, by the arrow keys
    dropped = Signal(list, object)  # the ids of chats, and the Entry that they fell on
    menu_asked = Signal(QPoint)
    delete_asked = Signal()
    left = Signal()

    def __init__(self, shelf_of: Callable[[str], Conversations]) -> None:
        super().__init__()
        self.setViewport(QWidget())  # as in the transcript, for a quicker launch
        self.entries: list[Entry] = []
        self.drop_target: Entry | None = None
        self._model = _Model(self.entries)
        self.setModel(self._model)
        self.setAccessibleName(tr("Chats"))
        self.setItemDelegate(_Rows(self, shelf_of))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QListView.DragDropMode.DragDrop)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._click)

    def fill(self, entries: list[Entry]) -> None:
        keys, bar = [entry.key for entry in self.selected()], self.verticalScrollBar()
        scrolled, self.entries[:] = bar.value(), entries
        self._model.setStringList([entry.title for entry in entries])
        self.select(keys)
        if scrolled:
            self.doItemsLayout()
            bar.setValue(scrolled)

    def selected(self) -> list[Entry]:
        return [self.entries[row] for row in sorted(index.row() for index in self.selectedIndexes())]

    def select(self, keys: Collection[str | int | None]) -> None:
        wanted, selection = set(keys), QItemSelection()
        indexes = [self._model.index(row) for row, entry in enumerate(self.entries) if entry.key in wanted]
        for index in indexes:
            selection.select(index, index)
        if indexes:
            self.selectionModel().setCurrentIndex(indexes[0], QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and before.isValid():
            self.picked.emit(self.entries[before.row()])
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.delete_asked.emit()
        else:
            super().keyPressEvent(event)
            if self.currentIndex() != before and not event.modifiers() & _MULTIPLE:
                self.passed.emit(self.entries[self.currentIndex().row()])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.modifiers() & _MULTIPLE:
            self.setFocus()
        super().mousePressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.left.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        point = event.pos() if by_mouse else self.visualRect(self.currentIndex()).center()
        self.menu_asked.emit(self.viewport().mapToGlobal(point))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (entry := self._entry_at(event.pos())).key:
            QToolTip.showText(event.globalPos(), tooltip(entry.title), self)
            return True
        return super().viewportEvent(event)

    def startDrag(self, actions: Qt.DropAction) -> None:
        if chat_ids := [entry.chat.id for entry in self.selected() if entry.chat]:
            data, drag = QMimeData(), QDrag(self)
            data.setData(CHATS_TYPE, " ".join(chat_ids).encode())
            drag.setMimeData(data)
            drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
            drag.exec(Qt.DropAction.MoveAction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(CHATS_TYPE))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # which scrolls at the edges
        self._aim(self._entry_at(event.position().toPoint()))
        event.accept()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim(None)
        chat_ids = bytes(event.mimeData().data(CHATS_TYPE).data()).decode().split()
        self.dropped.emit(chat_ids, self._entry_at(event.position().toPoint()))
        event.accept()

    def _aim(self, entry: Entry | None) -> None:
        self.drop_target = entry
        self.viewport().update()

    def _entry_at(self, point: QPoint) -> Entry:
        index = self.indexAt(point)
        return self.entries[index.row()] if index.isValid() else Entry("")

    def _click(self, index: Index) -> None:
        if not QApplication.keyboardModifiers() & _MULTIPLE:
            self.picked.emit(self.entries[index.row()])


class _Rows(QStyledItemDelegate):
    def __init__(self, view: ChatList, shelf_of: Callable[[str], Conversations]) -> None:
        super().__init__(view)
        self._view, self._shelf_of = view, shelf_of

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        c, entry, state = theme.colours(), self._view.entries[index.row()], QStyle.StateFlag
        rect = QRectF(option.rect).adjusted(10, 0, -10, 0)
        words, target = rect.adjusted(10, 0, -8, 0), self._view.drop_target
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if target and entry.key and any(entry.place) and target.place == entry.place:
            fill_rounded(painter, rect, 8, c.user)
        elif entry.key and option.state & (state.State_Selected | state.State_MouseOver):
            is_active = option.state & state.State_Selected and self._view.hasFocus()
            fill_rounded(painter, rect, 8, c.user if is_active else c.selected)
        if entry.folder:
            words.adjust(23, 0, 0, 0)
        if entry.folder and not entry.chat:
            paint_icon(painter, "folder", QPointF(rect.left() + 18, rect.center().y()), c.text)
            arrow = "right" if entry.folder.collapsed else "down"
            paint_icon(painter, arrow, QPointF(rect.right() - 14, rect.center().y()), c.dim, 14)
            words.adjust(0, 0, -14, 0)
        is_unread = bool(entry.chat and entry.chat.unread)
        if entry.chat:
            words.adjust(
                0,
                0,
                -self._paint_state(painter, entry.chat, QPointF(rect.right() - 13.5, rect.center().y())),
                0,
            )
        font = theme.font(14 if entry.key else 12)
        font.setBold(is_unread)
        painter.setFont(font)
        paint_line(
            painter,
            words.adjusted(0, 0 if entry.key else 8, 0, 0),
            entry.title,
            c.text if entry.key else c.dim,
        )

    def _paint_state(self, painter: QPainter, chat: Chat, centre: QPointF) -> int:
        """Returns the room that it took."""
        c, shelf = theme.colours(), self._shelf_of(chat.id)
        if shelf.is_waiting(chat.id):
            paint_icon(painter, "alert", centre, c.number)
            return 18
        if not (chat.unread or shelf.is_busy(chat.id)):
            return 0
        dot = QRectF(centre.x() - 3.5, centre.y() - 3.5, 7, 7)
        fill_rounded(painter, dot, 3.5, c.accent if shelf.is_busy(chat.id) else c.string)
        return 14
