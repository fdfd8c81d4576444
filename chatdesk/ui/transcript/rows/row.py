"""A row: one slot of a bubble, laid out. It never changes, so an unchanged row needs no repainting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from chatdesk.markup.spans import Span
from chatdesk.model import Position
from chatdesk.ui.transcript.formulas import Source
from chatdesk.ui.transcript.look import BLOCK_GAP, CARD_RADIUS, Look
from chatdesk.ui.transcript.rows.controls import Control, Offer, control_width
from chatdesk.ui.transcript.rows.text_box import Mark, TextBox

if TYPE_CHECKING:  # a class's fields would resolve a lazy import
    from chatdesk.markup.pieces import Piece, Table

Drawing = Callable[[QPainter], None]


class Card(NamedTuple):
    """An outlined slab. An end with no radius is open, and goes on in the next row."""

    rect: QRectF
    top: int
    bottom: int


class Cell(NamedTuple):
    box: TextBox
    origin: QPointF
    offset: int = 0  # of its text in the row's shown text


class Column(NamedTuple):
    spans: list[Span]
    offset: int  # of its text in the row's shown text
    left: int


@dataclass(eq=False, slots=True)
class Row:
    """Its origin is at the left of the bubble's content."""

    height: int
    piece: Piece | None = None
    ink: QColor = field(default_factory=QColor)
    cells: list[Cell] = field(default_factory=list)
    controls: list[Control] = field(default_factory=list)
    under: list[Drawing] = field(default_factory=list)
    over: list[Drawing] = field(default_factory=list)
    awaited: list[Source] = field(default_factory=list)
    clip: QRectF | None = None  # for the cells
    overflow: int = 0  # how far it can scroll sideways
    shift: int = 0  # and how far it has
    columns: Callable[[], Iterable[Column]] = tuple  # of a table, in sight or not
    scrolls_with: Table | Position | None = None
    slider: QRectF | None = None  # where its sideways scroll bar is
    card: Card | None = None  # its stretch of a code block or a tool call
    said: str = ""  # what it paints beside its cells and controls, for a screen reader
    frame: object = None  # of a row that is one text: all else that its top depends on

    def add(self, box: TextBox, x: float, y: float, offset: int = 0) -> None:
        self.cells.append(Cell(box, QPointF(x, y), offset))
        self.awaited += box.awaited

    def offer(
        self, offers: Sequence[Offer], left: int, right: int, look: Look, above: int = BLOCK_GAP
    ) -> None:
        """Add lines of buttons below what the row holds."""
        x, y, height = left, self.height + above, round(28 * look.zoom)
        for action, icon, text, keys, subject in offers:
            width = min(right - left, control_width(look, icon, f"{text}  {keys}".strip(), outlined=True))
            if x + width > right:
                x, y = left, y + height + 6
            rect = QRectF(x, y, width, height)
            self.controls.append(Control(action, rect, icon, text, outlined=True, keys=keys, subject=subject))
            x, self.height = x + width + BLOCK_GAP, y + height + 2

    def can_scroll(self, direction: int) -> bool:
        return self.shift < self.overflow if direction > 0 else self.shift > 0

    def cell_at(self, point: QPointF) -> Cell:
        return next((cell for cell in reversed(self.cells) if cell.origin.x() <= point.x()), self.cells[0])

    def offset_at(self, point: QPointF) -> int:
        if not self.cells:
            return int(bool(self.piece) and point.y() > self.height / 2)
        cell = self.cell_at(point)
        return cell.offset + cell.box.offset_at(point - cell.origin)

    def link_at(self, point: QPointF) -> str:
        if not self.cells:
            return ""
        cell = self.cell_at(point)
        return cell.box.link_at(point - cell.origin)

    def control_at(self, point: QPointF) -> Control | None:
        return next((control for control in self.controls if control.rect.contains(point)), None)

    def line_top(self, offset: int) -> int:
        if len(self.cells) != 1 or not self.piece:
            return 0
        return round(self.cells[0].origin.y()) + self.cells[0].box.line_top(offset)

    def left_of(self, offset: int) -> int:
        """Where the table column that holds an offset begins."""
        return max((column.left for column in self.columns() if column.offset <= offset), default=0)

    def height_shared(self, earlier: Row) -> int:
        """How much of its top looks just as that of the row which it replaces."""
        if self.frame is None or self.frame != earlier.frame:
            return 0
        box, origin, _ = self.cells[0]
        shared = box.height_shared(earlier.cells[0].box)
        return shared and int(origin.y()) + shared

    def paint(self, painter: QPainter, marks: Sequence[Mark], stale: QRectF) -> None:
        """Lines of text outside `stale` may be left out."""
        for draw in self.under:
            draw(painter)
        if self.clip:
            painter.save()
            painter.setClipRect(self.clip, Qt.ClipOperation.IntersectClip)
            if not self.cells:  # a formula, which is marked as a whole
                for _, _, colour in marks:
                    painter.fillRect(self.clip, colour)
        for box, origin, offset in self.cells:
            own = [(start - offset, end - offset, colour) for start, end, colour in marks]
            box.paint(painter, origin, self.ink, own, stale)
        for draw in self.over:
            draw(painter)
        if self.clip:
            painter.restore()

    def paint_ring(self, painter: QPainter, words: range | None, ink: QColor) -> None:
        """Around some of its text, or else along its card."""
        painter.save()
        painter.setPen(QPen(ink, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if words:
            for box, origin, offset in self.cells:
                for rect in box.rects(words.start - offset, words.stop - offset):
                    painter.drawRoundedRect(rect.translated(origin).adjusted(-2, 0, 2, 0), 4, 4)
        elif self.card:
            rect, top, bottom = self.card
            painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            beyond = 2 * CARD_RADIUS
            ring = rect.adjusted(1, 1 if top else -beyond, -1, -1 if bottom else beyond)
            painter.drawRoundedRect(ring, CARD_RADIUS - 1, CARD_RADIUS - 1)
        painter.restore()
