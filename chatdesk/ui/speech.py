"""Tells a screen reader of what happens away from the focus."""

from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QWidget


def announce(widget: QWidget, text: str) -> None:
    if text and QAccessible.isActive():
        from PySide6.QtGui import QAccessibleAnnouncementEvent  # PySide builds a class when it is imported

        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


def point_out(view: QWidget, row: int) -> None:
    """As if a row of a list had the focus."""
    if row >= 0 and QAccessible.isActive():
        from PySide6.QtGui import QAccessibleEvent

        event = QAccessibleEvent(view, QAccessible.Event.Focus)
        event.setChild(row)
        QAccessible.updateAccessibility(event)
