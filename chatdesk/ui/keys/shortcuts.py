"""Turns the table of commands into shortcuts and a menu, and keeps every hint of a key true."""

from itertools import chain

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from chatdesk.ui.commands import ANSWERS, GROUPS
from chatdesk.ui.keys.action import KeyAction
from chatdesk.ui.keys.keymap import ON_A_MESSAGE, Keymap
from chatdesk.ui.widgets.controls import Button, new_menu
from chatdesk.ui.words import keys_text, tr_entry
lazy from chatdesk.ui.window import Window

_ESCAPE = "Stop the reply, or go back"


class Shortcuts:
    """Commands go by their English titles."""

    def __init__(self, window: Window) -> None:
        self._window, self.keymap = window, Keymap(window.preferences)
        self.on_a_message: dict[str, str] = {}  # the single keys, by title
        self._actions: dict[str, QAction] = {}
        for command in chain(*GROUPS.values()):
            action = self._actions[command.title] = KeyAction(window, checkable=bool(command.is_on))
            action.setAutoRepeat(
                command.title not in ANSWERS.values()
            )  # a held key would answer the next call
            action.triggered.connect(lambda _=False, run=command.run: run(window))
            window.addAction(action)
        sidebar = window.workspace.sidebar
        self._buttons: dict[str, Button] = {
            "New chat": sidebar.new_chat,
            "Search all chats": sidebar.search,
            "Settings…": sidebar.settings,
        }
        for title, button in self._buttons.items():
            button.clicked.connect(self.action(title).trigger)
        window.preferences.changed.connect(lambda name: self._bind() if name == "keys" else None)
        self._bind()

    def action(self, title: str) -> QAction:
        return self._actions[title]

    def keys(self, title: str) -> str:
        return keys_text(self.action(title).shortcut().toString())

    def show_menu(self, button: QWidget) -> None:
        def drop_hover() -> None:  # Qt does not tell a button that the pointer left it for a menu
            button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
            button.update()

        menu = new_menu(button)
        menu.aboutToHide.connect(drop_hover)
        for name, group in GROUPS.items():
            holder = menu.addMenu(tr_entry(name)) if name else menu
            if name is None:
                menu.addSeparator()
            for command in group:
                if name is not None or command.title == "Quit":
                    action = self.action(command.title)
                    action.setText(tr_entry(command.title))
                    action.setChecked(bool(command.is_on and command.is_on(self._window)))
                    holder.addAction(action)
            if name == "":
                menu.addSeparator()
        menu.popup(button.mapToGlobal(QPoint(button.width() - menu.sizeHint().width(), button.height() + 4)))

    def _bind(self) -> None:
        for binding in self.keymap.bindings:
            chords = self.keymap.chords(binding)
            if binding.heading == ON_A_MESSAGE:
                self.on_a_message[binding.title] = " ".join(chords)
            else:
                self.action(binding.title).setShortcuts([QKeySequence(chord) for chord in chords])
        self._window.pane.keyboard.rebind(self.on_a_message)
        self._show_hints()

    def _show_hints(self) -> None:
        pane = self._window.pane
        for title, button in (self._buttons | {_ESCAPE: pane.composer.stop}).items():
            button.set_hint(self.keys(title))
        pane.desk.name_keys(cancel=self.keys(_ESCAPE))
        self._window.undo.name_keys(self.keys("Undo the deletion"))
        pane.view.answer_keys.update({action: self.keys(title) for action, title in ANSWERS.items()})
        if pane.view.branch.reply:
            pane.view.restyle(pane.view.look.zoom)
