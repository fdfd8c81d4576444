"""The theme, the zoom and the sidebar's state, applied and remembered."""

from PySide6.QtWidgets import QWidget

from chatdesk.store import settings
from chatdesk.store.database import Database
from chatdesk.ui.loop import Tasks
from chatdesk.ui.pane import Pane
from chatdesk.ui.theme import Theme

ZOOMS = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5)
_NARROW = 760


class Appearance:
    def __init__(self, db: Database, tasks: Tasks, theme: Theme, pane: Pane, sidebar: QWidget) -> None:
        self.theme = theme
        self._db, self._tasks, self._pane, self._sidebar = db, tasks, pane, sidebar
        self._zoom: float = db.read(settings.get, "zoom") or 1.0
        theme.changed.connect(self._restyle)
        if self._zoom != 1:
            self._restyle()
        self._hides_sidebar, self._is_narrow = bool(db.read(settings.get, "sidebar hidden")), False
        sidebar.setHidden(self._hides_sidebar)

    def fit(self, width: int) -> None:
        """In a narrow window the sidebar gives way, until it is asked for."""
        if self._is_narrow != (width < _NARROW):
            self._is_narrow = not self._is_narrow
            self._sidebar.setHidden(self._is_narrow or self._hides_sidebar)

    def choose_theme(self, choice: str) -> None:
        self.theme.choose(choice)
        self._remember("theme", choice)

    def zoom(self, direction: int) -> None:
        """A step in or out, or with 0 back to the usual size."""
        step = min(max(ZOOMS.index(self._zoom) + direction, 0), len(ZOOMS) - 1)
        self._zoom = ZOOMS[step] if direction else 1.0
        self._restyle()
        self._remember("zoom", self._zoom)

    def toggle_sidebar(self) -> None:
        self._sidebar.setVisible(self._sidebar.isHidden())
        if not self._is_narrow:
            self._hides_sidebar = self._sidebar.isHidden()
            self._remember("sidebar hidden", self._hides_sidebar)

    def _restyle(self) -> None:
        self._pane.set_zoom(self._zoom)

    def _remember(self, name: str, value: object) -> None:
        self._tasks.start(self._db.write(settings.put, name, value))
