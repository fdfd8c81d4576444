"""The chips in rows that wrap, what is wrong with their files, and what their buttons do."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from chatdesk.files.reading import decode
from chatdesk.model import UserError
from chatdesk.ui.attachments.chip import HEIGHT, Chip
from chatdesk.ui.attachments.entry import Entry
from chatdesk.ui.attachments.preview import show_preview
from chatdesk.ui.attachments.stored import load
from chatdesk.ui.attachments.thumbnails import Thumbnails
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Note, Tone, line_up
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.words import tr

_GAP = 6
_TALLEST = round(3.5 * (HEIGHT + _GAP))
_PROBLEMS_SHOWN = 3  # the others are in their chips' tooltips
_AT_ONCE = 8  # new chips between two paints


class Chips(QWidget):
    removed = Signal(object)
    put_back = Signal(str)

    def __init__(self, tasks: Tasks, editor: QWidget) -> None:
        super().__init__()
        self.shown: dict[Entry, Chip] = {}
        self._tasks, self._editor = tasks, editor
        self._entries: Sequence[Entry] = ()
        self._sheet, self._area = QWidget(), QScrollArea()
        self._area.setWidget(self._sheet)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._problems = Note("problem")
        self._thumbnails = Thumbnails(tasks, self._sheet.update)
        self._due = QTimer(self, singleShot=True, interval=0)
        self._due.timeout.connect(self._catch_up)
        line_up(QVBoxLayout(self), self._area, self._problems, gap=_GAP)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        for entry in [each for each in self.shown if each not in entries]:
            chip, focus = self.shown.pop(entry), QApplication.focusWidget()
            if focus and chip.isAncestorOf(focus):
                self._editor.setFocus()
            chip.hide()
            chip.deleteLater()
        self._due.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap()

    def _catch_up(self) -> None:
        new = [entry for entry in self._entries if entry not in self.shown]
        for entry in new[:_AT_ONCE]:
            self.shown[entry] = self._new_chip(entry)
        if new:
            stops = [each for chip in self.shown.values() for each in (chip, *chip.buttons)]
            for first, second in pairwise([self._editor, *stops]):
                QWidget.setTabOrder(first, second)
            self._due.start()
        for chip in self.shown.values():
            chip.refresh()
            chip.show()
        problems = [entry.problem for entry in self._entries if entry.problem]
        self._problems.say("\n".join(problems[:_PROBLEMS_SHOWN]))
        self._wrap()

    def _wrap(self) -> None:
        width, x, y = self.width() - self._area.verticalScrollBar().sizeHint().width(), 0, 0
        for chip in self.shown.values():
            wanted = min(chip.sizeHint().width(), width)
            if x + wanted > width:
                x, y = 0, y + HEIGHT + _GAP
            chip.setGeometry(x, y, wanted, HEIGHT)
            x += wanted + _GAP
        self._sheet.resize(width, y + HEIGHT)
        self._area.setFixedHeight(min(y + HEIGHT, _TALLEST))

    def _new_chip(self, entry: Entry) -> Chip:
        chip = Chip(self._sheet, entry, self._thumbnails)
        chip.clicked.connect(lambda: self._preview(entry))
        chip.pages.clicked.connect(lambda: self._ask_pages(entry))
        chip.to_text.clicked.connect(lambda: self._tasks.start(self._to_text(entry)))
        chip.remove.clicked.connect(lambda: self.removed.emit(entry))
        return chip

    def _preview(self, entry: Entry) -> None:
        if entry.attachment:
            show_preview(self.window(), entry.db, self._tasks, entry.attachment, entry.model)
        elif entry.problem:
            Dialog(self.window(), tr("Cannot be sent"), entry.problem, way_out=tr("Close")).open()

    def _ask_pages(self, entry: Entry) -> None:
        async def apply() -> None:
            try:
                await entry.set_pages(field.text())
            except UserError as error:
                problem.say(str(error))
                save.setEnabled(True)
            else:
                dialog.accept()

        def start() -> None:
            work = self._tasks.start(apply())
            dialog.rejected.connect(lambda: work.cancel())
            save.setEnabled(False)

        assert entry.attachment
        field, problem = QLineEdit(entry.attachment.pages, maxLength=500), Note("problem")
        field.setPlaceholderText(tr("All pages"))
        field.setAccessibleName(tr("Pages"))
        field.selectAll()
        text = tr("Which pages of {} should be sent? For example: 1-3, 7").format(entry.name)
        dialog = Dialog(self.window(), tr("Pages"), text, field, problem)
        save = dialog.offer(tr("Save"), start, Tone.ACCENT, closes=False)
        dialog.open()

    async def _to_text(self, entry: Entry) -> None:
        assert entry.attachment
        text = decode(await load(entry.db, entry.attachment))
        if text and entry in self._entries:
            self.removed.emit(entry)
            self.put_back.emit(text)
