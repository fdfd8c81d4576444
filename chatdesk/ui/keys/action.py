"""An action that may have several keys, and which keys are one and the same press."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction, QKeySequence, QShortcutEvent

_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))  # on a US keyboard


def press_of(chord: str | QKeySequence) -> str:
    """One name for all its spellings: Ctrl+Shift+; is Ctrl+: too."""
    name = QKeySequence(chord).toString()
    held, key = name[:-1], _SHIFTED.get(name[-1:], name[-1:])
    is_shifted_sign = held.endswith("Shift+") and key in _SHIFTED.values()
    return held.removesuffix("Shift+") + key if is_shifted_sign else name


class KeyAction(QAction):
    def event(self, event: QEvent) -> bool:
        """Where one press matches two of its own keys, Qt would do nothing."""
        if isinstance(event, QShortcutEvent) and event.isAmbiguous():
            if [press_of(keys) for keys in self.shortcuts()].count(press_of(event.key())) > 1:
                self.trigger()
            return True
        return super().event(event)
