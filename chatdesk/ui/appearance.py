"""Makes the window follow the settings of its look and its send key, and remembers its place."""

from PySide6.QtCore import QByteArray, QSize, QTimer
from PySide6.QtWidgets import QApplication

from chatdesk.ui import language
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.preferences import ZOOMS, Preferences
from chatdesk.ui.sidebar.panel import Sidebar
from chatdesk.ui.theme import Theme
from chatdesk.ui.widgets.dialogs import NARROWEST

_SIZE = QSize(1180, 860)
_NARROW = 760
_OF_THEME = ("theme", "text font", "code font")


def dress(theme: Theme, preferences: Preferences) -> None:
    theme.choose(*map(preferences.get, _OF_THEME))


class Appearance:
    def __init__(self, preferences: Preferences, theme: Theme, pane: Pane, sidebar: Sidebar) -> None:
        self.theme = theme
        self._preferences, self._pane, self._sidebar = preferences, pane, sidebar
        self._is_narrow = False
        self._widened_from = 0  # the width of a narrow window before it made room for the sidebar
        theme.changed.connect(self._restyle_in_steps)
        preferences.changed.connect(self._follow)
        if preferences.get("zoom") != 1:
            self._restyle()
        self._follow("send key")
        sidebar.setHidden(preferences.get("sidebar hidden"))

    def restore_place(self) -> None:
        """Qt moves a window whose screen has gone onto one that is there."""
        window, saved = self._pane.window(), self._preferences.get("window geometry")
        window.setMinimumWidth(NARROWEST)  # less than its parts need, as the sidebar will give way
        if not window.restoreGeometry(QByteArray.fromHex(saved.encode(errors="replace"))):
            window.resize(_SIZE.boundedTo(QApplication.primaryScreen().availableSize() * 0.9))

    def remember_place(self) -> None:
        self._preferences.set("window geometry", self._pane.window().saveGeometry().toHex().toStdString())

    def fit(self, width: int) -> None:
        """In a narrow window the sidebar gives way, until it is asked for."""
        if self._is_narrow != (width < _NARROW):
            self._is_narrow, self._widened_from = not self._is_narrow, 0
            self._sidebar.setHidden(self._is_narrow or self._preferences.get("sidebar hidden"))

    def zoom(self, direction: int) -> None:
        """A step in or out, or with 0 back to the usual size."""
        step = min(max(ZOOMS.index(self._preferences.get("zoom")) + direction, 0), len(ZOOMS) - 1)
        self._preferences.set("zoom", ZOOMS[step] if direction else 1.0)

    def toggle_sidebar(self) -> None:
        self._sidebar.setVisible(self._sidebar.isHidden())
        if not self._is_narrow:
            self._preferences.set("sidebar hidden", self._sidebar.isHidden())
        elif self._sidebar.isVisible():
            window, needed = self._pane.window(), self._sidebar.width() + self._pane.minimumSizeHint().width()
            self._widened_from = window.width()
            window.resize(max(window.width(), min(needed, _NARROW - 1)), window.height())
        elif self._widened_from:
            self._pane.window().resize(self._widened_from, self._pane.window().height())

    def _follow(self, name: str) -> None:
        if name in _OF_THEME:
            dress(self.theme, self._preferences)
        elif name == "zoom":
            self._restyle()
        elif name == "language":
            language.follow(self._preferences.get(name))
            self._sidebar.reload()
            self._pane.show_title()
            self._restyle_in_steps()
        elif name == "send key":
            self._pane.set_send_key(self._preferences.get(name))

    def _restyle(self) -> None:
        self._pane.set_zoom(self._preferences.get("zoom"))

    def _restyle_in_steps(self) -> None:
        """After Qt's widgets, laying out the chat and painting it each take a turn of their own."""

        def lay_out() -> None:
            QTimer.singleShot(1, window, paint)
            self._restyle()

        def paint() -> None:
            window.setUpdatesEnabled(True)
            window.repaint()  # Qt has dropped its own request for that, and would not make another

        window = self._pane.window()
        window.setUpdatesEnabled(False)  # or a frame would show the old look and the new together
        QTimer.singleShot(1, window, lay_out)
