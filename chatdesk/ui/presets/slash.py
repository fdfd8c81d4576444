"""The list of presets that a slash at the start of a message brings up."""

from collections.abc import Callable, Sequence
from functools import cached_property

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit, QVBoxLayout, QWidget

from chatdesk.chat.presets import FIELD, NAME_LENGTH, about, key, title
from chatdesk.store.presets import Preset
from chatdesk.ui.widgets.controls import label, line_up
from chatdesk.ui.widgets.listing import ROW_HEIGHT, Line, Listing
from chatdesk.ui.words import in_both_languages, model_name, tr

_SLASHES = ("/", "／", "、")  # a Chinese input method gives the last two for the same key
_ROWS = 6
_WIDTH = 520
_GAP = 6


def line_of(preset: Preset) -> Line:
    target, settings = preset.options.target, preset.options.settings
    gist = (settings and about(settings.system)) or preset.template.replace(FIELD, "…")
    notes = (model_name(target.model) if target else "", " ".join(gist[:300].split()))
    return Line(title(preset.name), "  ·  ".join(filter(None, notes)))


class Slash(QObject):
    """It is up only while what was typed begins a word of a preset's name. The editor keeps the focus."""

    picked = Signal(object)  # a Preset, or None to have none

    def __init__(
        self, editor: QPlainTextEdit, frame: QWidget, presets: Callable[[], Sequence[Preset]]
    ) -> None:
        """The list stands above or below `frame`."""
        super().__init__(editor)
        self.is_up = self.offers_none = False
        self._editor, self._frame, self._presets = editor, frame, presets
        editor.cursorPositionChanged.connect(lambda: self._look() if self.is_up else None)
        editor.textChanged.connect(self._look)

    @cached_property
    def rows(self) -> Listing[Preset | None]:
        rows = Listing[Preset | None](tr("Presets"), _ROWS)
        rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        rows.clicked.connect(self._pick)
        return rows

    def dismiss(self) -> None:
        if self.is_up:
            self.is_up = False
            self._box.hide()
            self._editor.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Resize):
            self.dismiss()
        if not isinstance(event, QKeyEvent) or self._is_composing or not (act := self._action(event)):
            return False
        event.accept()  # as a ShortcutOverride, so that Esc stops no reply
        if event.type() == QEvent.Type.KeyPress:
            act()
        return True

    @cached_property
    def _box(self) -> QFrame:
        box = QFrame(self._editor.window())
        box.setObjectName("palette")
        hint = label(tr("Enter chooses. Esc closes."), "dim", wrap=False)
        hint.setContentsMargins(12, 0, 0, 2)
        line_up(QVBoxLayout(box), self.rows, hint, margins=(6, 6, 6, 6), gap=4)
        return box

    @property
    def _is_composing(self) -> bool:
        return bool(self._editor.textCursor().block().layout().preeditAreaText())

    def _typed(self) -> QTextCursor:
        cursor = self._editor.textCursor()
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _look(self) -> None:
        is_short = self._editor.textCursor().position() <= NAME_LENGTH + 1
        typed = self._typed().selectedText() if is_short else ""
        is_slash = typed.startswith(_SLASHES) and typed[1:2] != " " and "\u2029" not in typed
        if is_slash and not self._is_composing and (rows := self.matching(typed[1:])):
            self._show(rows)
        else:
            self.dismiss()

    def matching(self, text: str) -> list[tuple[Preset | None, Line]]:
        typed = key(text)
        rows: list[tuple[Preset | None, Line]] = [(preset, line_of(preset)) for preset in self._presets()]
        if self.offers_none:
            rows.append((None, Line(tr("No preset"), tr("Send messages as they are typed."))))
        start = " " * typed.isascii() + typed  # Chinese has no spaces between its words
        found = [row for row in rows if start in f" {key(in_both_languages(row[1].title))}"]
        return sorted(found, key=lambda row: key(row[1].title) != typed)

    def _show(self, rows: list[tuple[Preset | None, Line]]) -> None:
        box, window = self._box, self._editor.window()
        top = self._frame.mapTo(window, QPoint())
        below = top.y() + self._frame.height()
        self.rows.most_rows = min(_ROWS, max(1, max(top.y(), window.height() - below) // ROW_HEIGHT - 1))
        self.rows.fill(rows)
        box.setFixedWidth(min(_WIDTH, self._frame.width()))
        box.adjustSize()
        box.move(
            top.x(), top.y() - box.height() - _GAP if top.y() > window.height() - below else below + _GAP
        )
        box.raise_()
        box.show()
        self.is_up = True
        self._editor.installEventFilter(self)

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return None
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            return lambda: QApplication.sendEvent(self.rows, event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab):
            return self._pick
        if event.key() == Qt.Key.Key_Escape:
            return self.dismiss
        return None

    def _pick(self) -> None:
        for preset in self.rows.chosen():
            self._typed().removeSelectedText()
            self._editor.moveCursor(QTextCursor.MoveOperation.End)
            self.picked.emit(preset)
