"""Fenced and indented code blocks, cut into stretches."""

import re

from chatdesk.markup.cuts import PIECE_SIZE, grapheme_start
from chatdesk.markup.inline import visible
from chatdesk.markup.leaves import Leaf
from chatdesk.markup.line import TAB, Line
from chatdesk.markup.pieces import Code, Kind, Piece
from chatdesk.markup.sheet import Sheet

STRETCH_LINES = 8
_FENCE = re.compile(r"(?P<marks>`{3,}+(?!.*`)|~{3,}+)[ \t]*+(?P<language>\S{0,40})")


class CodeBlock(Leaf):
    """Its text always ends with a newline, unless it is empty."""

    def __init__(self, sheet: Sheet, start: int, language: str) -> None:
        super().__init__(start)
        self.code = sheet.shared((Code, start, language), Code(language))
        self._lines = 0

    def extend(self, sheet: Sheet, text: str, end: int) -> None:
        self.text = self.text[:-1]
        super().extend(sheet, text + "\n", end + 1)

    def close(self, sheet: Sheet) -> None:
        self._emit(sheet, self.text)
        del self.code.stretches[self.index :]  # what a draft may have added

    def add(self, sheet: Sheet, text: str, end: int) -> None:
        if self._lines == STRETCH_LINES or (self._lines and len(self.text) + len(text) >= PIECE_SIZE):
            self._emit(sheet, self.text, "\n")
            self.start, self.text, self._lines = end - len(text), "", 0
        self.text += text + "\n"
        self.end = end + 1
        self._lines += 1
        self._trim(sheet)

    def _cut(self) -> tuple[str, str, str]:
        at = grapheme_start(self.text, PIECE_SIZE - 1)
        return self.text[:at], "", self.text[at:]

    def _piece(self, sheet: Sheet, text: str) -> Piece:
        self.code.stretches[self.index : self.index + 1] = [text]
        return Piece(Kind.CODE, self.start, text, code=self.code)


class Fence(CodeBlock):
    def __init__(self, sheet: Sheet, line: Line, marks: str, language: str) -> None:
        super().__init__(sheet, line.start, visible(language))
        self.marks = marks
        self.indent = line.indent
        self._nests = language.lower() in ("markdown", "md")
        self._depth = 1

    @classmethod
    def opened_by(cls, sheet: Sheet, line: Line) -> Fence | None:
        match = _match_fence(line)
        return cls(sheet, line, match["marks"], match["language"]) if match else None

    def take(self, sheet: Sheet, line: Line) -> bool:
        """Add a line, unless it is the closing fence."""
        if line.body.startswith(self.marks) and (match := _match_fence(line)):
            if not match["language"]:
                self._depth -= 1
            elif self._nests:
                self._depth += 1
            if not self._depth:
                return False
        line.dedent(self.indent)
        self.add(sheet, line.text(), line.end)
        return True


class IndentedCode(CodeBlock):
    def __init__(self, sheet: Sheet, line: Line) -> None:
        super().__init__(sheet, line.start, "")
        self._blanks: tuple[Line, ...] = ()  # part of the block only if more code follows

    def take(self, sheet: Sheet, line: Line) -> bool:
        """Add a line, if it belongs to the block."""
        if len(self._blanks) > STRETCH_LINES or (line.indent < TAB and not line.blank):
            return False
        line.dedent(TAB)
        self._blanks += (line,)
        if not line.blank:
            for held in self._blanks:
                self.add(sheet, held.text(), held.end)
            self._blanks = ()
        return True

    def close(self, sheet: Sheet) -> None:
        super().close(sheet)
        sheet.spaced = bool(self._blanks)


def _match_fence(line: Line) -> re.Match[str] | None:
    return _FENCE.match(line.body) if line.whole and line.indent < TAB else None
