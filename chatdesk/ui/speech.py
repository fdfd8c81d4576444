"""Tells a screen reader of what happens away from the focus."""

from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QWidget
lazy from PySide6.QtGui import QAccessibleAnnouncementEvent, QAccessibleEvent


def announce(widget: QWidget, text: str) -> None:
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


def point_out(view: QWidget, row: int) -> None:
    """As if a row of a list had the focus."""
    if row >= 0 and QAccessible.isActive():
        event = QAccessibleEvent(view, QAccessible.Event.Focus)
        event.setChild(row)
        QAccessible.updateAccessibility(event)
