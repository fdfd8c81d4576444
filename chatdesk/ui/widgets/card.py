"""A titled part of a page, which does one thing at a time and says how it went."""

from collections.abc import Awaitable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QVBoxLayout

from chatdesk.ui.loop import Latest, Tasks
from chatdesk.ui.speech import announce
from chatdesk.ui.widgets.controls import Note, label, line_up


class Card(QFrame):
    chosen = Signal(object)  # a Target, from a card that offers models

    def __init__(self, title: str, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._work = Latest(tasks, lambda error: self.say(str(error), problem=True))
        self.body = line_up(QVBoxLayout(), gap=8)
        self.status, self.problem = Note("dim"), Note("problem")
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = (label(title, "cardTitle"), self.body, self.status, self.problem)
        line_up(QVBoxLayout(self), *parts, gap=8)
        self.destroyed.connect(lambda: self.cancel())

    def say(self, text: str, *, problem: bool = False) -> None:
        announce(self, text * problem)
        self.status.say("" if problem else text)
        self.problem.say(text if problem else "")

    def run(self, work: Awaitable[None]) -> None:
        self._work.start(work)

    def cancel(self) -> None:
        self._work.cancel()
