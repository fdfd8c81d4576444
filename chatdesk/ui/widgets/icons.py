"""Paints the line icons, sharp at any scale and in any colour."""

import tomllib
from functools import cache, lru_cache
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from chatdesk.ui.theme import RESOURCES

SIZE = 16


@cache
def _shapes() -> dict[str, str]:
    return tomllib.loads((RESOURCES / "icons.toml").read_text(encoding="utf-8"))


@lru_cache(maxsize=128)
def _pixmap(name: str, colour: str, size: int, scale: float) -> QPixmap:
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke="currentColor"'
        f' stroke-width="1.3" stroke-linecap="round" stroke-linejoin="round">{_shapes()[name]}</svg>'
    )
    pixmap = QPixmap(round(size * scale), round(size * scale))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.replace("currentColor", colour).encode()).render(painter)
    pixmap.setDevicePixelRatio(scale)
    return pixmap


def paint_icon(painter: QPainter, name: str, centre: QPointF, colour: QColor, size: int = SIZE) -> None:
    pixmap = _pixmap(name, colour.name(), size, painter.device().devicePixelRatioF())
    painter.drawPixmap(round(centre.x() - size / 2), round(centre.y() - size / 2), pixmap)


def fill_rounded(painter: QPainter, rect: QRectF, radius: float, fill: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(rect, radius, radius)


def paint_line(painter: QPainter, rect: QRectF, text: str, ink: QColor, *, right: bool = False) -> None:
    """One line of plain text, shortened to fit."""
    painter.setPen(ink)
    text = painter.fontMetrics().elidedText(text[:300], Qt.TextElideMode.ElideRight, ceil(rect.width()))
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    painter.drawText(rect, side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


def paint_badge(painter: QPainter, name: str, rect: QRectF, fill: QColor, ink: QColor) -> None:
    """An icon on a disc."""
    fill_rounded(painter, rect, rect.width() / 2, fill)
    paint_icon(painter, name, rect.center(), ink, round(rect.width() * 0.53))


@cache
def line_icon(name: str, colour: str) -> QIcon:
    """For Qt's own widgets."""
    icon = QIcon()
    for scale in (1, 2):
        icon.addPixmap(_pixmap(name, colour, SIZE, scale))
    return icon


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "app.svg"))
