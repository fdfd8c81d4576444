"""Tells a screen reader of what happens away from the focus."""

from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QWidget


def announce(widget: QWidget, text: str) -> None:
    if text and QAccessible.isActive():
        from PySide6.QtGui import QAccessibleAnnouncementEvent  # PySide builds a class when it is imported

        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
