"""What a document is made of: pieces, each small enough to lay out within a frame."""

from enum import Enum, auto
from typing import Literal

from msgspec import Struct, field

Alignment = Literal["left", "center", "right"]


class Kind(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    CODE = auto()
    MATH = auto()
    ROW = auto()
    RULE = auto()


class _Node(Struct, eq=False, gc=False):
    """Unseen by the garbage collector, so never to be part of a cycle.

    A full collection stops every thread, and would take 0.1 s to walk the pieces of a reply of 16 MB.
    """


class Quote(_Node):
    pass


class Item(_Node):
    number: int | None  # None for a bullet
    checked: bool | None = None  # None unless it is a task
    list_start: int = 0  # where its list begins in the source: the items of one list share it


class Code(_Node):
    """A code block. `stretches` join to its text, one for each piece; only the last still changes."""

    language: str
    stretches: list[str] = field(default_factory=list)


class Table(_Node):
    """What a table's rows share. `longest` holds the source of each column's longest cell so far.

    Both lists grow when a row has cells left over, so no row has more cells than they have entries.
    """

    alignments: list[Alignment]
    longest: list[str]


class Piece(_Node):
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
