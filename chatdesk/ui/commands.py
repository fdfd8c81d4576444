"""Every command of the window, declared once. Its menu, palette, keys and manual come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chatdesk.ui.transcript.approvals import answer_first
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.words import later

if TYPE_CHECKING:  # a class's fields would resolve a lazy import
    from chatdesk.ui.window import Window


@dataclass(frozen=True)
class Command:
    title: str
    keys: str  # alternatives are parted by spaces, and the first is the one shown
    run: Callable[[Window], object]
    is_on: Callable[[Window], bool] | None = None
    mac: str = ""  # its keys on macOS, where Ctrl is Cmd and Meta is Control, if the usual ones are taken
    former_title: str = ""  # the user's keys are stored under its first English title


def _theme(title: str, choice: str) -> Command:
    return Command(
        title,
        "",
        lambda w: w.preferences.set("theme", choice),
        lambda w: w.preferences.get("theme") == choice,
    )


ANSWERS = {
    Action.ALLOW: later("Allow the tool call"),
    Action.ALWAYS_ALLOW: later("Always allow its tool"),
    Action.DENY: later("Deny the tool call"),
}


def _answer(action: Action, keys: str) -> Command:
    return Command(ANSWERS[action], keys, lambda w: answer_first(w.pane.view, action), mac=f"Ctrl+{keys}")


USES = (
    later("Use the first compared reply"),
    later("Use the second compared reply"),
    later("Use the third compared reply"),
    later("Use the fourth compared reply"),
)


def _use(number: int) -> Command:
    return Command(
        USES[number],
        f"Alt+{number + 1}",
        lambda w: w.board.use(number) if w.pane.is_covered else None,
        mac=f"Ctrl+{number + 1}",
    )


def _export_chosen(window: Window) -> None:
    if chosen := window.organiser.chosen():
        window.moving.choose_export([chat.id for chat in chosen])


# By submenu. The first group stands in the menu itself, and the last in none.
GROUPS = {
    "": (
        Command(later("New chat"), "Ctrl+N", lambda w: w.workspace.new_chat()),
        Command(later("New temporary chat"), "Ctrl+Shift+N", lambda w: w.workspace.new_chat(temporary=True)),
        Command(later("Quick ask"), "Ctrl+J", lambda w: w.quick.open()),
        Command(later("Search all chats"), "Ctrl+K", lambda w: w.search.begin()),
        Command(later("Find in this chat"), "Ctrl+F", lambda w: w.pane.finder.open()),
        Command(later("Attach files…"), "Ctrl+O", lambda w: w.pane.composer.tray.choose()),
        Command(later("Choose a model"), "Ctrl+Shift+M", lambda w: w.models.pick()),
        Command(later("Set up a model…"), "", lambda w: w.models.show_setup()),
        Command(later("Settings…"), "Ctrl+,", lambda w: w.show_settings()),
        Command(later("Keyboard shortcuts"), "Ctrl+/", lambda w: w.show_keys()),
    ),
    later("This chat"): (
        Command(later("Regenerate"), "Ctrl+R", lambda w: w.versions.regenerate_last()),
        Command(
            later("Copy the last reply"), "Ctrl+Shift+C", lambda w: w.pane.at_hand.does.copy_last_reply()
        ),
        Command(
            later("Copy its last code block"),
            "Ctrl+Shift+; Ctrl+:",
            lambda w: w.pane.at_hand.does.copy_last_code(),
        ),
        Command(later("Outline…"), "Ctrl+Shift+O", lambda w: w.outline.open()),
        Command(later("Compare with another model…"), "Ctrl+Shift+E", lambda w: w.options.rivals.add()),
        Command(later("Choose a preset"), "Ctrl+P", lambda w: w.presets.chooser.open()),
        Command(later("Chat settings…"), "Ctrl+Shift+S", lambda w: w.options.edit_settings()),
        Command(later("Tools…"), "Ctrl+T", lambda w: w.options.edit_tools()),
        Command(later("New context from here"), "Ctrl+L", lambda w: w.versions.draw_line()),
        Command(later("Show the last request"), "Ctrl+Shift+I", lambda w: w.versions.show_request()),
        Command(later("Rename…"), "F2", lambda w: w.organiser.rename()),
        Command(later("Pin or unpin"), "Ctrl+Shift+P", lambda w: w.organiser.toggle_pin()),
        Command(later("Move to a folder…"), "Ctrl+Shift+F", lambda w: w.organiser.show_folders()),
        Command(later("Export or print…"), "Ctrl+E", _export_chosen),
        Command(later("Delete the chat"), "Ctrl+Shift+Backspace", lambda w: w.organiser.delete()),
    ),
    later("History"): (
        Command(later("Import a file…"), "Ctrl+I", lambda w: w.moving.choose_import(folder=False)),
        Command(later("Import a folder…"), "", lambda w: w.moving.choose_import(folder=True)),
        Command(later("Export all chats…"), "", lambda w: w.moving.choose_export(None)),
        Command(later("New folder…"), "", lambda w: w.organiser.new_folder()),
        Command(later("Trash…"), "", lambda w: w.show_trash()),
        Command(later("Backups…"), "", lambda w: w.show_backups()),
        Command(
            later("Let the model name chats"),
            "",
            lambda w: w.preferences.toggle("model titles"),
            is_on=lambda w: w.preferences.get("model titles"),
        ),
    ),
    later("View"): (
        Command(later("Sidebar"), "Ctrl+B", lambda w: w.appearance.toggle_sidebar()),
        Command(later("Zoom in"), "Ctrl++ Ctrl+=", lambda w: w.appearance.zoom(1)),
        Command(later("Zoom out"), "Ctrl+-", lambda w: w.appearance.zoom(-1)),
        Command(later("Actual size"), "Ctrl+0", lambda w: w.appearance.zoom(0)),
        _theme(later("System theme"), "system"),
        _theme(later("Light theme"), "light"),
        _theme(later("Dark theme"), "dark"),
    ),
    None: (
        Command(later("Stop the reply, or go back"), "Esc", lambda w: w.escape()),
        Command(later("Undo the deletion"), "Ctrl+Z", lambda w: w.undo.notice.act()),
        _answer(Action.ALLOW, "Alt+Y"),
        _answer(Action.ALWAYS_ALLOW, "Alt+A"),
        _answer(Action.DENY, "Alt+N"),
        *map(_use, range(len(USES))),
        Command(later("Next chat"), "Ctrl+Tab", lambda w: w.workspace.sidebar.step(1), mac="Meta+Tab"),
        Command(
            later("Previous chat"),
            "Ctrl+Shift+Tab Ctrl+Shift+Backtab",
            lambda w: w.workspace.sidebar.step(-1),
            mac="Meta+Shift+Tab Meta+Shift+Backtab",
        ),
        Command(later("Previous message"), "Ctrl+Up", lambda w: w.pane.at_hand.step(-1), mac="Ctrl+Alt+Up"),
        Command(later("Next message"), "Ctrl+Down", lambda w: w.pane.at_hand.step(1), mac="Ctrl+Alt+Down"),
        Command(later("Next match"), "F3 Ctrl+G", lambda w: w.pane.finder.step(1), mac="Ctrl+G"),
        Command(
            later("Previous match"),
            "Shift+F3 Ctrl+Shift+G",
            lambda w: w.pane.finder.step(-1),
            mac="Ctrl+Shift+G",
        ),
        Command(later("Menu"), "F10", lambda w: w.pane.header.more.click()),
        Command(later("Quit"), "Ctrl+Q", lambda w: w.quit()),
    ),
}
