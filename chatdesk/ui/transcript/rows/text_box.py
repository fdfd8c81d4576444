"""Lays out styled text with formulas in it, and maps between points and offsets in its shown text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt, QTextBoundaryFinder
from PySide6.QtGui import (
    QColor,
    QFont,
    QPainter,
    QRegion,
    QTextCharFormat,
    QTextLayout,
    QTextLine,
    QTextOption,
)

from chatdesk.markup.math import Formula
from chatdesk.markup.spans import Span, Style, shown
from chatdesk.recent import Recent
from chatdesk.ui.transcript.formulas import SCALE, Source, paint_formula, rise
from chatdesk.ui.transcript.look import Face, Look
from chatdesk.ui.widgets.icons import fill_rounded

Mark = tuple[int, int, QColor]  # a range of shown text, and the colour behind it
Tint = tuple[int, int, QTextCharFormat]

_STAND_IN = "x"  # invisible, and spaced out to the width of the formula that is painted over it
_SMALLEST_FORMULA = 0.7  # one that would have to shrink further to fit shows its source, which wraps
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def utf16_length(text: str) -> int:
    """Qt's offsets count these units; ours count characters."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def is_right_to_left(text: str) -> bool:
    if not _RIGHT_TO_LEFT.search(text):
        return False
    strong = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(strong, "L") != "L"


@dataclass(slots=True)
class _Inline:
    at: int
    formula: Formula
    em: float


