"""Tables: splits rows into cells, and makes a piece of each."""

import re

from chatdesk.markup.leaves import Leaf
from chatdesk.markup.line import Line
from chatdesk.markup.pieces import Alignment, Kind, Piece, Table
from chatdesk.markup.sheet import Sheet
from chatdesk.markup.syntax import CODE, mask
from chatdesk.markup.unfinished import keep_tex, mend

MAX_COLUMNS = 256  # cells past these stay in the last, with their bars

_BAR = re.compile(r"\|(?<!\\\|)")
_DELIMITER = re.compile(r":?-+:?")
_CODE = re.compile(CODE)


class TableRows(Leaf):
    """An open table. Its text is the unfinished row; an overlong row goes on in further pieces."""

    def __init__(self, sheet: Sheet, start: int, header: list[str], alignments: list[Alignment]) -> None:
        super().__init__(start)
        self.table = sheet.shared((Table, start, *header, *alignments), Table(alignments, list(header)))
        self._width = len(header)
        self._column = 0  # in which the text begins
        sheet.add(Piece(Kind.ROW, start, table=self.table, cells=tuple(header)))
        self.index = 1

    def add(self, line: Line) -> None:
        self.start, self.text, self.end = line.start, line.body, line.end

    def cut_line_off(self) -> None:
        last_cell = max((bar.end() for bar in _BAR.finditer(self.text)), default=0)
        self.text = self.text[:last_cell] + keep_tex(self.text[last_cell:])

    def close(self, sheet: Sheet) -> None:
        """Hand over the row. The table may go on."""
        if self.text:
            text, self.text = self.text, ""
            self._emit(sheet, text)
        self.joint, self._column = None, 0

    def _piece(self, sheet: Sheet, text: str) -> Piece:
        text = _without_borders(text, left=self.joint is None, right=not self.text)
        most = (len(self.table.longest) if sheet.is_draft else MAX_COLUMNS) - self._column
        cells = [""] * self._column + _split(text, self._width - self._column, most)
        self._column = len(cells) - 1
        if not sheet.is_draft:
            self._measure(cells)
        elif not self.text:
            cells[-1] = mend(cells[-1])
        cells += [""] * (self._width - len(cells))
        return Piece(Kind.ROW, self.start, table=self.table, cells=tuple(cells))

    def _measure(self, cells: list[str]) -> None:
        longest = self.table.longest
        for column, cell in enumerate(cells):
            if column == len(longest):
                longest.append(cell)
                self.table.alignments.append("left")
            elif len(cell) > len(longest[column]):
                longest[column] = cell


def read_alignments(text: str) -> list[Alignment]:
    """The columns of a delimiter row; none if the text is not one."""
    if "|" not in text or text.strip("|:- \t"):
        return []
    cells = [cell.strip() for cell in _without_borders(text).split("|")]
    if len(cells) > MAX_COLUMNS or not all(map(_DELIMITER.fullmatch, cells)):
        return []
    return ["left" if cell[-1] != ":" else "center" if cell[0] == ":" else "right" for cell in cells]


def read_header(text: str, width: int) -> list[str]:
    return _split(_without_borders(text), width, MAX_COLUMNS)


def _without_borders(text: str, left: bool = True, right: bool = True) -> str:
    if left:
        text = text.removeprefix("|")
    if right:
        text = text.rstrip(" \t")
        if not text.endswith(r"\|"):
            text = text.removesuffix("|")
    return text


def _split(text: str, width: int, most: int) -> list[str]:
    """At most `most` cells. Code and math protect their bars only if there are more than `width`."""
    cells = _BAR.split(text)
    if len(cells) > width:
        bars = [match.start() for match in _BAR.finditer(mask(text))][: most - 1]
        cells = [text[start + 1 : end] for start, end in zip([-1, *bars], [*bars, len(text)], strict=True)]
    if r"\|" in text:
        cells = [_CODE.sub(lambda code: code[0].replace(r"\|", "|"), cell) for cell in cells]
    return [cell.strip(" \t") for cell in cells]
