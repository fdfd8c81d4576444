"""The app's settings, declared once. Validation, the General page and the manual come from this table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Signal

from chatdesk.store import settings
from chatdesk.store.database import Database
from chatdesk.ui.loop import Tasks
from chatdesk.ui.words import keys_text, later, tr_entry

ZOOMS = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5)


@dataclass(frozen=True)
class Setting:
    """Its type is that of its default. A text with no `choices` is the name of a font."""

    name: str
    default: Any
    title: str = ""  # none for what the window remembers by itself
    help: str = ""
    choices: Mapping[Any, str] = field(default_factory=dict)  # values, with their titles
    word: Callable[[str], str] = tr_entry  # how such a title is shown

    def accepts(self, value: object) -> bool:
        return type(value) is type(self.default) and (not self.choices or value in self.choices)


_TABLE = (
    Setting(
        "theme",
        "system",
        later("Theme"),
        later("Light or dark colours."),
        {"system": later("As the system"), "light": later("Light"), "dark": later("Dark")},
    ),
    Setting(
        "language",
        "system",
        later("Language"),
        later("Of the menus and buttons."),
        {"system": later("As the system"), "en": "English", "zh_CN": "简体中文"},
    ),
    Setting("text font", "", later("Text font"), later("For messages and the rest of the window.")),
    Setting("code font", "", later("Code font"), later("For code blocks and code spans.")),
    Setting(
        "zoom",
        1.0,
        later("Text size"),
        later("Of messages and the composer."),
        {zoom: f"{zoom:.0%}" for zoom in ZOOMS},
    ),
    Setting(
        "send key",
        "Enter",
        later("Send key"),
        later("If Enter does not send, it starts a new line."),
        {"Enter": "Enter", "Ctrl+Enter": "Ctrl+Enter"},
        keys_text,
    ),
    Setting(
        "silence seconds",
        300,
        later("Time-out"),
        later("How long a server may send nothing before its reply is given up."),
        {
            30: later("30 seconds"),
            60: later("1 minute"),
            120: later("2 minutes"),
            300: later("5 minutes"),
            900: later("15 minutes"),
            3600: later("1 hour"),
        },
    ),
    Setting(
        "model titles",
        True,
        later("Let the model name chats"),
        later("One short request after a chat's first reply."),
    ),
    Setting(
        "notifications", True, later("Notifications"), later("When a reply ends while you are elsewhere.")
    ),
    Setting("tray icon", False, later("Tray icon"), later("Opens quick ask and the window.")),
    Setting("sidebar hidden", False),
    Setting("window geometry", ""),
    Setting("keys", {}),
)
SETTINGS = {setting.name: setting for setting in _TABLE}
SHOWN = [setting for setting in _TABLE if setting.title]


class Preferences(QObject):
    """A stored value that is not valid counts as the default."""

    changed = Signal(str)  # a setting's name

    def __init__(self, db: Database, tasks: Tasks) -> None:
        super().__init__()
        self._db, self._tasks = db, tasks
        stored = db.read(settings.get_many, list(SETTINGS))
        self._values = {name: value for name, value in stored.items() if SETTINGS[name].accepts(value)}

    def get(self, name: str) -> Any:
        return self._values.get(name, SETTINGS[name].default)

    def set(self, name: str, value: object) -> None:
        if not SETTINGS[name].accepts(value):
            raise ValueError(f"The setting {name!r} cannot be {value!r}")
        if value != self.get(name):
            self._values[name] = value
            self._tasks.start(self._db.write(settings.put, name, value))
            self.changed.emit(name)

    def toggle(self, name: str) -> None:
        self.set(name, not self.get(name))
