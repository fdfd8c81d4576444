"""The optional icon in the system tray. While it is there, closing the window does not end the app."""

import asyncio
from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu
lazy from PySide6.QtWidgets import QSystemTrayIcon

from chatdesk.ui.preferences import Preferences
from chatdesk.ui.widgets.icons import app_icon
from chatdesk.ui.words import tr

_MESSAGE_SECONDS = 10


class TrayIcon(QObject):
    quick_asked = Signal()
    window_asked = Signal()
    quit_asked = Signal()

    def __init__(self, parent: QObject, preferences: Preferences) -> None:
        super().__init__(parent)
        self._preferences = preferences
        self._messages = 0  # that are up
        self._clicked: Callable[[], object] = lambda: None
        preferences.changed.connect(lambda name: self._apply() if name == "tray icon" else None)
        if preferences.get("tray icon"):
            self._apply()

    @property
    def keeps_alive(self) -> bool:
        """Not on a desktop with no tray, where nothing would show that the app still runs."""
        return bool(self._preferences.get("tray icon")) and self.icon.isSystemTrayAvailable()

    @cached_property
    def icon(self) -> QSystemTrayIcon:
        self._menu, icon = QMenu(), QSystemTrayIcon(app_icon(), self)
        self._menu.addAction(tr("Quick ask"), self.quick_asked.emit)
        self._menu.addAction(tr("Open chatdesk"), self.window_asked.emit)
        self._menu.addSeparator()
        self._menu.addAction(tr("Quit"), self.quit_asked.emit)
        icon.setContextMenu(self._menu)
        icon.setToolTip("chatdesk")
        icon.activated.connect(self._activated)
        icon.messageClicked.connect(lambda: self._clicked())
        return icon

    async def notify(self, title: str, text: str, clicked: Callable[[], object]) -> None:
        """A message needs the icon, so that is shown for as long as the message is."""
        self._clicked = clicked
        self._messages += 1
        try:
            self._apply()
            self.icon.showMessage(title, text, self.icon.icon(), _MESSAGE_SECONDS * 1000)
            await asyncio.sleep(_MESSAGE_SECONDS)
        finally:
            self._messages -= 1
            self._apply()

    def hide(self) -> None:
        if "icon" in vars(self):
            self.icon.hide()

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == self.icon.ActivationReason.Trigger:
            self.quick_asked.emit()

    def _apply(self) -> None:
        self.icon.setVisible(bool(self._preferences.get("tray icon") or self._messages))
