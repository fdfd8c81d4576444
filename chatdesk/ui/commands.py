"""Every command of the window, declared once. The menu, the shortcuts and the manual come from here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from chatdesk.ui.controls import new_menu
from chatdesk.ui.transcript.approvals import answer_first
from chatdesk.ui.transcript.row import Action
from chatdesk.ui.words import tr

if TYPE_CHECKING:
    from chatdesk.ui.window import Window


@dataclass(frozen=True)
class Command:
    title: str
    keys: str  # alternatives are parted by spaces, and the first is the one shown
    run: Callable[[Window], object]
    is_on: Callable[[Window], bool] | None = None


def _theme(title: str, choice: str) -> Command:
    return Command(
        title,
        "",
        lambda w: w.preferences.set("theme", choice),
        is_on=lambda w: w.preferences.get("theme") == choice,
    )


ANSWERS = {
    Action.ALLOW: "Allow the tool call",
    Action.ALWAYS_ALLOW: "Always allow its tool",
    Action.DENY: "Deny the tool call",
}


def _answer(action: Action, keys: str) -> Command:
    return Command(ANSWERS[action], keys, lambda w: answer_first(w.pane.view, action))


def _export_chosen(window: Window) -> None:
    if chosen := window.organiser.chosen():
        window.moving.choose_export([chat.id for chat in chosen])


# By submenu. The first group stands in the menu itself, and the last in none.
GROUPS = {
    "": (
        Command("New chat", "Ctrl+N", lambda w: w.workspace.new_chat()),
        Command("New temporary chat", "Ctrl+Shift+N", lambda w: w.workspace.new_chat(temporary=True)),
        Command("Search all chats", "Ctrl+K", lambda w: w.search.begin()),
        Command("Find in this chat", "Ctrl+F", lambda w: w.pane.finder.open()),
        Command("Attach files…", "Ctrl+O", lambda w: w.pane.composer.tray.choose()),
        Command("Choose a model", "Ctrl+Shift+M", lambda w: w.models.pick()),
        Command("Settings…", "Ctrl+,", lambda w: w.show_settings()),
    ),
    "This chat": (
        Command("Regenerate", "Ctrl+R", lambda w: w.versions.regenerate_last()),
        Command("Copy the last reply", "Ctrl+Shift+C", lambda w: w.pane.does.copy_last_reply()),
        Command("Copy its last code block", "Ctrl+Shift+; Ctrl+:", lambda w: w.pane.does.copy_last_code()),
        Command("Chat settings…", "Ctrl+Shift+S", lambda w: w.options.edit_settings()),
        Command("Tools…", "Ctrl+T", lambda w: w.options.edit_tools()),
        Command("New context from here", "Ctrl+L", lambda w: w.versions.draw_line()),
        Command("Show the last request", "Ctrl+Shift+I", lambda w: w.versions.show_request()),
        Command("Rename…", "F2", lambda w: w.organiser.rename()),
        Command("Pin or unpin", "Ctrl+Shift+P", lambda w: w.organiser.toggle_pin()),
        Command("Move to a folder…", "Ctrl+Shift+F", lambda w: w.organiser.show_folders()),
        Command("Export or print…", "Ctrl+E", _export_chosen),
        Command("Delete the chat", "Ctrl+Shift+Backspace", lambda w: w.organiser.delete()),
    ),
    "History": (
        Command("Import a file…", "Ctrl+I", lambda w: w.moving.choose_import(folder=False)),
        Command("Import a folder…", "", lambda w: w.moving.choose_import(folder=True)),
        Command("Export all chats…", "", lambda w: w.moving.choose_export(None)),
        Command("New folder…", "", lambda w: w.organiser.new_folder()),
        Command("Trash…", "", lambda w: w.show_trash()),
        Command("Backups…", "", lambda w: w.show_backups()),
        Command(
            "Let the model name chats",
            "",
            lambda w: w.preferences.toggle("model titles"),
            is_on=lambda w: w.preferences.get("model titles"),
        ),
    ),
    "View": (
        Command("Sidebar", "Ctrl+B", lambda w: w.appearance.toggle_sidebar()),
        Command("Zoom in", "Ctrl++ Ctrl+=", lambda w: w.appearance.zoom(1)),
        Command("Zoom out", "Ctrl+-", lambda w: w.appearance.zoom(-1)),
        Command("Actual size", "Ctrl+0", lambda w: w.appearance.zoom(0)),
        _theme("System theme", "system"),
        _theme("Light theme", "light"),
        _theme("Dark theme", "dark"),
    ),
    None: (
        Command("Stop the reply, or go back", "Esc", lambda w: w.escape()),
        Command("Undo the deletion", "Ctrl+Z", lambda w: w.undo.notice.act()),
        _answer(Action.ALLOW, "Alt+Y"),
        _answer(Action.ALWAYS_ALLOW, "Alt+A"),
        _answer(Action.DENY, "Alt+N"),
        Command("Next chat", "Ctrl+Tab", lambda w: w.workspace.sidebar.step(1)),
        Command("Previous chat", "Ctrl+Shift+Tab Ctrl+Shift+Backtab", lambda w: w.workspace.sidebar.step(-1)),
        Command("Previous message", "Ctrl+Up", lambda w: w.pane.keyboard.step_message(-1)),
        Command("Next message", "Ctrl+Down", lambda w: w.pane.keyboard.step_message(1)),
        Command("Next match", "F3 Ctrl+G", lambda w: w.pane.finder.step(1)),
        Command("Previous match", "Shift+F3 Ctrl+Shift+G", lambda w: w.pane.finder.step(-1)),
        Command("Menu", "F10", lambda w: w.pane.header.more.click()),
        Command("Quit", "Ctrl+Q", lambda w: w.close()),
    ),
}


class Commands:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._actions: dict[str, QAction] = {}
        for command in chain(*GROUPS.values()):
            action = self._actions[command.title] = QAction(
                tr(command.title), window, checkable=bool(command.is_on)
            )
            action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
            action.triggered.connect(lambda _=False, run=command.run: run(window))
            window.addAction(action)

    def action(self, title: str) -> QAction:
        return self._actions[title]

    def keys(self, title: str) -> str:
        return self.action(title).shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def show_menu(self, button: QWidget) -> None:
        menu = new_menu(button)
        for name, group in GROUPS.items():
            if name is not None:
                holder = menu.addMenu(tr(name)) if name else menu
                for command in group:
                    self.action(command.title).setChecked(bool(command.is_on and command.is_on(self._window)))
                    holder.addAction(self.action(command.title))
            if not name:
                menu.addSeparator()
        menu.addAction(self.action("Quit"))
        menu.popup(button.mapToGlobal(QPoint(button.width() - menu.sizeHint().width(), button.height() + 4)))
