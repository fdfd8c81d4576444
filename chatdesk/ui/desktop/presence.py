"""The app among other programs: later launches, the tray icon, notifications, and when it ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.desktop.instance import bring_forward
from chatdesk.ui.desktop.notifier import Notifier
from chatdesk.ui.desktop.tray_icon import TrayIcon
from chatdesk.ui.loop import Tasks
from chatdesk.ui.preferences import Preferences


class Presence(QObject):
    quick_asked = Signal(str)  # with a preset's name, or empty
    model_named = Signal(object)  # a Target, by a launch
    quit_asked = Signal()

    def __init__(
        self, pane: Pane, workspace: Workspace, directory: Directory, preferences: Preferences, tasks: Tasks
    ) -> None:
        super().__init__(pane.window())
        self._pane, self._workspace, self._directory = pane, workspace, directory
        self.tray = TrayIcon(self, preferences)
        self.notifier = Notifier(workspace, preferences, self.tray, tasks)
        self.tray.quick_asked.connect(lambda: self.quick_asked.emit(""))
        self.tray.window_asked.connect(self._bring_forward)
        self.tray.quit_asked.connect(self.quit_asked)
        self.notifier.clicked.connect(self._open_chat)
        pane.opened.connect(self._seen)

    @contextmanager
    def attending(self, app: QApplication) -> Iterator[None]:
        """No longer than the window is in use: after a damaged history is mended, there is another."""
        app.lastWindowClosed.connect(self.last_window_closed)
        app.focusWindowChanged.connect(self._focus_moved)
        try:
            yield
        finally:
            app.lastWindowClosed.disconnect(self.last_window_closed)
            app.focusWindowChanged.disconnect(self._focus_moved)
            self.tray.hide()

    def take(self, request: dict[str, Any]) -> None:
        """Do what a launch asks. See `launches.Request`."""
        _allow_focus(request.get("token"))
        if request.get("new_chat"):
            self._workspace.new_chat()
        if request.get("target"):
            target = Target(*request["target"])
            if request["key"]:
                self._directory.credentials.lend(target, request["key"])
            self.model_named.emit(target)
        if "quick" in request:
            self.quick_asked.emit(request["quick"])
        else:
            self._bring_forward()

    def last_window_closed(self) -> None:
        if not self.tray.keeps_alive:
            self.quit_asked.emit()

    def _focus_moved(self) -> None:
        if self._pane.isActiveWindow():
            self._seen()

    def _seen(self) -> None:
        self.notifier.withdraw(self._pane.chat_id)

    def _open_chat(self, chat_id: str, token: str) -> None:
        _allow_focus(token)
        self._workspace.open_chat(chat_id)
        self._bring_forward()

    def _bring_forward(self) -> None:
        bring_forward(self._pane.window())


def _allow_focus(token: str | None) -> None:
    """Qt hands this variable to a Wayland desktop when a window asks for the focus."""
    if token:
        os.environ["XDG_ACTIVATION_TOKEN"] = token
