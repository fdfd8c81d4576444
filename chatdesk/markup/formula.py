"""Display formulas, which are held back until they close, and are text after all if they never do."""

import re

from chatdesk.markup.cuts import LINE_SIZE
from chatdesk.markup.leaves import Prose
from chatdesk.markup.line import Line
from chatdesk.markup.pieces import Kind, Piece
from chatdesk.markup.syntax import mask

_CLOSERS = {"$$": "$$", r"\[": r"\]"}
_TO_NEXT_MARK = re.compile(r"(?:[^\\$`]|\\(?![\[\]]).?|\$(?!\$))*+")


class Formula(Prose):
    """While it is open it shows as a paragraph."""

    def __init__(self, line: Line) -> None:
        super().__init__(line.start, line.body)
        self.first_line = line.body
        self.held: tuple[tuple[str, int], ...] = ()  # its later source lines, each with its end
        self._closer = _CLOSERS[line.body[:2]]

    def hold(self, line: Line, source: str) -> bool:
        """Keep a line for the formula, unless the line shows that this is none."""
        text = f"{self.text}\n{line.body.rstrip()}"
        if not line.whole or len(text) > LINE_SIZE:
            return False
        if line.blank and text.count(r"\begin") <= text.count(r"\end"):
            return False
        self.text, self.end = text, line.end
        self.held += ((source, line.end),)
        return True

    def closing(self, line: Line) -> tuple[Piece, str] | None:
        """The finished formula and what follows it, if this line closes it."""
        tex, rest = split_at_mark(line.body)
        tex = f"{self.text[2:]}\n{tex}".strip()
        if rest.startswith(self._closer) and tex and line.whole and len(tex) <= LINE_SIZE:
            return Piece(Kind.MATH, self.start, tex), rest[2:].lstrip(" \t")
        return None


def split_at_mark(text: str) -> tuple[str, str]:
    """Part a line before the first mark that no formula holds: a display delimiter or a backtick."""
    match = _TO_NEXT_MARK.match(text)
    at = match.end() if match else 0
    return text[:at], text[at:]


def one_line_formula(line: Line) -> Piece | None:
    tex, rest = split_at_mark(line.body[2:])
    closes = rest.rstrip() == _CLOSERS.get(line.body[:2])
    return Piece(Kind.MATH, line.start, tex.strip()) if closes and tex.strip() else None


def opens_formula(line: Line, paragraph: Prose | None) -> bool:
    """Whether a line begins a formula of several lines, rather than ending one that began in a sentence."""
    if line.body[:2] not in _CLOSERS or line.body.startswith("$$$") or split_at_mark(line.body[2:])[1]:
        return False
    return not (paragraph and "$$" in paragraph.text and "$$" in mask(paragraph.text))
