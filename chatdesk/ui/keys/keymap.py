"""Which keys do what: the defaults, the user's own, and what a new one would clash with."""

import re
import sys
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from chatdesk.ui.commands import GROUPS
from chatdesk.ui.keys.action import press_of
from chatdesk.ui.preferences import Preferences
from chatdesk.ui.transcript.keyboard import KEYS
from chatdesk.ui.words import later, tr

IS_MAC = sys.platform == "darwin"
ON_A_MESSAGE = later("On a message")
WHILE_WRITING = later("In the composer")

_HEADINGS = {"": later("Chats"), None: later("Anywhere")}
# Qt calls Cmd "Ctrl" there, and Control "Meta".
_OF_MACOS = "Ctrl+Tab Ctrl+Shift+Tab Ctrl+Space Meta+Space Ctrl+H Ctrl+Alt+H Ctrl+M Ctrl+` Ctrl+Alt+D"
_OF_MACOS += " Ctrl+Shift+3 Ctrl+Shift+4 Ctrl+Shift+5 Ctrl+Shift+Q Meta+Up Meta+Down Meta+Left Meta+Right"
_OF_THE_TRANSCRIPT = "Tab Shift+Backtab Up Down PgUp PgDown Home End Menu"


class Binding(NamedTuple):
    id: str
    title: str
    heading: str
    defaults: tuple[str, ...]


def id_of(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))


def bindings(*, on_mac: bool = IS_MAC) -> list[Binding]:
    """All that can be rebound."""
    found = [
        Binding(
            id_of(command.former_title or command.title),
            command.title,
            _HEADINGS.get(name) or name or "",
            tuple((command.mac if on_mac and command.mac else command.keys).split()),
        )
        for name, group in GROUPS.items()
        for command in group
    ]
    return found + [
        Binding(f"message/{id_of(key.title)}", key.title, ON_A_MESSAGE, tuple(key.keys.split()))
        for key in KEYS
    ]


def composer_keys(send_key: str) -> dict[str, str]:
    """They cannot be rebound."""
    return {
        later("Send"): send_key,
        later("New line"): "Shift+Enter" if send_key == "Enter" else "Enter",
        later("Edit my last message"): "Up",
        later("Offer the presets"): "/",
        later("Scroll the chat up"): "PgUp",
        later("Scroll the chat down"): "PgDown",
    }


class Keymap:
    """A key that the user gave to one command is taken from any other, even one of a later version."""

    def __init__(self, preferences: Preferences) -> None:
        self.preferences, self.bindings = preferences, bindings()

    def chords(self, binding: Binding) -> list[str]:
        own = self._own()
        if binding.id in own:
            return own[binding.id]
        taken = [chord for chords in own.values() for chord in chords]
        return [chord for chord in binding.defaults if not _is_among(chord, taken)]

    def is_changed(self, binding: Binding) -> bool:
        return tuple(self.chords(binding)) != binding.defaults

    def holders(self, chord: str, *, beside: Binding) -> list[Binding]:
        return [each for each in self.bindings if each != beside and _is_among(chord, self.chords(each))]

    def bind(self, binding: Binding, *chords: str) -> None:
        own = {
            name: [chord for chord in its if not _is_among(chord, list(chords))]
            for name, its in self._own().items()
            if name != binding.id
        }
        if chords != binding.defaults:
            own[binding.id] = list(chords)
        self.preferences.set("keys", own)

    def reset_all(self) -> None:
        self.preferences.set("keys", {})

    def _own(self) -> dict[str, list[str]]:
        stored, known = self.preferences.get("keys"), (binding.id for binding in self.bindings)
        return {
            name: [chord for chord in stored[name] if isinstance(chord, str)]
            for name in known
            if isinstance(stored.get(name), list)
        }


def objection(binding: Binding, chord: str, *, on_mac: bool = IS_MAC) -> str:
    """Why the keys cannot be had at all, with a field for them; empty if they can."""
    pressed, modifier, key = QKeySequence(chord)[0], Qt.KeyboardModifier, Qt.Key  # type: ignore[index]
    if on_mac and _is_among(chord, _OF_MACOS.split()):
        return tr("{} belongs to macOS.")
    if _is_among(chord, list(binding.defaults)):
        return ""
    if binding.heading == ON_A_MESSAGE:
        if _is_among(chord, _OF_THE_TRANSCRIPT.split()):
            return tr("{} is needed to move through the chat.")
    elif pressed.key() in (key.Key_Return, key.Key_Enter):
        return tr("{} is needed to send, or to start a new line.")
    else:
        commanding = modifier.ControlModifier | modifier.MetaModifier
        commanding |= modifier.NoModifier if on_mac else modifier.AltModifier  # Option types letters
        if not (pressed.keyboardModifiers() & commanding or key.Key_F1 <= pressed.key() <= key.Key_F35):
            return tr("{} is needed for typing.")
    return tr("{} is needed for editing text.") if QKeySequence(chord) in _editing_keys() else ""


def _editing_keys() -> list[QKeySequence]:
    """Those that a text field keeps for itself on this system."""
    pattern = r"Copy|Cut|Paste|Undo|Redo|SelectAll|Delete\w+Word|(MoveTo|Select)\w+(Word|Document)"
    # A list, as PySide takes a generator over one of its enums for a call of that enum.
    standard = [each for each in QKeySequence.StandardKey if re.fullmatch(pattern, each.name)]
    return [keys for each in standard for keys in QKeySequence.keyBindings(each)]


def _is_among(chord: str, chords: list[str]) -> bool:
    return any(press_of(chord) == press_of(each) for each in chords)