class TextBox:
    def __init__(
        self,
        spans: Sequence[Span],
        width: float,
        face: Face,
        look: Look,
        formulas: Recent[Source, Formula | None] | None = None,
        *,
        align: Qt.AlignmentFlag | None = None,
        tints: Iterable[Tint] = (),
    ) -> None:
        self.awaited: list[Source] = []  # formulas that show their source until they are set
        self._spans, self._face, self._look = spans, face, look
        self._sizes: list[int] = []  # of each span, in Qt's units
        self._chips: list[tuple[int, int]] = []
        self._inlines: list[_Inline] = []
        text, formats = self._compose(width, formulas)
        formats += self._tinted(text, tints)
        self.right_to_left = align is None and is_right_to_left(text)
        option = QTextOption(
            align or (Qt.AlignmentFlag.AlignRight if self.right_to_left else Qt.AlignmentFlag.AlignLeft)
        )
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTextDirection(
            Qt.LayoutDirection.RightToLeft if self.right_to_left else Qt.LayoutDirection.LeftToRight
        )
        if "\t" in text:
            option.setTabStopDistance(4 * face.metrics.horizontalAdvance(" "))
        self._composed, self._formats, self._font = text, formats, face.font_for(text)
        self._layout = QTextLayout(text.replace("\n", "\u2028"), self._font)
        self._layout.setTextOption(option)
        self._layout.setCacheEnabled(True)
        if formats:
            self._layout.setFormats([_range(*each) for each in formats])
        self._lines: list[QTextLine] = []
        self._tops = [0]
        self._baselines: list[int] = []
        self._break_lines(width)
        self.height = self._tops[-1]

    @cached_property
    def text(self) -> str:
        return shown([list(self._spans)])

    @property
    def natural_width(self) -> int:
        return ceil(max(line.naturalTextWidth() for line in self._lines))

    @property
    def first_baseline(self) -> int:
        return self._baselines[0]

    @property
    def end(self) -> QPointF:
        """Just after the last character, at the height of its middle."""
        rect = self._lines[-1].naturalTextRect()
        return QPointF(
            rect.left() - 9 if self.right_to_left else rect.right() + 9,
            self._baselines[-1] - self._face.size / 3,
        )

    def offset_at(self, point: QPointF) -> int:
        line = self._lines[self._line_at(point.y())]
        return self._offset(line.xToCursor(point.x()))

    def link_at(self, point: QPointF) -> str:
        line = self._lines[self._line_at(point.y())]
        rect = line.naturalTextRect()
        if not (0 <= point.y() < self.height and rect.left() <= point.x() <= rect.right()):
            return ""
        index = bisect_right(list(accumulate(self._sizes)), self._unit_under(point))
        return self._spans[index].link if index < len(self._spans) else ""

    def line_top(self, offset: int) -> int:
        return self._tops[self._line_of(self._unit(offset))]

    def rects(self, start: int, end: int) -> Iterator[QRectF]:
        return self._rects(self._unit(start), self._unit(end))

    def word_at(self, point: QPointF) -> tuple[int, int]:
        finder = QTextBoundaryFinder(QTextBoundaryFinder.BoundaryType.Word, self._layout.text())
        finder.setPosition(min(self._unit_under(point), max(0, self._units[-1] - 1)))
        end, start = finder.toNextBoundary(), finder.toPreviousBoundary()
        return self._offset(start), self._offset(end)

    def paragraph_at(self, offset: int) -> tuple[int, int]:
        end = self.text.find("\n", offset)
        return self.text.rfind("\n", 0, offset) + 1, len(self.text) if end < 0 else end

    def height_shared(self, earlier: TextBox) -> int:
        """That of the lines which look as they did in a box that has since grown into this one."""
        last = len(earlier._lines) - 1
        if not 0 < last < len(self._lines) or self._inlines or earlier._inlines:
            return 0
        if _RIGHT_TO_LEFT.search(self._composed) or _RIGHT_TO_LEFT.search(earlier._composed):
            return 0  # later words can turn earlier ones round
        return self._tops[last] if self._above(last) == earlier._above(last) else 0

    def paint(
        self, painter: QPainter, origin: QPointF, ink: QColor, marks: Iterable[Mark], stale: QRectF
    ) -> None:
        for rect in self._chip_rects:
            fill_rounded(painter, rect.translated(origin), 4, self._look.colours.chip)
        painter.setPen(ink)
        painter.setBrush(ink)  # in a PDF, emoji take the brush's transparency
        self._layout.draw(painter, origin, [], stale)
        self._paint_marks(painter, origin, marks)
        for inline in self._inlines:
            number = self._line_of(inline.at)
            for rect in self._rects(inline.at, inline.at + 1):
                corner = QPointF(
                    round(rect.left()), self._baselines[number] - rise(inline.formula, inline.em)
                )
                paint_formula(painter, inline.formula, origin + corner, inline.em, ink)

    def _above(self, line: int) -> tuple[object, ...]:
        """All that decides the look of the lines above one."""
        cut = self._lines[line].textStart()
        formats = [(start, min(end, cut), look) for start, end, look in self._formats if start < cut]
        return cut, self._font, self._composed[:cut], formats

    def _paint_marks(self, painter: QPainter, origin: QPointF, marks: Iterable[Mark]) -> None:
        """Marked text is written again in the plain ink, as links and code would be too faint on a mark."""
        marked = QRegion()
        for start, end, colour in marks:
            for rect in self.rects(start, end):
                area = rect.translated(origin).toAlignedRect()
                painter.fillRect(area, colour)
                marked += area
        if not marked.isEmpty():
            painter.save()
            painter.setClipRegion(marked, Qt.ClipOperation.IntersectClip)
            self._layout.draw(painter, origin, [_range(0, self._units[-1], self._look.marked)])
            painter.restore()

    def _compose(
        self, width: float, formulas: Recent[Source, Formula | None] | None
    ) -> tuple[str, list[Tint]]:
        texts: list[str] = []
        formats, at = [], 0
        for text, style, link in self._spans:
            if text[:1] == " " and self._chips and self._chips[-1][1] == at:
                formats.append((at, at + 1, self._look.wide_space))
            look = self._look.format(style, bool(link), self._face.size) if style or link else None
            if style and style & Style.MATH:
                source = (text, False)
                if formulas is not None and source not in formulas:
                    self.awaited.append(source)
                if formulas and (formula := formulas.use(source)):
                    em = min(SCALE * self._face.size, width / max(formula.width, 0.01))
                    if em >= _SMALLEST_FORMULA * self._face.size:
                        self._inlines.append(_Inline(at, formula, em))
                        text, look = _STAND_IN, self._spacer(formula.width * em)
            size = utf16_length(text)
            if look is not None:
                formats.append((at, at + size, look))
                if style & Style.CODE:
                    self._chips.append((at, at + size))
                    if texts and texts[-1].endswith(" "):
                        formats.append((at - 1, at, self._look.wide_space))
            texts.append(text)
            self._sizes.append(size)
            at += size
        return "".join(texts), formats

    def _spacer(self, width: float) -> QTextCharFormat:
        made = QTextCharFormat()
        made.setForeground(Qt.GlobalColor.transparent)
        made.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
        made.setFontLetterSpacing(width - self._face.metrics.horizontalAdvance(_STAND_IN))
        return made

    def _tinted(self, text: str, tints: Iterable[Tint]) -> Iterable[Tint]:
        if utf16_length(text) == len(text):
            return tints
        return ((self._unit(start), self._unit(end), look) for start, end, look in tints)

    def _break_lines(self, width: float) -> None:
        face = self._face
        self._layout.beginLayout()
        while (line := self._layout.createLine()).isValid():
            line.setLineWidth(width)
            above, below = face.baseline, face.line - face.baseline
            if self._inlines:
                held = range(line.textStart(), line.textStart() + line.textLength())
                for inline in (inline for inline in self._inlines if inline.at in held):
                    above = max(above, rise(inline.formula, inline.em) + 2)
                    below = max(below, ceil(inline.formula.depth * inline.em) + 2)
            baseline = self._tops[-1] + above
            line.setPosition(QPointF(0, baseline - line.ascent()))
            self._lines.append(line)
            self._baselines.append(baseline)
            self._tops.append(baseline + below)
        self._layout.endLayout()

    @cached_property
    def _units(self) -> Sequence[int]:
        """Qt's offset for each of ours. A formula is one character, however it is shown."""
        widths: list[int] = []
        for span, size in zip(self._spans, self._sizes, strict=True):
            widths += [size] if span.style & Style.MATH else (1 + (char > "\uffff") for char in span.text)
        return [0, *accumulate(widths)]

    def _unit(self, offset: int) -> int:
        return self._units[max(0, min(offset, len(self._units) - 1))]

    def _offset(self, unit: int) -> int:
        return max(0, bisect_right(self._units, unit) - 1)

    def _unit_under(self, point: QPointF) -> int:
        line = self._lines[self._line_at(point.y())]
        return line.xToCursor(point.x(), QTextLine.CursorPosition.CursorOnCharacter)

    def _line_at(self, y: float) -> int:
        return max(0, min(bisect_right(self._tops, y), len(self._lines)) - 1)

    def _line_of(self, unit: int) -> int:
        return bisect_right(self._lines, unit, key=QTextLine.textStart) - 1

    @cached_property
    def _chip_rects(self) -> list[QRectF]:
        face, rects = self._face, []
        for start, end in self._chips:
            for rect in self._rects(start, end):
                top = self._baselines[self._line_at(rect.top())] - face.baseline
                rects.append(QRectF(rect.left() - 2, top + 1.5, rect.width() + 4, face.line - 2.5))
        return rects

    def _rects(self, start: int, end: int) -> Iterator[QRectF]:
        """What a range covers: on each line, a rectangle for each run of one font and direction."""
        for number in range(self._line_of(start), self._line_of(end) + 1) if start < end else ():
            top, bottom = self._tops[number : number + 2]
            for run in self._lines[number].glyphRuns(start, end - start):
                bounds = run.boundingRect()
                yield QRectF(bounds.left(), top, bounds.width(), bottom - top)


def _range(start: int, end: int, look: QTextCharFormat) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start, made.length, made.format = start, end - start, look
    return made
