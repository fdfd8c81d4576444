"""Lays out a message's attachments: pictures as tiles, and other files as chips."""

from collections.abc import Sequence
from functools import partial
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPixmap, QTransform

from chatdesk.model import Attachment
from chatdesk.ui.transcript.look import CARD_RADIUS, Look
from chatdesk.ui.transcript.rows.controls import Action, Control, Offer
from chatdesk.ui.transcript.rows.row import Row
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon
from chatdesk.ui.words import tr

TILE = 120
_GAP = 6


def is_picture(file: Attachment) -> bool:
    return bool(file.hash) and file.media_type.startswith("image/") and "svg" not in file.media_type


def add_files(
    row: Row,
    files: Sequence[Attachment],
    pixmaps: Sequence[QPixmap | None],
    left: int,
    right: int,
    look: Look,
) -> Row:
    """Below what the row holds. `pixmaps` are those of the pictures among the files, once loaded."""
    side = min(round(TILE * look.zoom), right - left)
    across, pictures = max(1, (right - left + _GAP) // (side + _GAP)), list(filter(is_picture, files))
    for number, (file, pixmap) in enumerate(zip(pictures, pixmaps, strict=True)):
        line, column = divmod(number, across)
        rect = QRectF(left + column * (side + _GAP), row.height + 2 + line * (side + _GAP), side, side)
        row.under.append(partial(_paint_tile, rect=rect, pixmap=pixmap, look=look))
        row.controls.append(Control(Action.OPEN_FILE, rect, tip=file.name, subject=file))
    row.height += ceil(len(pictures) / across) * (side + _GAP) + 2 * bool(pictures)
    chips = [
        Offer(Action.OPEN_FILE, "file", _caption(file), subject=file)
        for file in files
        if not is_picture(file)
    ]
    row.offer(chips, left, right, look, above=2)
    row.height += 3 * bool(chips)
    return row


def _caption(file: Attachment) -> str:
    name = (file.name or tr("File"))[:200]
    if not file.hash:
        return tr("{} (not in the import)").format(name)
    return tr("{}, pages {}").format(name, file.pages) if file.pages else name


def _paint_tile(painter: QPainter, rect: QRectF, pixmap: QPixmap | None, look: Look) -> None:
    fill_rounded(painter, rect, CARD_RADIUS, look.colours.code)
    if not pixmap:
        paint_icon(painter, "image", rect.center(), look.colours.dim, 24)
        return
    size = pixmap.deviceIndependentSize()
    scale = max(rect.width() / size.width(), rect.height() / size.height())  # it covers the tile
    brush, corner = QBrush(pixmap), rect.center() - QPointF(size.width(), size.height()) * scale / 2
    brush.setTransform(QTransform.fromTranslate(corner.x(), corner.y()).scale(scale, scale))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush)
    painter.drawRoundedRect(rect, CARD_RADIUS, CARD_RADIUS)
