"""What of a paste or a drop is a file, rather than text for the message."""

import re
from collections.abc import Callable, Collection
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage

from chatdesk.ui.words import tr

LONG_PASTE = 20_000  # characters
_ADDRESS = re.compile(r"\s*(?:(?:https?|data|blob):\S+\s*)?")


def local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def has_files(data: QMimeData) -> bool:
    """Browsers add a picture's address as text, and spreadsheets add a picture of their text."""
    return bool(local_paths(data) or (data.hasImage() and _ADDRESS.fullmatch(data.text())))


def as_file(data: QMimeData, taken: Collection[str]) -> tuple[str, Callable[[], bytes]] | None:
    """For an image or a long text: a name that is not `taken`, and a slow function that gives the bytes."""
    if has_files(data):
        name = partial(_free_name, tr("Pasted image"), taken=taken)
        for kind in ("png", "jpeg"):  # taking a file as it is spares this thread the decoding
            if f"image/{kind}" in data.formats() and (raw := bytes(data.data(f"image/{kind}").data())):
                return name(f".{kind}"), partial(bytes, raw)
        return name(".png"), partial(_png, QImage(data.imageData()))
    if len(text := data.text()) > LONG_PASTE:
        return _free_name(tr("Pasted text"), ".txt", taken), partial(text.encode, "utf-8-sig", "replace")
    return None


def is_pasted_text(name: str) -> bool:
    return name.startswith(tr("Pasted text"))


def _free_name(stem: str, suffix: str, taken: Collection[str]) -> str:
    names = (f"{stem} {number}{suffix}" if number > 1 else stem + suffix for number in count(1))
    return next(name for name in names if name not in taken)


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
