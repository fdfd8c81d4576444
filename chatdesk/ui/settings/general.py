"""The page of general settings, built from their table."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from chatdesk.ui.preferences import SHOWN, Preferences, Setting
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.widgets.forms import check_box, choice, form
from chatdesk.ui.words import tr, tr_entry


class GeneralPage(QWidget):
    def __init__(self, preferences: Preferences, folder: Path) -> None:
        super().__init__()
        self._preferences = preferences
        self.fields = {setting.name: self._field(setting) for setting in SHOWN}
        self.folder, self.open = QLineEdit(str(folder), readOnly=True), Button(tr("Open"), tone=Tone.OUTLINED)
        self.folder.setAccessibleName(tr("Data folder"))
        self.open.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder)))
        rows, switches = {}, line_up(QVBoxLayout(), gap=6)
        for setting in SHOWN:
            field, about = self.fields[setting.name], label(tr_entry(setting.help), "dim")
            field.setAccessibleDescription(about.text())
            row = line_up(QVBoxLayout(), field, about, gap=2)
            if isinstance(setting.default, bool):
                about.setIndent(26)
                switches.addLayout(row)
            else:
                rows[tr_entry(setting.title)] = row
        rows[""], rows[tr("Data folder")] = switches, line_up(QHBoxLayout(), self.folder, self.open, gap=8)
        line_up(QVBoxLayout(self), form(rows), None, margins=(0, 0, 6, 0))

    def _field(self, setting: Setting) -> QWidget:
        name, value = setting.name, self._preferences.get(setting.name)
        if isinstance(value, bool):
            box = check_box(tr_entry(setting.title), is_on=value)
            box.toggled.connect(lambda is_on: self._preferences.set(name, is_on))
            return box
        field, choices = choice(tr_entry(setting.title)), _choices(setting, value)
        field.addItems(list(choices.values()))
        field.setCurrentIndex(list(choices).index(value))
        field.activated.connect(lambda row: self._preferences.set(name, list(choices)[row]))
        return field


def _choices(setting: Setting, value: str) -> dict[object, str]:
    if setting.choices:
        return {each: setting.word(title) for each, title in setting.choices.items()}
    fonts = [name for name in QFontDatabase.families() if not QFontDatabase.isPrivateFamily(name)]
    return {"": tr("As the system")} | {name: name for name in (*fonts, value) if name}
