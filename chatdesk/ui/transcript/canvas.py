"""Paints a layout. After a change it moves the pixels that are still right, and repaints only the rest."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from chatdesk.ui import theme
from chatdesk.ui.transcript.bubble import FOOT, HEAD
from chatdesk.ui.transcript.layout import Placed
from chatdesk.ui.transcript.look import AVATAR, GUTTER, PAD_X, PAD_Y, RADIUS, Look
from chatdesk.ui.transcript.rows.controls import Control
from chatdesk.ui.transcript.rows.row import Row
from chatdesk.ui.transcript.rows.shapes import paint_slab
from chatdesk.ui.transcript.rows.text_box import Mark
from chatdesk.ui.transcript.stops import Stop
from chatdesk.ui.widgets.icons import paint_badge
from chatdesk.ui.words import tr

_BLEED = RADIUS - PAD_Y + 2  # how far a bubble's corner reaches into the next row
_SPILL = 6  # and how far ink may stray from its row
_POINTED = 4  # the radius of the corner by the avatar


class Shown(NamedTuple):
    """A row, with everything else that decides its pixels."""

    placed: Placed
    marks: tuple[Mark, ...]
    hovered: Control | None
    done: Control | None
    ringed: bool
    stop: Stop | None  # that the ring is on, if the row is part of it

    def spot(self, shift: int = 0) -> tuple[object, ...]:
        """A row in the spot of another takes over its pixels."""
        return self.placed.y + shift, self.placed.x, self.placed.slot, self.ringed

    def is_marked_as(self, other: Shown) -> bool:
        return self[1:] == other[1:]


class Canvas:
    def __init__(self, widget: QWidget) -> None:
        self._widget = widget
        self.hint = ""  # under the greeting
        self._shown: dict[Row, Shown] = {}
        self._has_avatars = True

    def show(self, rows: Sequence[Shown], column: tuple[int, int], *, has_avatars: bool) -> None:
        self._has_avatars = has_avatars
        old, self._shown = self._shown, {shown.placed.row: shown for shown in rows}
        area = QRect(column[0] - 2, 0, column[1] + 4, self._widget.height())
        moved = next((s.placed.y - old[row].placed.y for row, s in self._shown.items() if row in old), None)
        if moved is None or abs(moved) >= area.height():
            self._widget.update()
            return
        if moved:
            self._widget.scroll(0, moved, area)
        before = {was.spot(moved): was for was in old.values()}
        for row, now in self._shown.items():
            placed = now.placed
            if not (was := before.pop(now.spot(), None)):
                self._update_around(placed, 0, area)
            elif was.placed.row is not row or not now.is_marked_as(was):
                shared = row.height_shared(was.placed.row) if now.is_marked_as(was) else 0
                if was.placed.row.height == row.height:  # the bubble has kept its shape
                    self._update(area, placed.y + shared - _SPILL, placed.bottom + _SPILL)
                else:
                    self._update_around(placed, 0, area, shared)
                    self._update_around(was.placed, moved, area, shared)
        for was in before.values():
            self._update_around(was.placed, moved, area)

    def _update_around(self, placed: Placed, shift: int, area: QRect, shared: int = 0) -> None:
        reach = AVATAR if placed.slot.place == HEAD else _BLEED
        self._update(area, placed.y + shift + shared - _BLEED, placed.bottom + shift + reach)

    def _update(self, area: QRect, top: int, bottom: int) -> None:
        self._widget.update(area.left(), top, area.width(), bottom - top)

    def paint(self, area: QRect, look: Look) -> None:
        with QPainter(self._widget) as painter:
            painter.fillRect(area, look.colours.page)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self._shown:
                self._paint_greeting(painter, look)
            stale = range(area.top() - _SPILL, area.bottom() + _SPILL + 1)
            for _, rows in groupby(self._shown.values(), key=attrgetter("placed.bubble")):
                self._paint_bubble(painter, list(rows), stale, look)

    def _paint_bubble(self, painter: QPainter, rows: list[Shown], stale: range, look: Look) -> None:
        def is_stale(top: int, bottom: int) -> bool:
            return top < stale.stop and stale.start < bottom

        c, first, last = look.colours, rows[0].placed, rows[-1].placed
        if not is_stale(first.y, last.bottom):
            return
        is_user, has_top, has_bottom = first.bubble.is_user, first.slot.place == HEAD, last.slot.place == FOOT
        top = first.bottom - PAD_Y if has_top else -2 * RADIUS
        bottom = last.y + PAD_Y if has_bottom else self._widget.height() + 2 * RADIUS
        rect = QRectF(first.x - PAD_X, top, first.width + 2 * PAD_X, bottom - top)
        shows_top = has_top and is_stale(top, top + AVATAR)
        upper = ((RADIUS, _POINTED) if is_user else (_POINTED, RADIUS)) if shows_top else (0, 0)
        corners = (*upper, *[RADIUS * is_stale(bottom - RADIUS, bottom)] * 2)  # round only where it will show
        if rows[0].ringed:
            paint_slab(painter, rect.adjusted(-2, -2, 2, 2), [radius + 2 for radius in corners], c.accent)
        paint_slab(painter, rect, corners, c.user if is_user else c.reply)
        if shows_top and self._has_avatars:
            x = rect.right() + GUTTER - AVATAR if is_user else rect.left() - GUTTER
            icon, fill, ink = ("user", c.selected, c.dim) if is_user else ("spark", c.accent, c.page)
            paint_badge(painter, icon, QRectF(x, top, AVATAR, AVATAR), fill, ink)
        for placed, marks, hovered, done, _, stop in rows:
            if is_stale(placed.y, placed.y + placed.row.height):
                painter.translate(placed.x, placed.y)
                placed.row.paint(painter, marks, QRectF(0, stale.start - placed.y, placed.width, len(stale)))
                for control in placed.row.controls:
                    control.paint(painter, look, hovered=control is hovered, done=control is done)
                if stop:
                    placed.row.paint_ring(painter, stop.words, c.accent)
                painter.translate(-placed.x, -placed.y)

    def _paint_greeting(self, painter: QPainter, look: Look) -> None:
        c, width, y = look.colours, self._widget.width(), self._widget.height() * 0.4
        paint_badge(painter, "spark", QRectF(width // 2 - 24, round(y) - 40, 48, 48), c.accent, c.page)
        for text, size, ink, top in (
            (tr("What is on your mind?"), 20, c.text, 24),
            (self.hint, 13, c.dim, 60),
        ):
            painter.setFont(theme.font(size))
            painter.setPen(ink)
            painter.drawText(QRectF(0, y + top, width, 32), Qt.AlignmentFlag.AlignHCenter, text)
