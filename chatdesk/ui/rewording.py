"""Puts a new language's words into the widgets that exist. What the user can type into is left alone."""

import re
from collections.abc import Callable, Iterable, Mapping

from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QListWidget, QWidget

from chatdesk.phrases import Phrase
from chatdesk.ui.widgets.listing import Listing

_PROPERTIES = ("accessibleName", "accessibleDescription", "toolTip", "placeholderText", "windowTitle")
_JOINTS = re.compile(r"(\n| +· +)")


def reword(widgets: Iterable[QWidget], wordings: Mapping[str, str]) -> None:
    """Qt keeps plain strings, so each is looked up by its old wording: whole, or else part by part."""

    def new(text: str) -> str:
        return wordings.get(text) or "".join(wordings.get(part, part) for part in _JOINTS.split(text))

    for widget in widgets:
        for name in (*_PROPERTIES, *["text"] * isinstance(widget, QLabel | QAbstractButton)):
            if (text := widget.property(name)) and new(text) != text:
                widget.setProperty(name, new(text))
        for name, held in vars(widget).items():  # for those that paint their own text
            if isinstance(held, Phrase):
                setattr(widget, name, held.again())
        for action in widget.actions():
            action.setText(new(action.text()))
        _reword_rows(widget, new)
        widget.updateGeometry()
        widget.update()


def _reword_rows(widget: QWidget, new: Callable[[str], str]) -> None:
    if isinstance(widget, QComboBox):
        for row in range(0 if widget.isEditable() else widget.count()):
            widget.setItemText(row, new(widget.itemText(row)))
    elif isinstance(widget, QListWidget):
        for item in map(widget.item, range(widget.count())):
            item.setText(new(item.text()))
    elif isinstance(widget, Listing):
        for row, line in enumerate(widget.lines):
            title = line.title.again() if isinstance(line.title, Phrase) else line.title
            widget.lines[row] = line._replace(title=title, detail=new(line.detail))
        widget.viewport().update()
