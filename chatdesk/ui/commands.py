"""Every command of the window, declared once. The menu, the shortcuts and the manual come from here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence

from chatdesk.ui.words import tr

if TYPE_CHECKING:
    from chatdesk.ui.window import Window


@dataclass(frozen=True)
class Command:
    title: str
    keys: str  # alternatives are parted by spaces, and the first is the one shown
    run: Callable[[Window], object]
    in_menu: bool = True
    is_on: Callable[[Window], bool] | None = None


def _theme(title: str, choice: str) -> Command:
    return Command(
        title,
        "",
        lambda w: w.appearance.choose_theme(choice),
        is_on=lambda w: w.appearance.theme.choice == choice,
    )


GROUPS = (
    (
        Command("New chat", "Ctrl+N", lambda w: w.workspace.new_chat()),
        Command("Next chat", "Ctrl+Tab", lambda w: w.workspace.sidebar.step(1)),
        Command("Previous chat", "Ctrl+Shift+Tab Ctrl+Shift+Backtab", lambda w: w.workspace.sidebar.step(-1)),
        Command("Choose a model", "Ctrl+Shift+M", lambda w: w.models.show_menu()),
    ),
    (
        Command("Stop the reply, or go back", "Esc", lambda w: w.escape(), in_menu=False),
        Command("Regenerate", "Ctrl+R", lambda w: w.workspace.regenerate_last()),
        Command("Copy the last reply", "Ctrl+Shift+C", lambda w: w.pane.does.copy_last_reply()),
        Command("Copy its last code block", "Ctrl+Shift+; Ctrl+:", lambda w: w.pane.does.copy_last_code()),
        Command("Find in this chat", "Ctrl+F", lambda w: w.pane.finder.open()),
        Command("Next match", "F3 Ctrl+G", lambda w: w.pane.finder.step(1), in_menu=False),
        Command("Previous match", "Shift+F3 Ctrl+Shift+G", lambda w: w.pane.finder.step(-1), in_menu=False),
        Command("Previous message", "Ctrl+Up", lambda w: w.pane.keyboard.step_message(-1), in_menu=False),
        Command("Next message", "Ctrl+Down", lambda w: w.pane.keyboard.step_message(1), in_menu=False),
    ),
    (
        Command("Sidebar", "Ctrl+B", lambda w: w.appearance.toggle_sidebar()),
        Command("Zoom in", "Ctrl++ Ctrl+=", lambda w: w.appearance.zoom(1)),
        Command("Zoom out", "Ctrl+-", lambda w: w.appearance.zoom(-1)),
        Command("Actual size", "Ctrl+0", lambda w: w.appearance.zoom(0)),
    ),
    (_theme("System theme", "system"), _theme("Light theme", "light"), _theme("Dark theme", "dark")),
    (Command("Quit", "Ctrl+Q", lambda w: w.close()),),
)


def install(window: Window) -> dict[Command, QAction]:
    actions = {}
    for command in (command for group in GROUPS for command in group):
        action = actions[command] = QAction(tr(command.title), window, checkable=bool(command.is_on))
        action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
        action.triggered.connect(lambda _=False, run=command.run: run(window))
        window.addAction(action)
    return actions
