"""An action that may have several keys."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction, QShortcutEvent


class KeyAction(QAction):
    def event(self, event: QEvent) -> bool:
        """One press can match two of them, as Ctrl+Shift+; is also Ctrl+:, and Qt would then do nothing."""
        if isinstance(event, QShortcutEvent) and event.isAmbiguous():
            self.trigger()
            return True
        return super().event(event)
