"""The window: puts its parts together, and takes them down in order."""

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.store.database import Database
from chatdesk.ui import commands
from chatdesk.ui.appearance import Appearance
from chatdesk.ui.controls import Notice, line_up, new_menu
from chatdesk.ui.loop import Tasks
from chatdesk.ui.model_choice import ModelChoice
from chatdesk.ui.pane import Pane
from chatdesk.ui.theme import Theme
from chatdesk.ui.workspace import Workspace

_SIZE = QSize(1180, 860)


class Window(QWidget):
    painted = Signal()

    def __init__(self, db: Database, directory: Directory, theme: Theme, target: Target | None) -> None:
        super().__init__()
        self.notice = Notice()
        self.tasks = Tasks(self.notice.say)
        self.pane: Pane = Pane(db, self.tasks, self.notice)
        self.models: ModelChoice = ModelChoice(directory, self.tasks, self.pane, self.notice)
        self.workspace: Workspace = Workspace(
            db, directory.connect, self.tasks, self.pane, self.models, self.notice
        )
        sidebar = self.workspace.sidebar
        line_up(QHBoxLayout(self), sidebar, self.pane)
        self.appearance: Appearance = Appearance(db, self.tasks, theme, self.pane, sidebar)
        self._actions = commands.install(self)
        sidebar.new_chat.hint = self.actions()[0].shortcut().toString()
        sidebar.models.clicked.connect(self.models.show_setup)
        self.pane.header.sidebar.clicked.connect(self.appearance.toggle_sidebar)
        self.pane.header.more.clicked.connect(self._show_menu)
        self.setWindowTitle("chatdesk")
        self.resize(_SIZE.boundedTo(QApplication.primaryScreen().availableSize()))
        if target:
            self.models.choose(target)
        else:
            self.models.show_setup()
        self.pane.composer.setFocus()

    def escape(self) -> None:
        finder = self.pane.finder
        if finder.query.hasFocus() or not (self.models.leave_setup() or self.workspace.stop()):
            finder.dismiss()

    def bring_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    async def aclose(self) -> None:
        self.hide()
        try:
            await self.workspace.aclose()
        finally:
            self.pane.view.release()
            await self.tasks.aclose()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.emit()

    def _show_menu(self) -> None:
        button = self.pane.header.more
        menu = new_menu(button)
        for group in commands.GROUPS:
            menu.addSeparator()
            for command in (command for command in group if command.in_menu):
                self._actions[command].setChecked(bool(command.is_on and command.is_on(self)))
                menu.addAction(self._actions[command])
        menu.popup(button.mapToGlobal(QPoint(button.width() - menu.sizeHint().width(), button.height() + 4)))
