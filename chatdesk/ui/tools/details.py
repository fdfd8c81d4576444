"""What there is to know of one server: why it failed, its tools and its log."""

from PySide6.QtWidgets import QPlainTextEdit, QVBoxLayout, QWidget

from chatdesk.tools.server import Definition, Server
from chatdesk.ui.widgets.controls import Note, line_up
from chatdesk.ui.widgets.forms import form, text_area
from chatdesk.ui.words import tr

_LINES = 5
_LONGEST_FAILURE = 600


class Details(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.failure = Note("problem")
        self.tools = text_area(_LINES, tr("Start the server to see its tools."), read_only=True)
        self.log = text_area(_LINES, tr("Nothing yet."), mono=True, read_only=True)
        for area in (self.tools, self.log):
            area.setMaximumHeight(area.minimumHeight())
        layout = line_up(QVBoxLayout(self), self.failure, gap=8)
        layout.addLayout(form({tr("Tools"): self.tools, tr("Log"): self.log}))

    def show_server(self, server: Server, tools: list[Definition] | None) -> None:
        failure = server.failure or server.entry.fault
        self.failure.say(failure[:_LONGEST_FAILURE])
        lines = (f"{tool['name']} — {' '.join(tool.get('description', '').split())}" for tool in tools or ())
        _update(self.tools, tr("It has no tools.") if tools == [] else "\n".join(lines), follow=False)
        _update(self.log, server.log.tail(), follow=True)


def _update(area: QPlainTextEdit, text: str, *, follow: bool) -> None:
    """New lines do not take the reader's place."""
    if text != area.property("shown"):
        area.setProperty("shown", text)
        bar = area.verticalScrollBar()
        place, was_at_end = bar.value(), bar.value() == bar.maximum()
        area.setPlainText(text)
        if follow and was_at_end:
            area.moveCursor(area.textCursor().MoveOperation.End)
        else:
            bar.setValue(place)
