"""Lays out a piece of Markdown as a row."""

from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from chatdesk import markup
from chatdesk.markup.highlight import Runs
from chatdesk.markup.spans import Span, Style, shown
from chatdesk.ui.transcript.formulas import SCALE, Formulas, paint_formula
from chatdesk.ui.transcript.look import BLOCK_GAP, CARD_RADIUS, Face, Look
from chatdesk.ui.transcript.rows import shapes
from chatdesk.ui.transcript.rows.controls import Action, Control, control_width
from chatdesk.ui.transcript.rows.row import Card, Column, Drawing, Row
from chatdesk.ui.transcript.rows.text_box import TextBox, is_right_to_left
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon
from chatdesk.ui.words import tr
lazy from chatdesk.markup.pieces import Item, Kind, Quote

if TYPE_CHECKING:  # a class's fields would resolve a lazy import
    from chatdesk.markup.pieces import Piece

CELL_GAP = 24

_QUOTE_INDENT = 16
_CODE_PAD = 12
_SLIDER = 14
_MANY_COLUMNS = 12  # past this, only the columns in sight are laid out
_ALIGN = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight,
}


class Inputs(NamedTuple):
    """All that a piece's row depends on. While it stays equal, the row is used again."""

    piece: Piece
    previous: Piece | None
    width: int
    revision: int
    closes: bool  # it is the last piece of its block
    aside: bool  # it is reasoning
    live: bool  # the reply is growing here
    columns: tuple[int, ...] = ()
    colours: Runs = ()
    sideways: int = 0
    carded: bool = False  # it is the arguments or the result in a tool call's card, which draws the frame


def indents(piece: Piece, look: Look, width: int) -> list[int]:
    """The room that each container around a piece takes; together never most of the width."""
    wanted = [_QUOTE_INDENT if isinstance(each, Quote) else _item_indent(each, look) for each in piece.nest]
    squeeze = min(1.0, 0.6 * width / (sum(wanted) or 1))
    return [int(indent * squeeze) for indent in wanted]


def _item_indent(item: Item, look: Look) -> float:
    return (24 + 8 * max(0, len(str(item.number or 0)) - 2)) * look.zoom


