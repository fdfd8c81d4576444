"""The system's file chooser, or where there is none, Qt's own in the look of the window."""

from functools import cache

from PySide6.QtCore import QFileInfo, QSize, Qt
from PySide6.QtGui import QAbstractFileIconProvider, QIcon
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from chatdesk.ui import theme
from chatdesk.ui.widgets.icons import line_icon
from chatdesk.ui.words import tr

_SIZE = QSize(780, 500)
_ICONS = {
    "backButton": "left",
    "forwardButton": "right",
    "toParentButton": "up",
    "newFolderButton": "plus",
    "listModeButton": "list",
    "detailModeButton": "table",
}


class _FileIcons(QAbstractFileIconProvider):
    def icon(self, what: QFileInfo | QAbstractFileIconProvider.IconType) -> QIcon:
        is_file = isinstance(what, QFileInfo) and not what.isDir()
        return line_icon("file" if is_file else "folder", theme.colours().dim.name())


_file_icons = cache(_FileIcons)  # a dialog uses it to the last, and does not own it


def file_chooser(parent: QWidget, title: str) -> QFileDialog:
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("&Look in:"))  # Qt's catalogue lacks these two
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of &type:"))
    dialog.setIconProvider(_file_icons())
    dialog.setStyleSheet(theme.sheet("file-chooser.qss"))
    for button in dialog.findChildren(QToolButton):
        if name := _ICONS.get(button.objectName()):
            button.setIcon(line_icon(name, theme.colours().text.name()))
    dialog.resize(_SIZE.boundedTo(parent.screen().availableSize()))
    return dialog
