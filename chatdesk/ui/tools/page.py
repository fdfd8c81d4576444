"""The settings page for MCP servers and standing approvals."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from chatdesk.model import UserError
from chatdesk.tools import typed
from chatdesk.tools.records import Approval
from chatdesk.tools.result import ToolError
from chatdesk.tools.server import Server, State
from chatdesk.tools.toolbox import Toolbox
from chatdesk.ui.loop import Tasks
from chatdesk.ui.tools.details import Details
from chatdesk.ui.tools.editor import FormDialog, PasteDialog
from chatdesk.ui.widgets.controls import Note, button_for, label, line_up
from chatdesk.ui.widgets.dialogs import confirm
from chatdesk.ui.widgets.listing import Line, Listing
from chatdesk.ui.words import tr

_MOST_ROWS = 4
_REFRESH_MS = 250


class ToolsPage(QWidget):
    """While it is in sight it keeps looking, as servers, chats and a text editor all change what it shows."""

    def __init__(self, toolbox: Toolbox, tasks: Tasks) -> None:
        super().__init__()
        self._toolbox, self._tasks = toolbox, tasks
        self._found: dict[str, Server] = {}
        self.servers = Listing[str](tr("Servers"), _MOST_ROWS)
        self.approvals = Listing[Approval](tr("Tools that run without asking"), _MOST_ROWS)
        self.details, self.problem, self.warning = Details(), Note("problem"), Note("problem")
        self.add = button_for(tr("Add…"), lambda: FormDialog(self, toolbox, tasks, self._saved).open())
        self.paste = button_for(
            tr("Paste JSON…"), lambda: PasteDialog(self, toolbox, tasks, self._saved).open()
        )
        self.start = button_for(tr("Start"), partial(self._with_server, self._restart))
        self.stop = button_for(
            tr("Stop"), partial(self._with_server, lambda server: tasks.start(server.stop()))
        )
        self.edit = button_for(tr("Edit…"), partial(self._with_server, self._edit))
        self.remove = button_for(tr("Remove…"), partial(self._with_server, self._confirm_removal))
        self.take_back = button_for(
            tr("Take back"), lambda: tasks.start(toolbox.take_back(self.approvals.chosen()))
        )
        self._no_servers = label(
            tr("A server gives models tools. Add one, or paste its JSON, and then tick it in a chat."),
            "dim",
        )
        self._no_approvals = label(
            tr("None. Choose Always allow on a call, and its tool is listed here."), "dim"
        )
        line_up(
            QVBoxLayout(self),
            line_up(QHBoxLayout(), label(tr("MCP servers"), "cardTitle"), None, self.add, self.paste, gap=8),
            *(self.problem, self.warning, self._no_servers, self.servers),
            line_up(QHBoxLayout(), self.start, self.stop, self.edit, self.remove, None, gap=8),
            self.details,
            line_up(
                QHBoxLayout(),
                *(label(self.approvals.accessibleName(), "cardTitle", wrap=False), None, self.take_back),
                margins=(0, 12, 0, 0),
            ),
            *(self._no_approvals, self.approvals, None),
            margins=(0, 0, 4, 0),
            gap=10,
        )
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self._refresh()
        self.servers.selectionModel().selectionChanged.connect(self._show_chosen)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _refresh(self) -> None:
        try:
            self._found, approvals, problem = self._toolbox.servers(), self._toolbox.approvals(), ""
        except UserError as error:
            self._found, approvals, problem = {}, [], str(error)
        self.problem.say(problem)
        self._no_servers.setHidden(bool(self._found or problem))
        self._no_approvals.setHidden(bool(approvals or problem))
        self.take_back.setVisible(bool(approvals))
        _fill(self.servers, [(name, _line(server)) for name, server in self._found.items()])
        _fill(self.approvals, [(each, Line(each.tool, each.server)) for each in approvals])
        self._show_chosen()

    def _show_chosen(self) -> None:
        for widget in (self.start, self.stop, self.edit, self.remove, self.details):
            widget.setVisible(bool(self._found))
        self._with_server(self._show_server)

    def _show_server(self, server: Server) -> None:
        is_up = server.state in (State.STARTING, State.RUNNING)
        if (caption := tr("Restart") if is_up else tr("Start")) != self.start.caption:
            self.start.set_caption(caption)
        self.stop.setEnabled(is_up)
        self.details.show_server(server, self._toolbox.last_tools(server))

    def _with_server(self, action: Callable[[Server], object]) -> None:
        for name in self.servers.chosen():
            if name in self._found:
                action(self._found[name])

    def _restart(self, server: Server) -> None:
        async def restart() -> None:
            await server.stop()
            with suppress(ToolError):  # the server keeps it, and the details show it
                await self._toolbox.start(server)

        self._tasks.call(restart)

    def _edit(self, server: Server) -> None:
        FormDialog(self, self._toolbox, self._tasks, self._saved, server.entry).open()

    def _confirm_removal(self, server: Server) -> None:
        title = tr("Remove {}?").format(server.entry.name)
        text = tr("Its saved secrets and standing approvals go with it.")
        confirm(
            self, title, text, tr("Remove"), lambda: self._tasks.start(self._toolbox.remove(server.entry))
        )

    def _saved(self, name: str, is_kept: bool) -> None:
        text = tr(
            "No system keyring took the values of {}, so they last only until chatdesk closes."
            " To keep them, write them into {} yourself."
        )
        self.warning.say("" if is_kept else text.format(name, self._toolbox.path))
        self._refresh()
        if name in self._found:
            _choose(self.servers, list(self._found).index(name))


def _line(server: Server) -> Line:
    states = {
        State.IDLE: tr("Starts when needed") if server.entry.is_enabled else tr("Switched off"),
        State.STARTING: tr("Starting…"),
        State.RUNNING: tr("Running"),
        State.FAILED: tr("Failed"),
    }
    return Line(server.entry.name, f"{states[server.state]} · {typed.summary(server.entry)}")


def _fill[T](listing: Listing[T], rows: Sequence[tuple[T, Line]]) -> None:
    """What was chosen stays so."""
    if not rows or [line for _, line in rows] != listing.lines:
        chosen = listing.chosen()
        listing.fill(rows)
        _choose(listing, next((row for row, (value, _) in enumerate(rows) if value in chosen), 0))


def _choose[T](listing: Listing[T], row: int) -> None:
    listing.setCurrentIndex(listing.model().index(row, 0))
