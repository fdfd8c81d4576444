"""The page where keys are rebound, and the dialog that records one."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QKeySequenceEdit, QLineEdit, QVBoxLayout, QWidget

from chatdesk.ui.keys.key_table import KeyTable
from chatdesk.ui.keys.keymap import Binding, Keymap, objection
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.widgets.dialogs import Dialog, confirm
from chatdesk.ui.words import keys_text, tr, tr_entry


class KeysPage(QWidget):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self._keymap, self.table = keymap, KeyTable(keymap, to_rebind=True)
        self.change = Button(tr("Change…"), tone=Tone.ACCENT)
        self.clear, self.reset, self.reset_all = (
            Button(text, tone=Tone.OUTLINED) for text in (tr("Clear"), tr("Reset"), tr("Reset all…"))
        )
        self.status = label(tr("Choose a command and press Enter to change its keys."), "dim")
        buttons = line_up(QHBoxLayout(), self.change, self.clear, self.reset, None, self.reset_all, gap=8)
        line_up(QVBoxLayout(self), self.table, self.status, buttons, gap=8)
        for signal in (self.change.clicked, self.table.rows.doubleClicked):
            signal.connect(lambda: self._record())
        self.clear.clicked.connect(self._clear)
        self.reset.clicked.connect(self._reset)
        self.reset_all.clicked.connect(self._reset_all)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._record()
        else:
            super().keyPressEvent(event)

    def _record(self) -> None:
        if binding := self.table.chosen():
            Recorder(self, self._keymap, binding).open()

    def _clear(self) -> None:
        if binding := self.table.chosen():
            self._keymap.bind(binding)

    def _reset(self) -> None:
        if binding := self.table.chosen():
            for chord in binding.defaults:
                for holder in self._keymap.holders(chord, beside=binding):
                    text = tr("{} was taken back from “{}”.")
                    self.status.setText(text.format(keys_text(chord), _title(holder)))
            self._keymap.bind(binding, *binding.defaults)

    def _reset_all(self) -> None:
        text = tr("Every command gets its usual keys back.")
        confirm(self, tr("Reset all keys?"), text, tr("Reset all"), self._keymap.reset_all)


class _ChordField(QKeySequenceEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not event.modifiers():
            event.ignore()  # it closes the dialog
        else:
            super().keyPressEvent(event)


class Recorder(Dialog):
    """Free keys are taken at once. Another command's are taken only when the user says so."""

    def __init__(self, parent: QWidget, keymap: Keymap, binding: Binding) -> None:
        self._field, self._problem = _ChordField(maximumSequenceLength=1), label(style="problem")
        text = tr("Press the new keys. Esc leaves them as they are.")
        super().__init__(parent, _title(binding), text, self._field, self._problem)
        self._keymap, self._binding, self._chord = keymap, binding, ""
        for part in (self._field, *self._field.findChildren(QLineEdit)):
            part.setAccessibleName(text)
        self._take = self.offer(tr("Use them here"), lambda: keymap.bind(binding, self._chord), Tone.ACCENT)
        self._take.setEnabled(False)
        self._field.keySequenceChanged.connect(self._weigh)

    def _weigh(self) -> None:
        if not (chord := self._field.keySequence().toString()):
            return
        self._chord, problem = chord, objection(self._binding, chord)
        holders = self._keymap.holders(chord, beside=self._binding)
        self._take.setEnabled(not problem)
        if problem:
            self._problem.setText(problem.format(keys_text(chord)))
        elif holders:
            text = tr("{} is in use for “{}”, which would lose it.")
            self._problem.setText(text.format(keys_text(chord), _title(holders[0])))
            self._take.setFocus()
        else:
            self._field.blockSignals(True)  # losing the focus, it would have the dialog closed twice
            self._take.click()


def _title(binding: Binding) -> str:
    return tr_entry(binding.title).rstrip("…")
