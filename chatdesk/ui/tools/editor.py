"""The dialogs that add or change a server: a form, and a place to paste JSON."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QLabel, QLineEdit, QWidget
from shiboken6 import isValid

from chatdesk.model import UserError
from chatdesk.tools import config, typed
from chatdesk.tools.entry import Entry
from chatdesk.tools.toolbox import Toolbox
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Note, Tone, label
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.forms import check_box, form, text_area
from chatdesk.ui.words import tr

Saved = Callable[[str, bool], object]  # the server's name, and whether the keyring took its secrets

_WIDTH = 640
_EXAMPLE = '{"mcpServers": {"memory": {"command": "npx", "args": ["-y", "…"]}}}'


class _Editor(Dialog):
    """Stays open, with all that was typed, until it is saved."""

    def __init__(
        self, parent: QWidget, title: str, body: QWidget, toolbox: Toolbox, tasks: Tasks, saved: Saved
    ) -> None:
        self.problem = Note("problem")
        text = tr("A server acts with your rights, so add only one that you trust.")
        note = label(tr("Environment values and headers are kept in the system keyring."), "dim")
        super().__init__(parent, title, text, body, note, self.problem)
        self.best_width = _WIDTH
        self._toolbox, self._saved = toolbox, saved
        self._before: Entry | None = None
        self._save_button = self.offer(tr("Save"), lambda: tasks.call(self._save), Tone.ACCENT, closes=False)
        self._save_button.clicked.connect(lambda: self._save_button.setEnabled(False))

    def _entries(self) -> Sequence[Entry]:
        raise NotImplementedError

    async def _save(self) -> None:
        try:
            entries = self._entries()
            is_kept = await self._toolbox.save(entries, self._before)
        except UserError as error:
            if not isValid(self):  # it was closed while the keyring was locked
                raise
            self.problem.say(str(error))
            self._save_button.setEnabled(True)
        else:
            if isValid(self):
                self.accept()
                self._saved(entries[0].name, is_kept)


class PasteDialog(_Editor):
    def __init__(self, parent: QWidget, toolbox: Toolbox, tasks: Tasks, saved: Saved) -> None:
        self.json = text_area(12, _EXAMPLE, mono=True)
        self.json.setAccessibleName(tr("JSON"))
        super().__init__(parent, tr("Paste a server's JSON"), self.json, toolbox, tasks, saved)

    def _entries(self) -> Sequence[Entry]:
        return config.pasted(self.json.toPlainText())


class FormDialog(_Editor):
    def __init__(
        self, parent: QWidget, toolbox: Toolbox, tasks: Tasks, saved: Saved, before: Entry | None = None
    ) -> None:
        entry, body = before or Entry("", {}), QWidget()
        self.reach = QLineEdit(typed.reach_of(entry), placeholderText=tr("npx -y name, or https://host/mcp"))
        self.name = QLineEdit(entry.name, placeholderText=tr("Optional"))
        self.values = text_area(4, mono=True)
        self.values.setPlainText(typed.values_of(entry))
        self.values.setMaximumHeight(self.values.minimumHeight())
        self.is_enabled = check_box(tr("Chats may use it"), is_on=entry.is_enabled)
        fields = {tr("Command or address"): self.reach, tr("Name"): self.name, tr("Environment"): self.values}
        body.setLayout(grid := form({**fields, "": self.is_enabled}))
        grid.setContentsMargins(0, 0, 0, 0)
        super().__init__(
            parent, tr("Edit the server") if before else tr("Add a server"), body, toolbox, tasks, saved
        )
        self._before = before
        self._values_caption = next(
            each for each in body.findChildren(QLabel) if each.text() == tr("Environment")
        )
        self.reach.textChanged.connect(self._name_the_values)
        self._name_the_values()
        self.reach.setCursorPosition(0)
        self.reach.setFocus()

    def _name_the_values(self) -> None:
        is_address = typed.is_address(self.reach.text())
        self._values_caption.setText(tr("Headers") if is_address else tr("Environment"))
        self.values.setAccessibleName(self._values_caption.text())
        self.values.setPlaceholderText(
            "Authorization: Bearer …" if is_address else tr("NAME=value, one a line")
        )

    def _entries(self) -> Sequence[Entry]:
        if not self.reach.text().strip():
            raise UserError(tr("Enter the command that starts the server, or its address."))
        entry = typed.entry_of(self.name.text(), self.reach.text(), self.values.toPlainText(), self._before)
        return [entry.switched(self.is_enabled.isChecked())]
