"""What a document is made of: pieces, each small enough to lay out within a frame."""

from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto
from typing import Literal, NamedTuple

FORMULA_MARK = "\ufffc"  # stands for a formula in shown text

Alignment = Literal["left", "center", "right"]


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


class Kind(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    CODE = auto()
    MATH = auto()
    ROW = auto()
    RULE = auto()


@dataclass(eq=False, slots=True)
class Quote:
    pass


@dataclass(eq=False, slots=True)
class Item:
    number: int | None  # None for a bullet
    checked: bool | None = None  # None unless it is a task
    list_start: int = 0  # where its list begins in the source: the items of one list share it


@dataclass(eq=False, slots=True)
class Code:
    """A code block. `stretches` join to its text, one for each piece; only the last still changes."""

    language: str
    stretches: list[str] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Table:
    """What a table's rows share. `longest` holds the source of each column's longest cell so far.

    Both lists grow when a row has cells left over, so no row has more cells than they have entries.
    """

    alignments: list[Alignment]
    longest: list[str]


@dataclass(eq=False, slots=True)
class Piece:
    """A block, a table row, or a stretch of a long block. It never changes: a new piece replaces it."""

    kind: Kind
    start: int  # offset in the source, rising strictly from piece to piece
    text: str = ""  # inline source, code or TeX
    nest: tuple[Quote | Item, ...] = ()  # the containers around it, outermost first
    opens: int = 0  # how many of the innermost containers begin here
    index: int = 0  # its place among its block's pieces; a table's header is row 0
    level: int = 0  # of a heading
    code: Code | None = None
    table: Table | None = None
    cells: tuple[str, ...] = ()  # inline source
    joint: str | None = None  # if it goes on from the piece before: the shown text that the cut took out
    spaced: bool = False  # a blank line comes before it, which makes a list loose


def shown(cells: list[list[Span]]) -> str:
    """The text that offsets refer to: each formula is one mark, and a tab parts the cells."""
    return "\t".join("".join(map(shown_span, spans)) for spans in cells)


def shown_span(span: Span) -> str:
    return FORMULA_MARK if Style.MATH in span.style else span.text
