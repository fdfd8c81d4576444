"""The app among other programs: later launches, the tray icon, notifications, and when it ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.ui.desktop.notifier import Notifier
from chatdesk.ui.desktop.tray_icon import TrayIcon
from chatdesk.ui.window import Window


class Desktop(QObject):
    def __init__(self, window: Window, directory: Directory) -> None:
        super().__init__(window)
        self._window, self._directory = window, directory
        self.tray = TrayIcon(self, window.preferences)
        self.notifier = Notifier(window.workspace, window.preferences, self.tray, window.tasks)
        self.tray.quick_asked.connect(lambda: window.quick.open())
        self.tray.window_asked.connect(window.bring_forward)
        self.tray.quit_asked.connect(window.quit)
        self.notifier.clicked.connect(self._open_chat)
        window.pane.opened.connect(self._seen)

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
        window = self._window
        _allow_focus(request.get("token"))
        if request.get("new_chat"):
            window.workspace.new_chat()
        if request.get("target"):
            target = Target(*request["target"])
            if request["key"]:
                self._directory.credentials.lend(target, request["key"])
            window.options.insist(target)
        if "quick" in request:
            window.quick.open(request["quick"])
        else:
            window.bring_forward()

    def last_window_closed(self) -> None:
        if not self.tray.keeps_alive:
            self._window.quit()

    def _focus_moved(self) -> None:
        if self._window.isActiveWindow():
            self._seen()

    def _seen(self) -> None:
        self.notifier.withdraw(self._window.pane.chat_id)

    def _open_chat(self, chat_id: str, token: str) -> None:
        _allow_focus(token)
        self._window.workspace.open_chat(chat_id)
        self._window.bring_forward()


def _allow_focus(token: str | None) -> None:
    """Qt hands this variable to a Wayland desktop when a window asks for the focus."""
    if token:
        os.environ["XDG_ACTIVATION_TOKEN"] = token
