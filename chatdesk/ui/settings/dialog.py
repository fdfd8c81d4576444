"""The settings dialog: a list of pages, each built when it is shown."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QHBoxLayout,
    QListWidget,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from chatdesk.ui.widgets.controls import line_up
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.forms import choice
from chatdesk.ui.words import tr

_SIZE = QSize(860, 680)
_NARROW = 700


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, makers: Mapping[str, Callable[[], QWidget]], first: str = "") -> None:
        """`makers` are by the page's title."""
        body = QWidget()
        super().__init__(parent, tr("Settings"), "", body, way_out=tr("Close"))
        self._makers = list(makers.values())
        self._made: dict[int, QScrollArea] = {}
        self._clicked: set[int] = set()  # rows of pages; a click on a button gives no focus
        self._pages, self.titles = QStackedWidget(), QListWidget()
        self.titles.setObjectName("pages")
        self.titles.setAccessibleName(tr("Settings pages"))
        self.titles.addItems(list(makers))
        self.titles.setFixedWidth(max(self.titles.sizeHintForColumn(0) + 28, 130))
        self.short_titles = choice(tr("Settings pages"))
        self.short_titles.addItems(list(makers))
        self.short_titles.hide()
        beside = line_up(QHBoxLayout(), self.titles, self._pages, gap=18)
        line_up(QVBoxLayout(body), self.short_titles, beside, gap=12)
        self.short_titles.activated.connect(self.titles.setCurrentRow)
        self.titles.currentRowChanged.connect(self.short_titles.setCurrentIndex)
        self.titles.setCurrentRow(list(makers).index(first) if first else 0)
        self.titles.currentRowChanged.connect(lambda: self._show())
        QTimer.singleShot(10, self, self._show)  # together, the dialog and its page would hold the window up
        self.titles.setFocus()
        size = _SIZE.boundedTo(parent.screen().availableSize() * 0.9)
        self.resize(min(size.width(), parent.width()), size.height())

    @property
    def page(self) -> QWidget | None:
        return self._show().widget()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow dialog the list of pages gives way to a drop-down."""
        ways = (self.titles, self.short_titles)
        shown, hidden = reversed(ways) if self.width() < _NARROW else ways
        shown.show()
        if self.focusWidget() is hidden:
            shown.setFocus()
        hidden.hide()

    def _show(self) -> QScrollArea:
        if (row := self.titles.currentRow()) not in self._made:
            area = self._made[row] = QScrollArea(widgetResizable=True)
            area.setFrameShape(QFrame.Shape.NoFrame)
            area.setFocusPolicy(self._pages.focusPolicy())
            self._pages.addWidget(area)  # first, as each new parent styles all that is inside again
            area.setWidget(self._makers[row]())
            for button in area.findChildren(QAbstractButton):
                button.clicked.connect(lambda *_, clicked=self._clicked: clicked.add(row))
        self._pages.setCurrentWidget(self._made[row])
        self._drop_unused(but=row)
        return self._made[row]

    def _drop_unused(self, but: int) -> None:
        """Pages that were only looked at hold no input or work, and would slow a change of theme or font."""
        for row in self._made.keys() - self._clicked - {but}:
            if not self._made[row].focusWidget():
                self._made.pop(row).deleteLater()
