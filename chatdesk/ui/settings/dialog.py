"""The settings dialog: a list of pages, each built when it is first shown."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QScrollArea, QStackedWidget, QWidget

from chatdesk.ui.controls import line_up
from chatdesk.ui.dialogs import Dialog
from chatdesk.ui.words import tr

_SIZE = QSize(860, 680)


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, makers: Mapping[str, Callable[[], QWidget]], first: str = "") -> None:
        """`makers` are by the page's title."""
        body = QWidget()
        super().__init__(parent, tr("Settings"), "", body, way_out=tr("Close"))
        self._makers = makers
        self._made: dict[str, QScrollArea] = {}
        self._pages, self.titles = QStackedWidget(), QListWidget()
        self.titles.setObjectName("pages")
        self.titles.setAccessibleName(tr("Pages"))
        self.titles.addItems(list(makers))
        self.titles.setFixedWidth(max(self.titles.sizeHintForColumn(0) + 28, 130))
        line_up(QHBoxLayout(body), self.titles, self._pages, gap=18)
        self.titles.currentTextChanged.connect(self._show)
        self.titles.setCurrentRow(list(makers).index(first) if first else 0)
        self.titles.setFocus()
        self.resize(_SIZE.boundedTo(parent.screen().availableSize() * 0.9))

    @property
    def page(self) -> QWidget | None:
        return self._made[self.titles.currentItem().text()].widget()

    def _show(self, title: str) -> None:
        if title not in self._made:
            area = self._made[title] = QScrollArea(widgetResizable=True)
            area.setFrameShape(QFrame.Shape.NoFrame)
            area.setFocusPolicy(self._pages.focusPolicy())
            area.setWidget(self._makers[title]())
            self._pages.addWidget(area)
        self._pages.setCurrentWidget(self._made[title])
