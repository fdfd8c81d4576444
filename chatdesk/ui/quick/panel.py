"""What the quick-ask window shows: a box to type in, the one answer, and what can be done with it."""

from collections.abc import Callable

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeyEvent, QKeySequence, QPaintEvent, QShortcut
from PySide6.QtWidgets import QFrame, QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from chatdesk.ui.attachments.tray import Tray
from chatdesk.ui.conversation.composer import Editor
from chatdesk.ui.keys.action import KeyAction
from chatdesk.ui.keys.shortcuts import Shortcuts
from chatdesk.ui.loop import Tasks
from chatdesk.ui.presets.chip import Chip
from chatdesk.ui.transcript.actions import Actions
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.keyboard import Keyboard
from chatdesk.ui.transcript.relay import Relay
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import keys_text, tr

CONTINUE = "Ctrl+O"
_COPY, _CLOSE = "Copy the last reply", "Stop the reply, or go back"
_SIZE = (680, 520)


class _TextEditor(Editor):
    def insertFromMimeData(self, data: QMimeData) -> None:
        """A question has no attachments."""
        self.insertPlainText(data.text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The Enter that chose a preset must not, by being held, send the clipboard."""
        if not (event.isAutoRepeat() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)


class Panel(QWidget):
    painted = Signal()
    closed = Signal()

    def __init__(self, empty: Branch, tasks: Tasks) -> None:
        super().__init__()
        self.setWindowTitle(tr("Quick ask"))
        self.editor, self.notice, self.chip = _TextEditor(Tray(tasks)), Notice(), Chip()
        self.model, self.preset = Button(), Button(tr("Preset"), hint="/")
        self.model.drops_down = True
        self.send = Button(tr("Ask"), "send", tone=Tone.ACCENT)
        self.stop = Button(tr("Stop"), "stop", tone=Tone.STRONG)
        self.frame = QFrame()
        self.frame.setObjectName("composer")
        text = line_up(QHBoxLayout(), self.editor, margins=(6, 0, 0, 0))
        buttons = line_up(QHBoxLayout(), self.model, self.preset, self.chip, None, self.send, self.stop)
        line_up(QVBoxLayout(self.frame), text, buttons, margins=(6, 9, 11, 10), gap=8)
        self.view = Transcript(empty, tasks)
        self.does = Actions(self.view, tasks)
        self._keyboard = Keyboard(self.view, self.does)
        self._commands: dict[str, QAction] = {}
        self.hint = label(tr("One question, and nothing is saved.\nType / for a preset."), "dim")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.hint)
        self.pages.addWidget(self.view)
        self.copy = Button(tr("Copy"), "copy")
        self.go_on = Button(tr("Continue as a chat"), "right", hint=keys_text(CONTINUE))
        self.leave = Button(tr("Close"))
        top = line_up(QVBoxLayout(), self.frame, self.notice, margins=(12, 12, 12, 4), gap=8)
        bottom = line_up(QHBoxLayout(), self.copy, self.go_on, None, self.leave, margins=(8, 4, 8, 8))
        line_up(QVBoxLayout(self), top, self.pages, bottom).setStretchFactor(self.pages, 1)
        self.resize(*_SIZE)
        self.move(self.screen().availableGeometry().center() - self.rect().center())
        self._connect()

    def bind(self, title: str, run: Callable[[], object]) -> None:
        """Do this for the keys of the window's command with that title."""
        action = self._commands[title] = KeyAction(self, autoRepeat=False)
        action.triggered.connect(lambda: run())
        self.addAction(action)

    def take_keys(self, shortcuts: Shortcuts) -> None:
        for title, action in self._commands.items():
            action.setShortcuts(shortcuts.action(title).shortcuts())
        self.copy.set_hint(shortcuts.keys(_COPY))
        self.leave.set_hint(shortcuts.keys(_CLOSE))
        self._keyboard.rebind(shortcuts.on_a_message)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def _connect(self) -> None:
        keyboard = self._keyboard
        keyboard.typed.connect(self._type)
        keyboard.pasted.connect(self.editor.paste)
        Relay(self.view, self.editor)
        self.does.quoted.connect(self._type)
        self.editor.paged.connect(self.view.turn_page)
        self.send.clicked.connect(self.editor.submitted)
        self.leave.clicked.connect(self.close)
        QShortcut(QKeySequence(CONTINUE), self, self.go_on.click).setAutoRepeat(False)
        self.bind(_COPY, self.copy.click)
        self.bind(_CLOSE, self.leave.click)
        self.bind("Copy its last code block", self.does.copy_last_code)
        self.bind("Choose a model", self.model.click)
        self.bind("Choose a preset", self.preset.click)
        self.bind("Previous message", lambda: keyboard.step(-1))
        self.bind("Next message", lambda: keyboard.step(1))

    def _type(self, text: str) -> None:
        self.editor.setFocus()
        self.editor.insertPlainText(text)
