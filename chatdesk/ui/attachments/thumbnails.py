"""Small pictures of attachments, made when they are first painted."""

import asyncio
from collections.abc import Callable

from PySide6.QtGui import QImage, QPixmap

from chatdesk.files.converting import thumbnail
from chatdesk.files.forms import TEXT, WORD
from chatdesk.model import Attachment
from chatdesk.recent import Recent
from chatdesk.store.database import Database
from chatdesk.ui.attachments.stored import load
from chatdesk.ui.loop import Tasks

_PIXELS_KEPT = 8_000_000
_Key = tuple[str, int, float]


async def to_pixmap(png: bytes, scale: float) -> QPixmap:
    pixmap = QPixmap.fromImage(await asyncio.to_thread(QImage.fromData, png))
    pixmap.setDevicePixelRatio(scale)
    return pixmap


class Thumbnails:
    def __init__(self, tasks: Tasks, ready: Callable[[], None]) -> None:
        self._tasks, self._ready = tasks, ready
        self._known = Recent[_Key, QPixmap](_PIXELS_KEPT, lambda each: each.width() * each.height() + 5000)
        self._asked: set[_Key] = set()
        self._turn = asyncio.Lock()  # so that they never hold up a message's files

    def get(self, db: Database, attachment: Attachment, side: int, scale: float) -> QPixmap | None:
        """At most `side` each way. None until it is loaded, and for good if the file has no picture."""
        if not attachment.hash or attachment.media_type in (TEXT, WORD):
            return None
        key = attachment.hash, side, scale
        known = self._known.use(key)
        if known is None and key not in self._asked:
            self._asked.add(key)
            self._tasks.start(self._make(db, attachment, key))
        return None if known is None or known.isNull() else known

    async def _make(self, db: Database, attachment: Attachment, key: _Key) -> None:
        _, side, scale = key
        async with self._turn:
            png = await thumbnail(await load(db, attachment), round(side * scale))
        self._known[key] = await to_pixmap(png, scale) if png else QPixmap()
        self._asked.remove(key)
        if png:
            self._ready()
