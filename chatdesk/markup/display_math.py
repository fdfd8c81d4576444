"""Display formulas, which are held back until they close, and are text after all if they never do."""

import re
from copy import copy

from chatdesk.markup.code import CodeBlock
from chatdesk.markup.cuts import LINE_SIZE
from chatdesk.markup.leaves import Prose
from chatdesk.markup.line import Line
from chatdesk.markup.pieces import Kind, Piece
from chatdesk.markup.sheet import Sheet
from chatdesk.markup.syntax import mask
from chatdesk.markup.unfinished import is_tex

_MAX_LINES = 200
_CLOSERS = {"$$": "$$", r"\[": r"\]"}
_TO_NEXT_MARK = re.compile(r"(?>(?:[^\\$`]|\\(?![\[\]]).?|\$(?!\$))*)")


class DisplayMath(Prose):
    """While it is open it shows as the rest of `paragraph`, in whose text its opener is `at`."""

    def __init__(self, paragraph: Prose, at: int) -> None:
        super().__init__(paragraph.start, paragraph.text)
        self.end, self.index, self.joint = paragraph.end, paragraph.index, paragraph.joint
        self.paragraph = paragraph
        self.held: tuple[tuple[str, int], ...] = ()  # its later source lines, each with its end
        self._at = at

    def hold(self, line: Line, source: str) -> bool:
        """Keep a line for the formula, unless the line shows that this is none."""
        text = f"{self.text}\n{line.body.rstrip()}"
        if not line.whole or len(text) - self._at > LINE_SIZE or len(self.held) == _MAX_LINES:
            return False
        if line.blank and text.count(r"\begin", self._at) <= text.count(r"\end", self._at):
            return False
        self.text, self.end = text, line.end
        self.held += ((source, line.end),)
        return True

    def close_with(self, sheet: Sheet, line: Line) -> str | None:
        """If this line closes the formula, hand over what led up to it and itself, and give what follows."""
        opener, before = self.text[self._at : self._at + 2], self.text[self._at + 2 :]
        tex, rest = split_at_mark(line.body)
        tex = f"{before}\n{tex}".strip()
        if not (rest.startswith(_CLOSERS[opener]) and tex and line.whole and len(tex) <= LINE_SIZE):
            return None
        sheet.add(Piece(Kind.MATH, self._close_lead(sheet), tex))
        return rest[2:].lstrip(" \t")

    def cut_off(self, sheet: Sheet) -> bool:
        """The text has ended. If this is TeX, hand it over as code: Markdown would drop its backslashes."""
        if not is_tex(source := self.text[self._at :]):
            return False
        code = CodeBlock(sheet, self._close_lead(sheet), "latex")
        for line in source.split("\n"):
            code.add(sheet, line, code.end + len(line))
        code.close(sheet)
        return True

    def _close_lead(self, sheet: Sheet) -> int:
        """Hand over the paragraph up to the opener, and give the opener's place in the source."""
        lead = copy(self.paragraph)
        start = lead.end - len(lead.text) + self._at
        lead.text, lead.end = lead.text[: self._at].rstrip("\n"), start
        if lead.text:
            lead.close(sheet)
        return start


def split_at_mark(text: str) -> tuple[str, str]:
    """Part a line before the first mark that no formula holds: a display delimiter or a backtick."""
    match = _TO_NEXT_MARK.match(text)
    at = match.end() if match else 0
    return text[:at], text[at:]


def formula_at_start(line: Line, paragraph: Prose | None) -> DisplayMath | Piece | None:
    """The formula that a line begins or is, unless it ends one that began in a sentence."""
    opener = line.body[:2]
    if opener not in _CLOSERS:
        return None
    tex, rest = split_at_mark(line.body[2:])
    if rest:
        is_whole = rest.rstrip() == _CLOSERS[opener] and tex.strip()
        return Piece(Kind.MATH, line.start, tex.strip()) if is_whole else None
    if line.body.startswith("$$$"):
        return None
    if opener == "$$" and paragraph and _has_open(paragraph.text, opener) and opener in mask(paragraph.text):
        return None
    return DisplayMath(Prose(line.start, line.body), 0)


def formula_at_end(line: Line, paragraph: Prose) -> DisplayMath | None:
    """The formula whose opener ends the line that the paragraph has just taken."""
    text = line.body.rstrip(" \t")
    opener = text[-2:]
    if opener not in _CLOSERS or not line.whole or text.endswith("$$$"):
        return None
    if _has_open(paragraph.text, opener) and mask(text).endswith(opener):
        return DisplayMath(paragraph, paragraph.text.rindex(opener))
    return None


def _has_open(text: str, opener: str) -> bool:
    count = text.count(opener)
    return count % 2 == 1 if opener == "$$" else count > text.count(_CLOSERS[opener])
