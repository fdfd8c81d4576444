"""Fields, and the labelled grid that dialogs and settings pages set them in."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QGridLayout,
    QPlainTextEdit,
    QStyledItemDelegate,
    QWidget,
)

from chatdesk.ui import theme
from chatdesk.ui.widgets.controls import TextBox, label
from chatdesk.ui.words import menu_text

Fields = Mapping[str, QWidget | QBoxLayout]  # by name


def form(fields: Fields) -> QGridLayout:
    """Each field beside its name, which is also what a screen reader calls it."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(8)
    grid.setColumnStretch(1, 1)
    for row, (name, field) in enumerate(fields.items()):
        caption = label(name, "dim", wrap=False)
        caption.setFixedHeight(32)
        grid.addWidget(caption, row, 0, Qt.AlignmentFlag.AlignTop)
        if isinstance(field, QWidget):
            field.setAccessibleName(name or field.accessibleName())
            grid.addWidget(field, row, 1)
        else:
            grid.addLayout(field, row, 1)
    return grid


class _Choice(QComboBox):
    def showPopup(self) -> None:
        """Its list is set up only now, as a page with many would open slowly."""
        if self.itemDelegate().parent() is not self:
            self.view().setProperty("uniformItemSizes", True)
            self.setItemDelegate(QStyledItemDelegate(self))  # Qt's own ignores the style sheet
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page must not change what passes under the pointer


def choice(name: str, *, editable: bool = False) -> QComboBox:
    made = _Choice(editable=editable, insertPolicy=QComboBox.InsertPolicy.NoInsert, maxVisibleItems=15)
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    if completer := made.completer():  # completing inline would change a typed id
        completer.setCompletionMode(completer.CompletionMode.PopupCompletion)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
    return made


def check_box(text: str, *, is_on: bool = False) -> QCheckBox:
    made = QCheckBox(menu_text(text))
    made.setChecked(is_on)
    return made


def text_area(lines: int, hint: str = "", *, mono: bool = False, read_only: bool = False) -> QPlainTextEdit:
    """At least so many lines tall. Tab leaves it."""
    made = TextBox(placeholderText=hint, tabChangesFocus=True, readOnly=read_only)
    made.setObjectName("field")
    made.setFont(theme.font(13, mono=True) if mono else theme.font())
    made.setMinimumHeight(made.fontMetrics().lineSpacing() * lines + 16)
    made.setTextInteractionFlags(
        made.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    return made
