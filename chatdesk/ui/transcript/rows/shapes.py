"""Drawings that rows are decorated with."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPainterPath

from chatdesk.ui.theme import Colours
from chatdesk.ui.transcript.look import Face
from chatdesk.ui.transcript.rows.row import Card, Drawing, Row
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon, paint_line

_FADE = 28


def paint_slab(painter: QPainter, rect: QRectF, radii: Sequence[int], fill: QColor) -> None:
    """A rectangle with its own radius at each corner, clockwise from the top left.

    Only the ends are smoothed, as a plain fill is many times quicker and leaves no seam between rows.
    """
    top, bottom = max(radii[:2]), max(radii[2:])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillRect(rect.adjusted(0, top, 0, -bottom), fill)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if top:
        painter.fillPath(_end(rect.width(), radii[0], radii[1], 1).translated(rect.topLeft()), fill)
    if bottom:
        painter.fillPath(_end(rect.width(), radii[3], radii[2], -1).translated(rect.bottomLeft()), fill)


@lru_cache(maxsize=64)
def _end(width: float, left: int, right: int, inward: int) -> QPainterPath:
    inner = inward * (max(left, right) + 1)
    path = QPainterPath(QPointF(0, inner))
    path.arcTo(0, min(0, inward * 2 * left), 2 * left, 2 * left, 180, -90 * inward)
    path.arcTo(width - 2 * right, min(0, inward * 2 * right), 2 * right, 2 * right, 90 * inward, -90 * inward)
    path.lineTo(width, inner)
    return path


def add_card(row: Row, card: Card, colours: Colours) -> Row:
    """Under all else that the row holds."""
    rect, top, bottom = row.card = card

    def draw(painter: QPainter) -> None:
        paint_slab(painter, rect, (top, top, bottom, bottom), colours.line)
        inner, a, b = rect.adjusted(1, bool(top), -1, -bool(bottom)), max(top - 1, 0), max(bottom - 1, 0)
        paint_slab(painter, inner, (a, a, b, b), colours.code)

    row.under.insert(0, draw)
    return row


def icon(name: str, centre: QPointF, size: int, ink: QColor) -> Drawing:
    return lambda painter: paint_icon(painter, name, centre, ink, size)


def bar(rect: QRectF, fill: QColor) -> Drawing:
    return lambda painter: painter.fillRect(rect, fill)


def pill(rect: QRectF, fill: QColor) -> Drawing:
    return lambda painter: fill_rounded(painter, rect, min(rect.width(), rect.height()) / 2, fill)


def dot(centre: QPointF, size: float, fill: QColor) -> Drawing:
    return pill(QRectF(centre.x() - size / 2, centre.y() - size / 2, size, size), fill)


def words(text: str, rect: QRectF, face: Face, ink: QColor, *, right: bool = False) -> Drawing:
    def draw(painter: QPainter) -> None:
        painter.setFont(face.font)
        paint_line(painter, rect, text, ink, right=right)

    return draw


def fade(rect: QRectF, ground: QColor, *, right: bool) -> Drawing:
    """Dims one side, to say that there is more beyond it."""
    edge, inner = (rect.right(), rect.right() - _FADE) if right else (rect.left(), rect.left() + _FADE)
    gradient = QLinearGradient(edge, 0, inner, 0)
    gradient.setColorAt(0, ground)
    gradient.setColorAt(1, QColor(ground.red(), ground.green(), ground.blue(), 0))
    return lambda painter: painter.fillRect(
        QRectF(min(edge, inner), rect.top(), _FADE, rect.height()), gradient
    )
