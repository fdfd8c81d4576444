"""Paints a layout. After a change it moves the pixels that are still right, and repaints only the rest."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QRegion
from PySide6.QtWidgets import QWidget

from chatdesk.ui import theme
from chatdesk.ui.icons import paint_badge
from chatdesk.ui.transcript.bubble import FOOT, HEAD
from chatdesk.ui.transcript.layout import Placed
from chatdesk.ui.transcript.look import AVATAR, GUTTER, PAD_X, PAD_Y, RADIUS, Look
from chatdesk.ui.transcript.row import Control, Mark, Row
from chatdesk.ui.transcript.shapes import paint_slab
from chatdesk.ui.words import tr

_BLEED = RADIUS - PAD_Y + 2  # how far a bubble's corner reaches into the next row
_POINTED = 4  # the radius of the corner by the avatar


class Shown(NamedTuple):
    """A row, with everything else that decides its pixels."""

    placed: Placed
    marks: tuple[Mark, ...]
    hovered: Control | None
    done: Control | None
    ringed: bool


class Canvas:
    def __init__(self, widget: QWidget) -> None:
        self._widget = widget
        self._shown: dict[Row, Shown] = {}

    def show(self, rows: Sequence[Shown], column: tuple[int, int]) -> None:
        old, self._shown = self._shown, {shown.placed.row: shown for shown in rows}
        area = QRect(column[0] - 2, 0, column[1] + 4, self._widget.height())
        moved = next((s.placed.y - old[row].placed.y for row, s in self._shown.items() if row in old), None)
        if moved is None or abs(moved) >= area.height():
            self._widget.update()
            return
        if moved:
            self._widget.scroll(0, moved, area)
        stale = []
        for row, now in self._shown.items():
            was = old.get(row)
            if was and (was.placed.y + moved, was.placed.x, was[1:]) == (now.placed.y, now.placed.x, now[1:]):
                del old[row]
            else:
                stale.append((now.placed, 0))
        for placed, shift in (*stale, *((was.placed, moved) for was in old.values())):
            reach = AVATAR if placed.slot.place == HEAD else _BLEED
            self._widget.update(
                area.left(), placed.y + shift - _BLEED, area.width(), placed.row.height + _BLEED + reach
            )

    def paint(self, region: QRegion, look: Look, column: tuple[int, int]) -> None:
        with QPainter(self._widget) as painter:
            painter.fillRect(region.boundingRect(), look.colours.page)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self._shown:
                self._paint_greeting(painter, look)
            for _, rows in groupby(self._shown.values(), key=lambda shown: id(shown.placed.bubble)):
                self._paint_bubble(painter, list(rows), region, look, column)

    def _paint_bubble(
        self, painter: QPainter, rows: list[Shown], region: QRegion, look: Look, column: tuple[int, int]
    ) -> None:
        c, first, last = look.colours, rows[0].placed, rows[-1].placed
        is_user, has_top, has_bottom = first.bubble.is_user, first.slot.place == HEAD, last.slot.place == FOOT
        top = first.bottom - PAD_Y if has_top else -2 * RADIUS
        bottom = last.y + PAD_Y if has_bottom else self._widget.height() + 2 * RADIUS
        rect = QRectF(first.x - PAD_X, top, first.width + 2 * PAD_X, bottom - top)
        if not region.intersects(QRect(column[0], top - 2, column[1], max(bottom, last.bottom) - top + 4)):
            return
        corners = (RADIUS, _POINTED, RADIUS, RADIUS) if is_user else (_POINTED, RADIUS, RADIUS, RADIUS)
        if rows[0].ringed:
            paint_slab(painter, rect.adjusted(-2, -2, 2, 2), [radius + 2 for radius in corners], c.accent)
        paint_slab(painter, rect, corners, c.user if is_user else c.reply)
        if has_top:
            x = rect.right() + GUTTER - AVATAR if is_user else rect.left() - GUTTER
            icon, fill, ink = ("user", c.selected, c.dim) if is_user else ("spark", c.accent, c.page)
            paint_badge(painter, icon, QRectF(x, top, AVATAR, AVATAR), fill, ink)
        for placed, marks, hovered, done, _ in rows:
            if region.intersects(QRect(column[0], placed.y - 2, column[1], placed.row.height + 4)):
                painter.translate(placed.x, placed.y)
                placed.row.paint(painter, marks)
                for control in placed.row.controls:
                    control.paint(painter, look, hovered=control is hovered, done=control is done)
                painter.translate(-placed.x, -placed.y)

    def _paint_greeting(self, painter: QPainter, look: Look) -> None:
        c, width, y = look.colours, self._widget.width(), self._widget.height() * 0.4
        paint_badge(painter, "spark", QRectF(width // 2 - 24, round(y) - 40, 48, 48), c.accent, c.page)
        for text, size, ink, top in (
            (tr("What is on your mind?"), 20, c.text, 24),
            (tr("Enter sends. Shift+Enter starts a new line."), 13, c.dim, 60),
        ):
            painter.setFont(theme.font(size))
            painter.setPen(ink)
            painter.drawText(QRectF(0, y + top, width, 32), Qt.AlignmentFlag.AlignHCenter, text)
