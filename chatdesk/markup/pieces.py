"""What a document is made of: pieces, each small enough to lay out within a frame."""

from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto
from typing import Literal, NamedTuple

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


@dataclass(eq=False, slots=True)
class Code:
    """A code block. `stretches` join to its text, one for each piece; only the last still changes."""

    language: str
    stretches: list[str] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Table:
    """What a table's rows share. `longest` holds the source of each column's longest cell so far."""

    alignments: list[Literal["left", "center", "right"]]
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
