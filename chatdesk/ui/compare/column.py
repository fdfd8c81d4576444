"""One version of a reply, under its model's name, its speed and its own buttons."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from chatdesk.model import estimate_tokens
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript.actions import Actions
from chatdesk.ui.transcript.branch import Version
from chatdesk.ui.transcript.keyboard import Keyboard
from chatdesk.ui.transcript.layout import SIDE_MARGIN
from chatdesk.ui.transcript.rows.edges import counted, pace
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.controls import Button, Title, Tone, label, line_up
from chatdesk.ui.words import model_name, tr

_FIGURES_MS = 500


class Column(QWidget):
    def __init__(self, version: Version, tasks: Tasks, chat: Transcript, keys: str) -> None:
        super().__init__()
        self.version, self.view = version, Transcript(version, tasks, column_of=chat)
        self.does = Actions(self.view, tasks)
        self.keyboard = Keyboard(self.view, self.does)
        self.title = model_name(version.bubble(0).message.model) or tr("Assistant")
        self.view.setAccessibleName(self.title)
        name, self.figures = Title(self.title), label(style="dim", wrap=False)
        for each in (name, self.figures):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.stop = Button(icon="stop", name=tr("Stop {}").format(self.title))
        self.use = Button(
            tr("Use"), tone=Tone.OUTLINED, hint=keys, name=tr("Go on with {}").format(self.title)
        )
        words = line_up(QVBoxLayout(), name, self.figures)
        top = line_up(
            QHBoxLayout(), words, self.stop, self.use, margins=(SIDE_MARGIN, 4, SIDE_MARGIN, 0), gap=4
        )
        top.setStretchFactor(words, 1)
        line_up(QVBoxLayout(self), top, self.view)
        self._due = QTimer(self, singleShot=True, interval=_FIGURES_MS)
        self._due.timeout.connect(self.show_figures)
        self.view.grew.connect(lambda: self._due.isActive() or self._due.start())
        self.show_figures()

    def show_figures(self) -> None:
        """Estimated from the text, until the provider has counted."""
        if not self.version.count:
            return
        bubble = self.version.bubble(0)
        if figures := counted(bubble.message):
            self.figures.setText(figures)
        else:
            tokens = estimate_tokens(bubble.size)
            seconds = bubble.reply.timings[1] if bubble.reply else bubble.message.seconds
            self.figures.setText("~" + pace(tokens, seconds) if tokens else "")
        if self.stop.hasFocus() and not bubble.reply:
            self.use.setFocus()
        self.stop.setVisible(bool(bubble.reply))
