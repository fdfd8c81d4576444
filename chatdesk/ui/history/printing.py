"""Prints a chat to PDF, with the same rows that the transcript shows."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QIODevice, QMarginsF, QRectF, QSaveFile
from PySide6.QtGui import QPageLayout, QPainter, QPdfWriter

from chatdesk.markup.spans import Span
from chatdesk.model import Attachment, Role, Text, ToolCall, ToolResult, UserError
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui import theme
from chatdesk.ui.loop import Slices
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.bubble import FOLD, NOTE, Bubble, Slot
from chatdesk.ui.transcript.formulas import Formulas
from chatdesk.ui.transcript.look import Face, Look
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.transcript.rows.maker import RowMaker
from chatdesk.ui.transcript.rows.row import Row
from chatdesk.ui.transcript.rows.text_box import TextBox
from chatdesk.ui.words import model_name, tr

_DOTS_PER_INCH = 110
_MARGINS_MM = QMarginsF(18, 18, 18, 18)
_HEADING_GAP = 20


async def print_chat(db: Database, chat_id: str, path: Path, progress: Callable[[float], None]) -> None:
    """The file appears only once it is whole."""
    file, chat = QSaveFile(str(path)), db.read(chats.get, chat_id)
    if file.open(QIODevice.OpenModeFlag.WriteOnly):
        pdf = QPdfWriter(file)
        pdf.setResolution(_DOTS_PER_INCH)
        pdf.setPageMargins(_MARGINS_MM, QPageLayout.Unit.Millimeter)
        pdf.setTitle(chat.title if chat else "")
        with QPainter(pdf) as painter, closing(_Printer(pdf, painter)) as printer:
            branch = Branch(db, chat_id, lambda _: {})
            printer.put_words(pdf.title(), printer.look.heading(1), gap=0)
            for depth in range(branch.count):
                await printer.put_message(branch.bubble(depth))
                progress(depth / branch.count)
    if not (file.isOpen() and file.commit()):
        raise UserError(tr("Could not save {}: {}").format(path, file.errorString()))


class _Printer:
    def __init__(self, pdf: QPdfWriter, painter: QPainter) -> None:
        self.look = Look(1.0, theme.LIGHT)
        self._pdf, self._painter = pdf, painter
        self._formulas = Formulas(lambda: None)
        self._rows = RowMaker(self.look, self._formulas, lambda *_: None, {})
        self._slices = Slices()
        self._y = 0.0

    def close(self) -> None:
        self._formulas.close()

    def put_words(self, text: str, face: Face, gap: int) -> None:
        box = TextBox([Span(text)], self._pdf.width(), face, self.look)
        row = Row(gap + box.height + 4, ink=self.look.colours.text)
        row.add(box, 0, gap)
        self._put(row, room=3 * face.line)

    async def put_message(self, bubble: Bubble) -> None:
        message = bubble.message
        names = {Role.USER: tr("You"), Role.SYSTEM: tr("System prompt")}
        name = names.get(message.role) or model_name(message.model) or tr("Assistant")
        self.put_words(name, self.look.heading(5), _HEADING_GAP)
        for place, part in enumerate(message.parts):
            if isinstance(part, Attachment):
                self.put_words(tr("File: {}").format(part.name), self.look.small, gap=0)
            bubble.set_open(place, isinstance(part, Text | ToolCall | ToolResult))
        while bubble.behind:
            bubble.scan()
            await self._slices.rest_if_due()
        for slot in map(bubble.slot, range(bubble.count)):
            if slot.place == NOTE or (
                bubble.part(slot.place) and (slot.piece != FOLD or bubble.sections[slot.place].is_card)
            ):
                await self._put_slot(bubble, slot)

    async def _put_slot(self, bubble: Bubble, slot: Slot) -> None:
        """What would scroll sideways is made smaller instead."""
        width = self._pdf.width()
        while True:
            self._rows.unsettled = False
            row = self._rows.row(bubble, slot, width)
            if row.awaited or self._rows.unsettled:
                self._formulas.want(row.awaited, fleeting=False)
                await asyncio.sleep(0.002)
            elif row.overflow:
                width += row.overflow
            else:
                break
        self._put(row, scale=self._pdf.width() / width)
        await self._slices.rest_if_due()

    def _put(self, row: Row, scale: float = 1.0, room: int = 0) -> None:
        page = self._pdf.height()
        scale = min(scale, page / row.height)
        if self._y and self._y + row.height * scale + room > page:
            self._pdf.newPage()
            self._y = 0
        self._painter.save()
        self._painter.translate(0, self._y)
        self._painter.scale(scale, scale)
        row.paint(self._painter, (), QRectF(0, 0, 1, row.height))
        for control in (each for each in row.controls if each.action is Action.FOLD):
            control.paint(self._painter, self.look, hovered=False, done=False)
        self._painter.restore()
        self._y += row.height * scale
