"""The page that stands in for the transcript while a model is chosen."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.ui.loop import Tasks
from chatdesk.ui.setup.builtin import BuiltinCard
from chatdesk.ui.setup.local import LocalCard
from chatdesk.ui.setup.provider import ProviderCard
from chatdesk.ui.widgets.controls import Button, centred, label, line_up
from chatdesk.ui.words import tr

_WIDTH = 680


class SetupPage(QScrollArea):
    chosen = Signal(object)  # a Target

    def __init__(self, directory: Directory, tasks: Tasks) -> None:
        super().__init__(widgetResizable=True)
        self._directory = directory
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # it follows the focus among its cards
        self.back = Button(tr("Back to the chat"), hint=tr("Esc"))
        self.local = LocalCard(directory, tasks)
        self.builtin = BuiltinCard(directory, tasks)
        self.provider = ProviderCard(directory, tasks, with_model=True)
        cards = (self.local, self.builtin, self.provider)
        column, page = QWidget(), QWidget()
        top = line_up(QHBoxLayout(), label(tr("Choose a model"), "heading", wrap=False), None, self.back)
        line_up(QVBoxLayout(column), top, *cards, None, gap=12)
        page.setLayout(centred(column, _WIDTH, (16, 18, 16, 12)))
        self.setWidget(page)
        for card in cards:
            card.setObjectName("card")  # which frames it
            card.chosen.connect(self.chosen)

    def begin(self, current: Target | None) -> None:
        self.back.setVisible(current is not None)
        if current and current.base_url:
            self.provider.edit(self._directory.profiles.of(current), current.model)
        elif ready := self._directory.profiles.all():
            self.provider.edit(ready[0])
        else:
            self.provider.add()
        self.local.look()
