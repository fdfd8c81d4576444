"""Draws the app's one SVG in the sizes and formats that each system wants."""

from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from project import ICONS, ROOT

SOURCE = ROOT / "chatdesk" / "resources" / "app.svg"
SIZES = (16, 24, 32, 48, 64, 128, 256, 512)
_MAC_MARGIN = 0.04  # which makes the tile as large as its neighbours in the Dock


def draw() -> None:
    ICONS.mkdir(parents=True)
    drawn = [_drawn(size) for size in SIZES]
    for image in drawn:
        image.save(ICONS / f"{image.width}.png")
    *small, large = (image for image in drawn if image.width <= 256)
    large.save(ICONS / "chatdesk.ico", append_images=small)
    *small, large = (_drawn(2**power, _MAC_MARGIN) for power in range(5, 11))
    large.save(ICONS / "chatdesk.icns", append_images=small)


def _drawn(size: int, margin: float = 0) -> Image.Image:
    image = QImage(size, size, QImage.Format.Format_RGBA8888)
    image.fill(0)
    start, side = size * margin, size * (1 - 2 * margin)
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter, QRectF(start, start, side, side))
    return Image.frombytes("RGBA", (size, size), bytes(image.constBits()))
