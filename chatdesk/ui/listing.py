"""A list whose rows are a title with a dim line under it, as the palette and the dialogs show them."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from chatdesk.ui import theme
from chatdesk.ui.icons import fill_rounded, paint_line

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex

ROW_HEIGHT = 52


class Line(NamedTuple):
    title: str
    detail: str
    marks: Sequence[tuple[int, int]] = ()  # ranges of the detail


class Listing(QListView, Generic[T]):
    def __init__(self, name: str, rows: int) -> None:
        super().__init__()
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
        self.setFixedHeight(ROW_HEIGHT * rows)

    def fill(self, rows: Sequence[tuple[T, Line]]) -> None:
        self._values, self.lines[:] = [value for value, _ in rows], [line for _, line in rows]
        self._model.setStringList([f"{line.title}. {line.detail}" for line in self.lines])
        self.setCurrentIndex(self._model.index(0))

    def chosen(self) -> list[T]:
        return [self._values[index.row()] for index in self.selectedIndexes()]


class _Rows(QStyledItemDelegate):
    def __init__(self, lines: list[Line], view: QListView) -> None:
        super().__init__(view)
        self._lines = lines

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        c, line, rect = theme.colours(), self._lines[index.row()], QRectF(option.rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            fill_rounded(painter, rect.adjusted(0, 1, 0, -1), 8, c.user)
        painter.setFont(theme.font())
        paint_line(painter, rect.adjusted(12, 6, -12, -26), line.title, c.text)
        painter.setFont(theme.font(13))
        below, width_of = rect.adjusted(12, 27, -12, -7), painter.fontMetrics().horizontalAdvance
        for start, end in line.marks:
            left, right = (below.left() + width_of(line.detail[:at]) for at in (start, end))
            fill_rounded(painter, QRectF(left, below.top(), right - left, below.height()) & below, 3, c.found)
        paint_line(painter, below, line.detail, c.dim)
