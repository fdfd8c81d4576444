"""What a piece shows: stretches of text, each in one style."""

from enum import IntFlag, auto
from typing import NamedTuple

FORMULA_MARK = "\ufffc"  # stands for a formula in shown text


class Style(IntFlag):
    PLAIN = 0
    BOLD = auto()
    ITALIC = auto()
    STRIKE = auto()
    CODE = auto()
    MATH = auto()


class Span(NamedTuple):
    """A stretch of shown text in one style. A line break is a newline; a formula's text is its TeX."""

    text: str
    style: Style = Style.PLAIN
    link: str = ""


def shown(cells: list[list[Span]]) -> str:
    """The text that offsets refer to: each formula is one mark, and a tab parts the cells."""
    return "\t".join("".join(map(shown_span, spans)) for spans in cells)


def shown_span(span: Span) -> str:
    return FORMULA_MARK if Style.MATH in span.style else span.text
