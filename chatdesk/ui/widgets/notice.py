"""A message above the composer. It stays until it is closed, and never takes the focus."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QVBoxLayout

from chatdesk.ui.speech import announce
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.words import tr

_STEPS = 1000


class Notice(QFrame):
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = Button(tone=Tone.OUTLINED)
        self._action: Callable[[], object] | None = None
        self._close = Button(icon="close", name=tr("Dismiss"))
        self._progress = QProgressBar(maximum=_STEPS, textVisible=False)
        self._close.clicked.connect(self.hide)
        self.button.clicked.connect(self.act)
        words = line_up(QVBoxLayout(), self.text, self._progress, margins=(0, 4, 0, 4), gap=6)
        row = line_up(QHBoxLayout(self), words, self.button, self._close, margins=(14, 6, 6, 6), gap=8)
        row.setStretchFactor(words, 1)
        self.hide()

    def say(
        self,
        text: str,
        offer: str = "",
        action: Callable[[], object] | None = None,
        *,
        keys: str = "",
        lasting: bool = False,
        progress: float | None = None,
    ) -> None:
        """`offer` names a button for `action`. A `lasting` notice can only be left by that."""
        if self.isHidden() or (progress is None and text != self.text.text()):
            announce(self, "\n".join(filter(None, (text, offer, keys))))
        self._action = action
        self.text.setText(text)
        self.button.set_hint(keys)
        self.button.set_caption(offer)
        self.button.setVisible(bool(offer))
        self._close.setVisible(not lasting)
        self._progress.setVisible(progress is not None)
        self._progress.setValue(round(_STEPS * (progress or 0)))
        self.show()

    @contextmanager
    def showing(self, text: str) -> Iterator[None]:
        self.say(text, lasting=True)
        try:
            yield
        finally:
            self.take_back(text)

    def act(self) -> None:
        if self._action and not self.isHidden():
            self.hide()
            self._action()

    def take_back(self, text: str) -> None:
        if self.text.text() == text:
            self.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        self.left.emit()
