"""Where messages are written: files, a growing text box, the model, and Send, which turns into Stop."""

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from chatdesk.providers.output import mend_surrogates
from chatdesk.ui import theme
from chatdesk.ui.attachments.pasting import has_files
from chatdesk.ui.attachments.tray import Tray
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Button, TextBox, Tone, line_up
from chatdesk.ui.words import tr

MOST_LINES = 10
_LONGEST_IN_HINT = 30  # characters of a model's name; more would wrap in a narrow window


class Editor(TextBox):
    submitted = Signal()
    edit_asked = Signal()  # by Up, while there is no text
    paged = Signal(int)  # Page Up and Page Down are meant for the transcript
    menu_asked = Signal()  # and so is the Menu key, while there is no text

    def __init__(self, tray: Tray) -> None:
        super().__init__()
        self._tray = tray
        self._composing = False
        self.enter_sends = True  # if not, Ctrl+Enter does
        self.yields_undo = False  # something was deleted since the last key
        self.setAccessibleName(tr("Message"))
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.set_zoom(1)

    def text(self) -> str:
        """Exactly as typed: `toPlainText` would turn no-break spaces into plain ones."""
        return mend_surrogates(self.document().toRawText().replace("\u2029", "\n"))

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def set_zoom(self, zoom: float) -> None:
        self.setFont(theme.font(theme.TEXT_SIZE * zoom))
        self._fit()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if self._composing:
                event.accept()  # Esc then drops the candidate, and stops no reply
                return True
            if event.matches(QKeySequence.StandardKey.Undo) and (
                self.yields_undo or not self.document().isUndoAvailable()
            ):
                return False  # it is the window's
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if has_files(event.mimeData()):
            event.ignore()  # files are the window's
        else:
            super().dragEnterEvent(event)

    def canInsertFromMimeData(self, data: QMimeData) -> bool:
        return data.hasImage() or super().canInsertFromMimeData(data)

    def insertFromMimeData(self, data: QMimeData) -> None:
        if not self._tray.take(data):
            super().insertFromMimeData(data)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        self.yields_undo &= not event.commitString()
        super().inputMethodEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self.document().isEmpty():
            self.menu_asked.emit()
        else:
            super().contextMenuEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        self.yields_undo &= not event.text()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._composing:
                return
            held, modifier = event.modifiers(), Qt.KeyboardModifier
            sends = self.enter_sends or held & modifier.ControlModifier
            if held & (modifier.ShiftModifier | modifier.AltModifier) or not sends:
                self.insertPlainText("\n")
                self.ensureCursorVisible()
            else:
                self.submitted.emit()
        elif key == Qt.Key.Key_Up and self.document().isEmpty() and not self._composing:
            self.edit_asked.emit()
        elif key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown) and not self.verticalScrollBar().maximum():
            self.paged.emit(-1 if key == Qt.Key.Key_PageUp else 1)
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        lines = round(self.document().size().height())  # a plain document's height is in lines
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if lines > MOST_LINES else policy.ScrollBarAlwaysOff
        )
        margins = 2 * round(self.document().documentMargin()) + 2
        self.setFixedHeight((self.fontMetrics().lineSpacing() + 1) * min(max(lines, 1), MOST_LINES) + margins)


class Composer(QFrame):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.setObjectName("composer")
        self.tray = Tray(tasks)
        self.editor = Editor(self.tray)
        self.clip = Button(icon="clip", name=tr("Attach files"))
        self.extras = line_up(QHBoxLayout())
        self.model = Button()
        self.model.drops_down = True
        self.send = Button(tr("Send"), "send", tone=Tone.ACCENT)
        self.stop = Button(tr("Stop"), "stop", tone=Tone.STRONG, hint=tr("Esc"))
        buttons = line_up(QHBoxLayout(), self.clip, self.model, self.extras, None, self.send, self.stop)
        text = line_up(QHBoxLayout(), self.editor, margins=(6, 0, 0, 0))
        line_up(QVBoxLayout(self), self.tray, text, buttons, margins=(6, 9, 11, 10), gap=8)
        self.setFocusProxy(self.editor)
        self.send.clicked.connect(self.editor.submitted)
        self.tray.setFocusProxy(self.editor)
        self.clip.clicked.connect(self.tray.choose)
        self.tray.put_back.connect(self.editor.insertPlainText)
        for change in (self.editor.textChanged, self.tray.changed, self.tray.shown):
            change.connect(self._enable_send)
        self._enable_send()
        self.set_busy(False)

    def set_busy(self, busy: bool) -> None:
        if (self.send if busy else self.stop).hasFocus():
            self.setFocus()
        self.send.setVisible(not busy)
        self.stop.setVisible(busy)

    def set_model(self, name: str) -> None:
        self.model.set_caption(name or tr("Choose a model"))
        self.model.setAccessibleName(tr("Model: {}").format(name) if name else self.model.caption)
        fits = 0 < len(name) <= _LONGEST_IN_HINT
        self.editor.setPlaceholderText(tr("Message {}").format(name) if fits else tr("Message"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()

    def _enable_send(self) -> None:
        self.send.setEnabled(not (self.editor.document().isEmpty() and self.tray.is_empty))
