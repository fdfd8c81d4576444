"""The transcript's measures, and its fonts at one zoom."""

import re
from functools import cache, cached_property

from PySide6.QtGui import QColor, QFont, QFontMetricsF, QTextCharFormat

from chatdesk.markup.highlight import Colour
from chatdesk.markup.spans import Style
from chatdesk.ui import theme

AVATAR = 30
GUTTER = AVATAR + 10  # on both sides of the bubbles
PAD_X, PAD_Y = 14, 10
RADIUS = 14
CARD_RADIUS = 8
MESSAGE_GAP = 12
BLOCK_GAP = 8

_HEADING_SIZES = (21, 18, 16, 15, 14, 14)
_KANA = re.compile("[\u3041-\u30fa]")


class Face:
    """A font with a fixed line height, so that a line does not move when a fallback font joins it."""

    def __init__(self, size: float, *, mono: bool = False, bold: bool = False, leading: float = 1.5) -> None:
        self.size = size
        self.font, self.japanese_font = (
            theme.font(size, mono=mono, han=h) for h in (theme.CHINESE, theme.JAPANESE)
        )
        self.font.setBold(bold)
        self.japanese_font.setBold(bold)
        self.ascii_font = QFont(self.font)
        if mono and not theme.has_own_code_font():  # in a font of one's own, one may want the ligatures
            self.ascii_font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)  # half the time of layout
        self.metrics = QFontMetricsF(self.font)
        self.line = round(size * leading)
        self.baseline = round((self.line + self.metrics.ascent() - self.metrics.descent()) / 2)

    def font_for(self, text: str) -> QFont:
        return self.ascii_font if text.isascii() else self.japanese_font if _KANA.search(text) else self.font


class Look:
    def __init__(self, zoom: float, colours: theme.Colours | None = None) -> None:
        self.zoom, self.colours = zoom, colours or theme.colours()
        self.text = Face(theme.TEXT_SIZE * zoom)
        self.heading = cache(lambda level: Face(_HEADING_SIZES[level - 1] * zoom, bold=True, leading=1.4))
        self.format = cache(self._format)
        self.wide_space = QTextCharFormat()  # beside a code span, whose ground reaches into it
        self.wide_space.setFontWordSpacing(2)
        c = self.colours
        inks = {
            Colour.KEYWORD: c.keyword,
            Colour.FUNCTION: c.function,
            Colour.STRING: c.string,
            Colour.NUMBER: c.number,
            Colour.COMMENT: c.dim,
            Colour.TAG: c.function,
            Colour.INSERTED: c.string,
            Colour.DELETED: c.danger,
        }
        self.marked = _inked(c.text)
        self.syntax = {colour: _inked(ink) for colour, ink in inks.items()}

    @cached_property
    def small(self) -> Face:
        return Face(12.4 * self.zoom)

    @cached_property
    def code(self) -> Face:
        return Face(13 * self.zoom, mono=True)

    def _format(self, style: Style, linked: bool, size: float) -> QTextCharFormat:
        made = _inked(self.colours.accent) if linked else QTextCharFormat()
        if style & (Style.CODE | Style.MATH):
            made.setFontFamilies(self.code.font.families())
            made.setProperty(QTextCharFormat.Property.FontPixelSize, round(size * 0.92))
        if style & Style.BOLD:
            made.setFontWeight(QFont.Weight.Bold)
        if style & Style.ITALIC:
            made.setFontItalic(True)
        if style & Style.STRIKE:
            made.setFontStrikeOut(True)
        if linked:
            made.setFontUnderline(True)
        return made


def _inked(ink: QColor) -> QTextCharFormat:
    made = QTextCharFormat()
    made.setForeground(ink)
    return made
