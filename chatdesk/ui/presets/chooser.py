"""Picks a preset by name, and leaves the draft alone."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from chatdesk.store.presets import Preset
from chatdesk.ui.presets.slash import Slash
from chatdesk.ui.widgets.overlay import Overlay
from chatdesk.ui.words import tr


class Chooser(Overlay[Preset | None]):
    """It offers what a slash would."""

    def __init__(self, window: QWidget, slash: Slash, take: Callable[[Preset | None], object]) -> None:
        super().__init__(window, tr("Choose a preset"))
        self._slash, self._take = slash, take

    def open(self) -> None:
        self.query.clear()
        self.begin()

    def look(self) -> None:
        self.results.fill(self._slash.matching(self.query.text()))
        found = self.results.lines
        self.status.setText(
            tr("Enter chooses. Esc closes.") if found else tr("Nothing found. Try fewer words.")
        )

    def take(self, chosen: Preset | None) -> None:
        self._take(chosen)
