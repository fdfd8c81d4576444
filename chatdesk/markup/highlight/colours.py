"""The few colours that code is shown in, and which of Pygments' kinds of token gets which."""

from enum import Enum, auto
from functools import cache

TokenKind = tuple[str, ...]  # such as ("Name", "Builtin")


class Colour(Enum):
    KEYWORD = auto()
    FUNCTION = auto()
    STRING = auto()
    NUMBER = auto()
    COMMENT = auto()
    TAG = auto()
    INSERTED = auto()
    DELETED = auto()


_COLOURS = {
    "Comment": Colour.COMMENT,
    "Comment.Preproc": Colour.KEYWORD,
    "Comment.PreprocFile": Colour.STRING,
    "Generic.Deleted": Colour.DELETED,
    "Generic.Heading": Colour.KEYWORD,
    "Generic.Inserted": Colour.INSERTED,
    "Generic.Prompt": Colour.COMMENT,
    "Generic.Subheading": Colour.FUNCTION,
    "Keyword": Colour.KEYWORD,
    "Literal.Number": Colour.NUMBER,
    "Literal.String": Colour.STRING,
    "Name.Builtin": Colour.FUNCTION,
    "Name.Builtin.Pseudo": None,
    "Name.Class": Colour.FUNCTION,
    "Name.Decorator": Colour.FUNCTION,
    "Name.Exception": Colour.FUNCTION,
    "Name.Function": Colour.FUNCTION,
    "Name.Tag": Colour.TAG,
    "Operator.Word": Colour.KEYWORD,
}


@cache
def colour_of(kind: TokenKind, is_called: bool) -> Colour | None:
    """`is_called` means that an opening parenthesis follows the token."""
    for length in range(len(kind), 0, -1):
        if (name := ".".join(kind[:length])) in _COLOURS:
            return _COLOURS[name]
    return Colour.FUNCTION if is_called and kind[:1] == ("Name",) else None
