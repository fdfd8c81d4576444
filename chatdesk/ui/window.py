"""The window: puts its parts together, and takes them down in order."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.model import Target, UserError
from chatdesk.store.database import DamagedError, Database, WriteError
from chatdesk.ui import language
from chatdesk.ui.appearance import Appearance, dress
from chatdesk.ui.attachments import pasting
from chatdesk.ui.commands import USES
from chatdesk.ui.conversation.chat_options import ChatOptions
from chatdesk.ui.conversation.model_choice import ModelChoice
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.conversation.titler import Titler
from chatdesk.ui.conversation.versions import Versions
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.desktop.instance import bring_forward
from chatdesk.ui.desktop.presence import Presence
from chatdesk.ui.history.upkeep import Upkeep
from chatdesk.ui.keys.shortcuts import Shortcuts
from chatdesk.ui.loop import Tasks
from chatdesk.ui.preferences import Preferences
from chatdesk.ui.presets.presets import Presets
from chatdesk.ui.sidebar.organiser import Organiser
from chatdesk.ui.theme import Theme
from chatdesk.ui.undo import Undo
from chatdesk.ui.widgets.controls import line_up
from chatdesk.ui.widgets.dialogs import confirm
from chatdesk.ui.words import tr
lazy from chatdesk.tools.toolbox import Toolbox
lazy from chatdesk.ui.attachments.dropping import drop
lazy from chatdesk.ui.compare.board import Board
lazy from chatdesk.ui.finders import palette_sources as sources
lazy from chatdesk.ui.finders.outline import Outline
lazy from chatdesk.ui.finders.palette import Palette
lazy from chatdesk.ui.history.backups import BackupsDialog
lazy from chatdesk.ui.history.moving import Moving
lazy from chatdesk.ui.history.trash import TrashDialog
lazy from chatdesk.ui.keys.key_table import show_sheet
lazy from chatdesk.ui.quick.asking import QuickAsk
lazy from chatdesk.ui.settings.asking import defaults_page
lazy from chatdesk.ui.settings.dialog import SettingsDialog
lazy from chatdesk.ui.settings.general import GeneralPage
lazy from chatdesk.ui.settings.keys import KeysPage
lazy from chatdesk.ui.tools.page import ToolsPage


class Window(QWidget):
    """What is not needed for the first message is imported when it is first used."""

    painted = Signal()
    quit_asked = Signal()

    def __init__(self, db: Database, directory: Directory, theme: Theme, target: Target | None) -> None:
        super().__init__()
        self.damage: DamagedError | None = None  # set if the window closes so that it can be mended
        self._db, self._directory = db, directory
        self.tasks = tasks = Tasks(self._report)
        self.preferences: Preferences = Preferences(db, tasks)
        language.follow(self.preferences.get("language"))
        dress(theme, self.preferences)
        self.pane: Pane = Pane(db, tasks)
        undo, self.notice, self.job, alarm = (self.pane.new_notice() for _ in range(4))
        self.models: ModelChoice = ModelChoice(directory, tasks, self.pane, self.notice)
        self.options: ChatOptions = ChatOptions(
            db, directory, lambda: self.toolbox, tasks, self.pane, self.models
        )
        self.workspace: Workspace = Workspace(
            db, directory.connect, tasks, self.pane, self.models, self.options
        )
        sidebar = self.workspace.sidebar
        line_up(QHBoxLayout(self), sidebar, self.pane)
        self.undo: Undo = Undo(undo, self.pane.composer.editor, self.workspace.open_chat)
        self.versions: Versions = Versions(self.workspace, self.pane, self.models, self.options, tasks)
        self.organiser: Organiser = Organiser(sidebar, self.workspace.shelves, tasks)
        self.presets: Presets = Presets(directory, tasks, self.pane, self.options, self.workspace)
        self.titler: Titler = Titler(db, directory.connect, tasks, self.workspace, self.preferences)
        self.upkeep = Upkeep(db, tasks, self.workspace, self.pane.desk, alarm)
        self.appearance: Appearance = Appearance(self.preferences, theme, self.pane, sidebar)
        self.shortcuts: Shortcuts = Shortcuts(self)
        self._connect()
        self.setWindowTitle("chatdesk")
        self.setAcceptDrops(True)
        self.appearance.restore_place()
        if target:
            self.options.insist(target)
        elif not (self.models.target or self.pane.view.branch.count):
            self.models.show_setup()
        self.pane.composer.setFocus()

    @cached_property
    def presence(self) -> Presence:
        presence = Presence(self.pane, self.workspace, self._directory, self.preferences, self.tasks)
        presence.quick_asked.connect(lambda preset: self.quick.open(preset))
        presence.model_named.connect(self.options.insist)
        presence.quit_asked.connect(self.quit)
        return presence

    @cached_property
    def search(self) -> Palette:
        commands = partial(sources.commands, self.shortcuts)
        palette = Palette(self, self._db, self.tasks, self.workspace.open_at, commands)
        palette.sources.append(partial(sources.models, self._directory, self.models.choose))
        palette.sources.append(self.presets.entries)
        return palette

    @cached_property
    def moving(self) -> Moving:
        return Moving(self, self.workspace, self.tasks, self.job)

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox(self._db, self._db.path.parent, self._directory.keys, self._directory.proxy)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self, self.pane.view, self.tasks)

    @cached_property
    def board(self) -> Board:
        return Board(
            self.workspace,
            self.pane,
            self.tasks,
            self.options.go_on_with,
            lambda number: self.shortcuts.keys(USES[number]),
        )

    @cached_property
    def quick(self) -> QuickAsk:
        quick = QuickAsk(self._directory, self.workspace, self.preferences, self.shortcuts, self.tasks)
        quick.window_asked.connect(self.bring_forward)
        quick.setup_asked.connect(self.models.show_setup)
        quick.setup_asked.connect(self.bring_forward)
        quick.panel.painted.connect(self.painted)
        self.appearance.theme.changed.connect(quick.follow_settings)
        return quick

    def show_settings(self, page: str = "") -> None:
        def tools_page() -> QWidget:
            return ToolsPage(self.toolbox, self.tasks)

        pages: dict[str, Callable[[], QWidget]] = {
            tr("General"): lambda: GeneralPage(self.preferences, self._db.path.parent),
            **self.models.settings_pages(),
        }
        pages[tr("Chat defaults")] = lambda: defaults_page(self.options.defaults, self.options.set_defaults)
        pages[tr("Presets")] = lambda: self.presets.page(lambda: self.toolbox)
        pages[tr("Tools")] = tools_page
        pages[tr("Keys")] = lambda: KeysPage(self.shortcuts.keymap)
        SettingsDialog(self, pages, page).open()

    def show_keys(self) -> None:
        show_sheet(self, self.shortcuts.keymap, lambda: self.show_settings(tr("Keys")))

    def show_trash(self) -> None:
        self.undo.notice.hide()
        TrashDialog(self, self._db, self.tasks, self.notice, self.workspace.refresh).open()

    def show_backups(self) -> None:
        self.undo.notice.hide()
        BackupsDialog(self, self.workspace, self.moving, self.tasks, self.notice).open()

    def escape(self) -> None:
        finder = self.pane.finder
        if finder.query.hasFocus() or not (
            self.models.leave_setup()
            or self.workspace.stop()
            or self.pane.desk.end_edit()
            or self.options.rivals.drop()
            or (self.pane.is_covered and self.board.leave())
        ):
            finder.dismiss()

    def bring_forward(self) -> None:
        bring_forward(self)

    def quit(self) -> None:
        if self.close():
            self.quit_asked.emit()
        else:
            self.bring_forward()

    async def aclose(self) -> None:
        self.appearance.remember_place()
        self.hide()
        try:
            if "quick" in vars(self):
                await self.quick.aclose()
            await self.workspace.aclose()
        finally:
            for view in self.pane.transcripts:
                view.release()
            self.pane.finder.dismiss()
            await self.tasks.aclose()
            if "toolbox" in vars(self):
                await self.toolbox.aclose()
            self.upkeep.end()
            self.workspace.shelves.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.appearance.fit(self.width())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.upkeep.is_failing and not self.damage:
            event.ignore()
            text = tr("Some text could not be saved yet, and will be lost.")
            confirm(self, tr("Quit without saving?"), text, tr("Quit"), QApplication.exit)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if pasting.has_files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        drop(event.mimeData(), self.pane.composer.tray, lambda paths: self.moving.import_paths(paths))
        self.pane.composer.setFocus()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def _connect(self) -> None:
        sidebar, header = self.workspace.sidebar, self.pane.header
        sidebar.trash.clicked.connect(self.show_trash)
        self.models.settings_asked.connect(self.show_settings)
        header.sidebar.clicked.connect(self.appearance.toggle_sidebar)
        header.more.clicked.connect(lambda: self.shortcuts.show_menu(header.more))
        self.organiser.changed.connect(self.workspace.refresh)
        self.organiser.chat_asked.connect(self.presets.new_chat_in)
        self.organiser.export_asked.connect(lambda chat_ids: self.moving.choose_export(chat_ids))
        for source in (self.organiser, self.versions, self.pane.desk):
            source.undoable.connect(self.undo.offer)
        for signal in (self.workspace.comparison_began, self.versions.comparison_asked):
            signal.connect(lambda message_id: self.board.compare(message_id))
        self.options.servers_asked.connect(lambda: self.show_settings(tr("Tools")))
        self.workspace.reply_began.connect(self.undo.notice.hide)
        self.preferences.changed.connect(self._set_time_out)
        self._set_time_out()

    def _set_time_out(self) -> None:
        self._directory.transport.silence_seconds = self.preferences.get("silence seconds")

    def _report(self, error: UserError) -> None:
        def mend(damage: DamagedError) -> None:
            self.damage = damage
            self.quit()

        if isinstance(error, DamagedError):
            self.notice.say(str(error), tr("Recover…"), partial(mend, error))
        elif isinstance(error, WriteError):
            self.upkeep.write_failed(error)
        else:
            self.notice.say(str(error))
