"""Choosing what one chat may use: servers, and a folder."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from chatdesk.model import ToolChoice, UserError
from chatdesk.tools.toolbox import Toolbox
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.widgets.dialogs import Dialog, ask_path
from chatdesk.ui.widgets.forms import check_box
from chatdesk.ui.words import tr

_TALLEST_LIST = 220


class Chooser(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        toolbox: Toolbox,
        choice: ToolChoice,
        take: Callable[[ToolChoice], object],
        manage: Callable[[], object] | None = None,
    ) -> None:
        names, note = _offered(toolbox)
        self.boxes = {name: check_box(name, is_on=name in choice.servers) for name in names}
        for name in choice.servers:  # it can still be unticked, and is not lost to a slip in mcp.json
            if name not in names:
                self.boxes[name] = check_box(tr("{} (not available)").format(name), is_on=True)
        self.folder = QLineEdit(choice.folder, readOnly=True, placeholderText=tr("No folder"))
        self.folder.setAccessibleName(tr("Folder"))
        self.give, self.take_away = (
            Button(text, tone=Tone.OUTLINED) for text in (tr("Choose…"), tr("Take away"))
        )
        body = QWidget()
        line_up(
            QVBoxLayout(body),
            label(tr("Folder"), "cardTitle"),
            label(
                tr("The model can list, search and read its files, except hidden and git-ignored ones."),
                "dim",
            ),
            line_up(QHBoxLayout(), self.folder, self.give, self.take_away, margins=(0, 0, 0, 10), gap=8),
            *(label(tr("MCP servers"), "cardTitle"), note, self._list()),
            gap=6,
        )
        super().__init__(parent, title, "", body)
        self.best_width = 560
        self.give.clicked.connect(lambda: ask_path(self, tr("Choose a folder"), self._give, folder=True))
        self.take_away.clicked.connect(lambda: self._give(""))
        self._give(choice.folder)

        def save_and_leave(place: Callable[[], object]) -> None:
            if self.choice != choice:
                take(self.choice)
            place()

        if manage:
            self.offer(tr("Manage servers…"), lambda: save_and_leave(manage))
        self.offer(tr("Save"), lambda: take(self.choice), Tone.ACCENT)
        next(iter(self.boxes.values()), self.give).setFocus()

    @property
    def choice(self) -> ToolChoice:
        return ToolChoice(
            tuple(name for name, box in self.boxes.items() if box.isChecked()), self.folder.text()
        )

    def _give(self, folder: Path | str) -> None:
        self.folder.setText(str(folder))
        self.folder.setFocus()  # from here, Enter saves
        self.take_away.setVisible(bool(folder))

    def _list(self) -> QWidget:
        boxes, area = QWidget(), QScrollArea(widgetResizable=True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        line_up(QVBoxLayout(boxes), *self.boxes.values())
        area.setFocusPolicy(boxes.focusPolicy())
        area.setWidget(boxes)
        area.setFixedHeight(min(boxes.sizeHint().height(), _TALLEST_LIST) if self.boxes else 0)
        return area


def _offered(toolbox: Toolbox) -> tuple[list[str], QWidget]:
    """The servers, and what to say above them."""
    try:
        names = toolbox.names()
    except UserError as error:
        return [], label(str(error), "problem")
    if not names:
        return [], label(tr("There are none yet. Add one in Settings, under Tools."), "dim")
    return names, label(tr("You are asked before each call, unless you always allow its tool."), "dim")