class PieceRow:
    """Builds `row`. The method for each kind of piece adds to it, and returns the height that it took."""

    def __init__(self, inputs: Inputs, document: markup.Document, look: Look, formulas: Formulas) -> None:
        self._inputs, self._look, self._formulas = inputs, look, formulas
        piece, c = inputs.piece, look.colours
        self._document = document
        self._top = _gap(piece, inputs.previous)
        self._baseline = self._top + look.text.baseline
        self.row = Row(0, piece, c.dim if inputs.aside else c.text)
        margin = _QUOTE_INDENT * inputs.aside
        steps = indents(piece, look, inputs.width - margin)
        self._mirrored = bool(steps) and piece.kind is Kind.PARAGRAPH and is_right_to_left(piece.text)
        self._left = margin + (0 if self._mirrored else sum(steps))
        self._width = inputs.width - margin - sum(steps)
        builders = {
            Kind.CODE: self._code,
            Kind.MATH: self._math,
            Kind.ROW: self._cells,
            Kind.RULE: self._rule,
        }
        self.row.height = self._top + builders.get(piece.kind, self._text)()
        if inputs.aside:
            self.row.under.append(shapes.bar(QRectF(3, 0, 2, self.row.height), c.line))
        self._mark_containers(margin, steps)
        if piece.kind in (Kind.PARAGRAPH, Kind.CODE):
            block = (piece.kind, piece.index, piece.code, piece.nest, piece.opens)
            self.row.frame = (*block, look, self._top, inputs.width, inputs.aside, inputs.carded)

    @property
    def _spans(self) -> list[Span]:
        return self._document.spans(self._inputs.piece)[0]

    def _box(
        self, spans: list[Span], width: float, face: Face, align: Qt.AlignmentFlag | None = None
    ) -> TextBox:
        return TextBox(spans, width, face, self._look, self._formulas.known, align=align)

    def _text(self) -> int:
        piece, look = self._inputs.piece, self._look
        box = self._box(self._spans, self._width, look.heading(piece.level) if piece.level else look.text)
        self.row.add(box, self._left, self._top)
        self._baseline = self._top + box.first_baseline
        if self._inputs.live:
            self.row.over.append(shapes.dot(box.end + QPointF(self._left, self._top), 9, look.colours.accent))
        return box.height

    def _rule(self) -> int:
        self.row.under.append(
            shapes.bar(QRectF(self._left, self._top + 7, self._width, 1), self._look.colours.thumb)
        )
        return 15

    def _code(self) -> int:
        piece, look, c = self._inputs.piece, self._look, self._look.colours
        opens, closes = piece.index == 0 and not self._inputs.carded, self._inputs.closes
        header = round(30 * look.zoom) * opens
        tints = [(start, end, look.syntax[colour]) for start, end, colour in self._inputs.colours]
        box = TextBox(
            self._spans, self._width - 2 * _CODE_PAD, look.code, look, align=_ALIGN["left"], tints=tints
        )
        self.row.add(box, self._left + _CODE_PAD, self._top + header + BLOCK_GAP * opens)
        rect = QRectF(self._left, self._top, self._width, header + box.height + BLOCK_GAP * (opens + closes))
        if not self._inputs.carded:
            shapes.add_card(self.row, Card(rect, CARD_RADIUS * opens, CARD_RADIUS * closes), c)
        if opens:
            self._code_header(QRectF(self._left, self._top, self._width, header))
        return int(rect.height())

    def _code_header(self, rect: QRectF) -> None:
        look, code, right = self._look, self._inputs.piece.code, rect.right() - 6
        for action, icon, text in (
            (Action.COPY_CODE, "copy", tr("Copy")),
            (Action.SAVE_CODE, "save", tr("Save as")),
        ):
            width = control_width(look, icon, text)
            right -= width + 2
            self.row.controls.append(
                Control(action, QRectF(right, rect.top() + 4, width, rect.height() - 7), icon, text)
            )
        name = QRectF(rect.left() + _CODE_PAD, rect.top() + 1, right - rect.left() - _CODE_PAD, rect.height())
        self.row.under += [
            shapes.words((code and code.language) or tr("text"), name, look.small, look.colours.dim),
            shapes.bar(QRectF(rect.left(), rect.bottom(), rect.width(), 1), look.colours.line),
        ]

    def _math(self) -> int:
        source, look = (self._inputs.piece.text, True), self._look
        if not (formula := self._formulas.known.use(source)):
            if source not in self._formulas.known:
                self.row.awaited.append(source)
            box = TextBox([Span(source[0], Style.MATH)], self._width, look.text, look, align=_ALIGN["center"])
            self.row.add(box, self._left, self._top)
            return box.height
        em = SCALE * 1.1 * look.text.size
        width, height = ceil(formula.width * em), ceil(formula.height * em) + 4
        corner = QPointF(self._left + max(0, self._width - width) // 2 - self._shift(width), self._top + 1)
        self.row.over.append(partial(paint_formula, formula=formula, corner=corner, em=em, ink=self.row.ink))
        return self._clip(width, height)

    def _cells(self) -> int:
        piece, look, columns = self._inputs.piece, self._look, self._inputs.columns
        assert piece.table
        face, total = look.text if piece.index else look.heading(6), sum(columns)
        shift, height, are_few = self._shift(total - CELL_GAP), face.line, len(columns) <= _MANY_COLUMNS
        self.row.columns = partial(_columns, self._document, piece, columns)
        for column, width, align in zip(self.row.columns(), columns, piece.table.alignments, strict=False):
            if not are_few and column.left >= shift + self._width:
                break
            if are_few or column.left + width > shift:
                box = self._box(column.spans, width - CELL_GAP, face, _ALIGN[align])
                self.row.add(box, self._left - shift + column.left, self._top + 3, column.offset)
                height = max(height, box.height)
        if piece.index:
            line = QRectF(self._left, self._top, min(total - CELL_GAP, self._width), 1)
            self.row.under.append(
                shapes.bar(line, look.colours.thumb if piece.index == 1 else look.colours.line)
            )
        return self._clip(total - CELL_GAP, height + 6)

    def _shift(self, content: int) -> int:
        return min(self._inputs.sideways, max(0, content - self._width))

    def _clip(self, content: int, height: int) -> int:
        """Let a row that is too wide scroll sideways. Returns its height with the scroll bar."""
        row, c, shift = self.row, self._look.colours, self._shift(content)
        row.overflow, row.shift = max(0, content - self._width), shift
        slider = _SLIDER * bool(row.overflow and self._inputs.closes)
        row.clip = QRectF(self._left - 2, self._top, self._width + 4, height + slider)
        row.over += [shapes.fade(row.clip, c.reply, right=False)] * (shift > 0)
        row.over += [shapes.fade(row.clip, c.reply, right=True)] * (shift < row.overflow)
        if slider:
            row.slider = QRectF(self._left, self._top + height, self._width, slider)
            length = max(36, self._width**2 / content)
            x = self._left + (self._width - length) * shift / row.overflow
            row.over.append(shapes.pill(QRectF(x, row.slider.top() + 5, length, 6), c.thumb))
        return height + slider

    def _mark_containers(self, x: int, steps: list[int]) -> None:
        piece, bullets = self._inputs.piece, 0
        for level, (container, step) in enumerate(zip(piece.nest, steps, strict=True)):
            opens = level >= len(piece.nest) - piece.opens
            left = self._inputs.width - x - step if self._mirrored else x
            if isinstance(container, Quote):
                top = self._top * opens
                edge = QRectF(left + (step - 4 if self._mirrored else 1), top, 3, self.row.height - top)
                self.row.under.append(shapes.bar(edge, self._look.colours.thumb))
            else:
                if opens:
                    self.row.under.append(self._marker(container, left, step, hollow=bullets % 2 == 1))
                bullets += container.number is None
            x += step

    def _marker(self, item: Item, left: float, room: float, *, hollow: bool) -> Drawing:
        look, ink, mirrored, baseline = self._look, self.row.ink, self._mirrored, self._baseline
        centre = QPointF(left + room / 2 + (2 if mirrored else -2), baseline - look.text.size / 3)
        if item.checked is not None:
            return partial(_paint_checkbox, centre=centre, look=look, checked=item.checked)
        if item.number is None:
            return partial(_paint_bullet, centre=centre, radius=2.2 * look.zoom, ink=ink, hollow=hollow)
        text = f".{item.number}" if mirrored else f"{item.number}."
        x = left + 6 if mirrored else left + room - 6 - look.text.metrics.horizontalAdvance(text)

        def draw(painter: QPainter) -> None:
            painter.setFont(look.text.font)
            painter.setPen(ink)
            painter.drawText(QPointF(x, baseline), text)

        return draw


def _columns(document: markup.Document, piece: Piece, widths: tuple[int, ...]) -> Iterator[Column]:
    """Each cell is parsed only when it is asked for."""
    left = offset = 0
    for source, width in zip(piece.cells, widths, strict=False):
        spans = document.inline_spans(source)
        yield Column(spans, offset, left)
        left, offset = left + width, offset + len(shown([spans])) + 1


def _gap(piece: Piece, previous: Piece | None) -> int:
    if previous is None or piece.index:
        return 0
    if piece.kind is Kind.HEADING:
        return 2 * BLOCK_GAP
    next_item = (
        piece.opens and previous.nest and previous.kind is Kind.PARAGRAPH and isinstance(piece.nest[-1], Item)
    )
    return 3 if next_item else BLOCK_GAP


def _paint_bullet(painter: QPainter, centre: QPointF, radius: float, ink: QColor, hollow: bool) -> None:
    painter.setPen(ink)
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else ink)
    painter.drawEllipse(centre, radius, radius)


def _paint_checkbox(painter: QPainter, centre: QPointF, look: Look, checked: bool) -> None:
    c, size = look.colours, round(14 * look.zoom)
    rect = QRectF(round(centre.x() - size / 2), round(centre.y() - size / 2), size, size)
    fill_rounded(painter, rect, 4, c.accent if checked else c.dim)
    if checked:
        paint_icon(painter, "check", rect.center(), c.page, size - 2)
    else:
        fill_rounded(painter, rect.adjusted(1, 1, -1, -1), 3, c.code)
