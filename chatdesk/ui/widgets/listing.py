"""A list whose rows are a title with a dim line under it, as the palette and the dialogs show them."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from chatdesk.ui import theme
from chatdesk.ui.speech import announce, point_out
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon, paint_line
from chatdesk.ui.words import tooltip, tr

Index = QModelIndex | QPersistentModelIndex

ROW_HEIGHT = 52
_STAR_WIDTH = 44


class Line(NamedTuple):
    title: str
    detail: str
    marks: Sequence[tuple[int, int]] = ()  # ranges of the detail
    star: bool | None = None  # None for a row that cannot be a favourite
    keys: str = ""


class Listing[T](QListView):
    star_clicked = Signal()  # that of the chosen row

    def __init__(self, name: str, rows: int) -> None:
        """It is as tall as its rows, up to so many."""
        super().__init__()
        self.most_rows = rows
        self.lines: list[Line] = []
        self._values: list[T] = []
        self._model = QStringListModel(self)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_Rows(self.lines, self))
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setObjectName("listing")
        self.setMaximumHeight(0)
        self.setSizePolicy(self.sizePolicy().horizontalPolicy(), QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.maximumHeight())

    def fill(self, rows: Sequence[tuple[T, Line]]) -> None:
        self._values, self.lines[:] = [value for value, _ in rows], [line for _, line in rows]
        favourite = tr(". Favourite")
        self._model.setStringList(
            [
                f"{t}. {detail}{favourite * bool(star)} {keys}".strip()
                for t, detail, _, star, keys in self.lines
            ]
        )
        self.setCurrentIndex(self._model.index(0))
        self.setMaximumHeight(ROW_HEIGHT * min(len(rows), self.most_rows))
        if self.parent():  # or it would open as a window
            self.setVisible(bool(rows))

    def chosen(self) -> list[T]:
        return [self._values[index.row()] for index in self.selectedIndexes()]

    def select(self, value: T) -> None:
        if value in self._values:
            self.setCurrentIndex(self._model.index(self._values.index(value)))

    def selectionCommand(
        self, index: Index, event: QEvent | None = None
    ) -> QItemSelectionModel.SelectionFlag:
        """Where one row is to be chosen, Ctrl does not leave it at none."""
        if self.selectionMode() == QListView.SelectionMode.SingleSelection:
            flag = QItemSelectionModel.SelectionFlag
            return flag.ClearAndSelect if index.isValid() else flag.NoUpdate
        return super().selectionCommand(index, event)

    def currentChanged(self, current: Index, previous: Index) -> None:
        """Qt speaks of a row only while its list has the focus, and under a search field it never has."""
        super().currentChanged(current, previous)
        if self.focusPolicy() == Qt.FocusPolicy.NoFocus:
            if previous.isValid():
                point_out(self, current.row())
            else:  # it was refilled by typing, which must go on being echoed
                announce(self, current.data() or "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row, is_beside = self.indexAt(point).row(), point.x() > self.viewport().width() - _STAR_WIDTH
        if row >= 0 and is_beside and self.lines[row].star is not None:
            self.star_clicked.emit()
        else:
            super().mouseReleaseEvent(event)


class _Rows(QStyledItemDelegate):
    def __init__(self, lines: list[Line], view: QListView) -> None:
        super().__init__(view)
        self._lines = lines

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        """A row that is cut short shows whole in a tooltip."""
        texts = self._lines[index.row()][:2] if index.isValid() else ()
        is_cut = any(option.fontMetrics.horizontalAdvance(text[:300]) > view.width() - 24 for text in texts)
        QToolTip.showText(event.globalPos(), tooltip("\n".join(texts)) if is_cut else "", view)
        return True

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        c, line, rect = theme.colours(), self._lines[index.row()], QRectF(option.rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            fill_rounded(painter, rect.adjusted(0, 1, 0, -1), 8, c.user)
        if line.star is not None:
            rect.adjust(0, 0, -_STAR_WIDTH, 0)
            centre = QPointF(rect.right() + _STAR_WIDTH / 2, rect.center().y())
            paint_icon(painter, "starred" if line.star else "star", centre, c.accent if line.star else c.dim)
        if line.keys:
            painter.setFont(theme.font(13))
            paint_line(painter, rect.adjusted(0, 0, -12, 0), line.keys, c.dim, right=True)
            rect.adjust(0, 0, -12 - painter.fontMetrics().horizontalAdvance(line.keys), 0)
        painter.setFont(theme.font())
        paint_line(painter, rect.adjusted(12, 6, -12, -26), line.title, c.text)
        painter.setFont(theme.font(13))
        below, width_of = rect.adjusted(12, 27, -12, -7), painter.fontMetrics().horizontalAdvance
        for start, end in line.marks:
            left, right = (below.left() + width_of(line.detail[:at]) for at in (start, end))
            fill_rounded(painter, QRectF(left, below.top(), right - left, below.height()) & below, 3, c.found)
        paint_line(painter, below, line.detail, c.dim)
