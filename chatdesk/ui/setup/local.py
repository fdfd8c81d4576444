"""Offers the models of servers that are already running on this computer."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.card import Card
from chatdesk.ui.widgets.controls import Button, Tone, line_up
from chatdesk.ui.widgets.forms import choice
from chatdesk.ui.words import model_name, tr


class LocalCard(Card):
    def __init__(self, directory: Directory, tasks: Tasks) -> None:
        super().__init__(tr("A server on this computer"), tasks)
        self._directory = directory
        self._found: list[Target] = []
        self.models = choice(tr("Local model"))
        self.again = Button(tr("Look again"), tone=Tone.OUTLINED)
        self.use = Button(tr("Use"), tone=Tone.ACCENT)
        row = line_up(QHBoxLayout(), self.status, self.models, self.again, self.use, None, gap=8)
        for wide in (self.status, self.models):
            row.setStretchFactor(wide, 1)
        self.body.addLayout(row)
        self.again.clicked.connect(self.look)
        self.use.clicked.connect(lambda: self.chosen.emit(self._found[self.models.currentIndex()]))
        self._offer([])

    def look(self) -> None:
        self.run(self._look())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.models.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.use.click()
        else:
            super().keyPressEvent(event)

    async def _look(self) -> None:
        self.say(tr("Looking for Ollama, LM Studio and llama.cpp…"))
        self._offer(await self._directory.find_local())
        self.say(
            ""
            if self._found
            else tr("No Ollama, LM Studio or llama.cpp with a model is running. Start one, and look again.")
        )

    def _offer(self, found: list[Target]) -> None:
        self._found = found
        self.models.clear()
        profiles = self._directory.profiles
        self.models.addItems([f"{model_name(t.model)}  ·  {profiles.of(t).title}" for t in found])
        self.models.setVisible(bool(found))
        self.use.setVisible(bool(found))
