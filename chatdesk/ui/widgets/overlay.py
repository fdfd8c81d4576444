"""A field with a list under it, which lies over the window and takes its keys."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QFrame, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from chatdesk.ui.widgets.controls import Button, centred, label, line_up
from chatdesk.ui.widgets.listing import Listing
from chatdesk.ui.words import keys_text, tr

_WIDTH = 640
_BUTTONS_IN_A_ROW = 3
_SHADE = QColor(0, 0, 0, 90)
LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Overlay[T](QWidget):
    """It is no window itself: keys typed while one opened would go to the composer."""

    def __init__(self, window: QWidget, name: str) -> None:
        super().__init__(window)
        self._window, self._had_focus = window, window.focusWidget()
        self._keys: dict[str, Callable[[], object]] = {"Esc": self.dismiss}
        box = QFrame()
        box.setObjectName("palette")
        box.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.query = QLineEdit(placeholderText=name, maxLength=300)
        self.query.setAccessibleName(name)
        self.results = Listing[T](tr("Results"), rows=8)
        self.results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.status = label(style="dim")
        self.status.setIndent(11)  # in line with the rows
        self._buttons = QBoxLayout(QBoxLayout.Direction.LeftToRight)
        self._button_rows: list[QBoxLayout] = []  # of buttons; side by side, if there is room
        parts = (self.query, self.results, self.status, self._buttons)
        line_up(QVBoxLayout(box), *parts, margins=(12, 12, 12, 10), gap=8)
        line_up(QVBoxLayout(self), centred(box, _WIDTH, (16, 80, 16, 16)), None)
        self.query.installEventFilter(self)
        window.installEventFilter(self)
        self.query.textChanged.connect(lambda: self.look())
        self.query.returnPressed.connect(self.go)
        self.results.clicked.connect(lambda: self.go())

    def look(self) -> None:
        """Fill the list for what has been typed."""
        raise NotImplementedError

    def take(self, chosen: T) -> None:
        """Act on the chosen row, once the overlay is gone."""
        raise NotImplementedError

    def go(self) -> None:
        for chosen in self.results.chosen():
            self.dismiss()
            self.take(chosen)

    def offer(self, text: str, keys: str, action: Callable[[], object]) -> Button:
        """Add a command, with a button under the list."""
        self._keys[keys] = action
        button = Button(text, hint=keys_text(keys))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: action())
        if not self._button_rows or self._button_rows[-1].count() > _BUTTONS_IN_A_ROW:
            self._button_rows.append(line_up(QHBoxLayout(), None))
            line_up(self._buttons, self._button_rows[-1])
        self._button_rows[-1].insertWidget(self._button_rows[-1].count() - 1, button)
        return button

    def begin(self) -> None:
        if self.isHidden():
            self._had_focus = self._window.focusWidget()
        self.resize(self._window.size())
        self.raise_()
        self.show()
        self.query.setFocus()
        self.query.selectAll()
        self.look()

    def dismiss(self) -> None:
        if self._had_focus:
            self._had_focus.setFocus()
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        way = QBoxLayout.Direction
        self._buttons.setDirection(way.LeftToRight if self.width() > _WIDTH + 32 else way.TopToBottom)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), _SHADE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dismiss()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """None goes further: the Enter that chooses a row must not also save a dialog underneath."""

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
        action = self._keys.get(QKeySequence(event.keyCombination()).toString())
        if action and event.type() == QEvent.Type.KeyPress:
            action()
        elif event.key() in LIST_KEYS:
            QApplication.sendEvent(self.results, event)
        return bool(action) or event.key() in (*LIST_KEYS, Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
