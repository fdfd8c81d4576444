"""All keys in a table that typing narrows, and the sheet that shows it."""

from collections.abc import Callable
from itertools import groupby

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from chatdesk.ui import theme
from chatdesk.ui.finders.matching import Matcher
from chatdesk.ui.keys.keymap import WHILE_WRITING, Binding, Keymap, composer_keys
from chatdesk.ui.widgets.controls import label, line_up
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.overlay import LIST_KEYS
from chatdesk.ui.words import in_both_languages, keys_text, tr, tr_entry

_SHEET = QSize(560, 720)


class KeyTable(QWidget):
    def __init__(self, keymap: Keymap, *, to_rebind: bool) -> None:
        """It lists what can be rebound, or else what has a key."""
        super().__init__()
        self._keymap, self._to_rebind = keymap, to_rebind
        self._shown: list[Binding | None] = []  # by row; None for a heading
        self.query = QLineEdit(placeholderText=tr("Search commands or keys"), maxLength=100)
        self.query.setAccessibleName(self.query.placeholderText())
        self.rows = QTreeWidget(columnCount=2)
        self.rows.setHeaderHidden(True)
        self.rows.setRootIsDecorated(False)
        self.rows.setObjectName("keys")
        self.rows.setAccessibleName(tr("Keys"))
        self.rows.header().setStretchLastSection(False)
        self.rows.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.rows.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._nothing = label(tr("Nothing found. Try fewer words."), "dim")
        line_up(QVBoxLayout(self), self.query, self._nothing, self.rows, gap=8)
        self.setFocusProxy(self.query)
        self.query.installEventFilter(self)
        self.query.textChanged.connect(self._fill)
        keymap.preferences.changed.connect(self._follow)
        self._fill()

    def chosen(self) -> Binding | None:
        row = self.rows.currentIndex().row()
        return self._shown[row] if row >= 0 else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in LIST_KEYS:
            QApplication.sendEvent(self.rows, event)
            return True
        return False

    def _listed(self) -> list[tuple[Binding, str]]:
        listed = [(each, self._keymap.chords(each)[:1]) for each in self._keymap.bindings]
        if not self._to_rebind:
            fixed = composer_keys(self._keymap.preferences.get("send key")).items()
            listed[:0] = [(Binding("", title, WHILE_WRITING, ()), [chord]) for title, chord in fixed]
        return [(each, keys_text("".join(first))) for each, first in listed if first or self._to_rebind]

    def _fill(self) -> None:
        listed = self._listed()
        found = Matcher([f"{in_both_languages(tr_entry(each.title))} {keys}" for each, keys in listed]).rank(
            self.query.text()
        )
        self.rows.clear()
        self._shown = []
        for heading, group in groupby(map(listed.__getitem__, found), lambda row: row[0].heading):
            if not self.query.text():
                self._add(None, tr_entry(heading), "", is_bold=True).setFlags(Qt.ItemFlag.NoItemFlags)
            for binding, keys in group:
                title = tr_entry(binding.title).rstrip("…")
                self._add(binding, title, keys, is_bold=self._to_rebind and self._keymap.is_changed(binding))
        self._nothing.setHidden(bool(found))
        self.rows.setCurrentIndex(self.rows.model().index(0 if self.query.text() else 1, 0))

    def _follow(self, setting: str) -> None:
        """Fill it again, without moving the user's place."""
        if setting not in ("keys", "send key", "language", "text font"):
            return
        chosen, scrolled = self.chosen(), self.rows.verticalScrollBar().value()
        self._fill()
        self.rows.doItemsLayout()
        self.rows.verticalScrollBar().setValue(scrolled)
        if chosen and chosen in self._shown:
            self.rows.setCurrentIndex(self.rows.model().index(self._shown.index(chosen), 0))

    def _add(self, binding: Binding | None, title: str, keys: str, *, is_bold: bool) -> QTreeWidgetItem:
        self._shown.append(binding)
        item, font = QTreeWidgetItem(self.rows, [title, keys]), theme.font(14 if binding else 12)
        font.setBold(is_bold)
        item.setFont(0, font)
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setData(0, Qt.ItemDataRole.AccessibleTextRole, f"{title}. {keys}")
        return item


def show_sheet(window: QWidget, keymap: Keymap, change: Callable[[], object]) -> None:
    table = KeyTable(keymap, to_rebind=False)
    dialog = Dialog(window, tr("Keyboard shortcuts"), "", table, way_out=tr("Close"))
    dialog.offer(tr("Change keys…"), change)
    dialog.resize(_SHEET.boundedTo(window.size()))
    dialog.open()
