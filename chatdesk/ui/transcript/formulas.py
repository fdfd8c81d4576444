"""Has the formulas that are in sight typeset in the background, keeps the results, and paints them."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from chatdesk.markup.math import Formula, Typesetter
from chatdesk.recent import Recent
from chatdesk.ui import theme

Source = tuple[str, bool]  # the TeX, and whether it is displayed

SCALE = 1.14  # the math font is smaller than a text font of the same size
_KEPT = 1000
_PATIENT_MS = 120
_RACING_MS = 1000  # often enough to keep the process ready
_GLIMPSE_SECONDS = 0.5  # formulas race if they pass through the view in less


class Formulas:
    def __init__(self, arrived: Callable[[], None], borrowed: Typesetter | None = None) -> None:
        self.known = Recent[Source, Formula | None](_KEPT)  # None: it cannot be set
        self._arrived = arrived
        self.typesetter, self._owns_typesetter = borrowed or Typesetter(), not borrowed
        self._wanted: dict[Source, float] = {}  # each with the time that it came into sight
        self._asked: dict[Source, asyncio.Future[Formula | None]] = {}
        self._pause = QTimer(singleShot=True)
        self._pause.timeout.connect(self._ask_for_one)

    def want(self, sources: Sequence[Source], *, fleeting: bool) -> None:
        """Set these and no others, in order. `fleeting` ones, newest first, get little of the CPU."""
        now, before = time.monotonic(), self._wanted
        self._wanted = {source: before.get(source, now) for source in sources}
        for source in self._asked.keys() - sources:
            self._asked.pop(source).cancel()
        if not fleeting:
            for source in sources:
                self._ask(source)
        elif sources and not self._pause.isActive():
            older = list(before)[1:]  # the newest may only have grown into another
            passed = set(older).difference(sources, self.known)
            is_race = any(now - before[source] < _GLIMPSE_SECONDS for source in passed)
            self._pause.start(_RACING_MS if is_race else _PATIENT_MS)

    def close(self) -> None:
        self.want((), fleeting=False)
        if self._owns_typesetter:
            self.typesetter.close()

    def _ask_for_one(self) -> None:
        if self._wanted:
            self._ask(next(iter(self._wanted)))

    def _ask(self, source: Source) -> None:
        if source not in self._asked and source not in self.known:
            self._asked[source] = asyncio.wrap_future(self.typesetter.request(*source))
            self._asked[source].add_done_callback(partial(self._keep, source))

    def _keep(self, source: Source, result: asyncio.Future[Formula | None]) -> None:
        if not result.cancelled():
            self._asked.pop(source, None)
            self.known[source] = result.result()
            self._arrived()


def paint_formula(painter: QPainter, formula: Formula, corner: QPointF, em: float, ink: QColor) -> None:
    scale = painter.device().devicePixelRatioF()
    is_large = formula.width * formula.height * (em * scale) ** 2 > 200_000  # too large to keep as pixels
    if is_large or painter.paintEngine().type() == QPaintEngine.Type.Pdf:
        _draw(painter, formula, corner, em, ink.name())
    else:
        painter.drawPixmap(corner, _pixmap(formula, em, ink.name(), scale))


@lru_cache(maxsize=128)
def _pixmap(formula: Formula, em: float, ink: str, scale: float) -> QPixmap:
    pixmap = QPixmap(ceil(formula.width * em * scale) + 1, ceil(formula.height * em * scale) + 2)
    pixmap.setDevicePixelRatio(scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        _draw(painter, formula, QPointF(), em, ink)
    return pixmap


def rise(formula: Formula, em: float) -> int:
    """From a formula's top to its baseline, in whole pixels so that the baseline is sharp."""
    return ceil((formula.height - formula.depth) * em)


def _draw(painter: QPainter, formula: Formula, corner: QPointF, em: float, ink: str) -> None:
    corner = corner + QPointF(0, rise(formula, em) - (formula.height - formula.depth) * em)
    bounds = QRectF(corner.x(), corner.y(), formula.width * em, formula.height * em)
    QSvgRenderer(formula.svg.replace(b"currentColor", ink.encode())).render(painter, bounds)
    painter.setPen(ink)
    for label in formula.labels:
        painter.setFont(theme.font(max(1, int(label.size * em))))
        painter.drawText(corner + QPointF(label.x, label.y) * em, label.text)
