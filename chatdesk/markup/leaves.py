"""The blocks that hold text. Each keeps only what it has not yet handed over as a piece."""

from abc import ABC, abstractmethod

from chatdesk.markup.cuts import PIECE_SIZE, cut, is_closed
from chatdesk.markup.line import Line
from chatdesk.markup.pieces import Kind, Piece
from chatdesk.markup.sheet import Sheet
from chatdesk.markup.unfinished import keep_tex, mend

PREFERRED_SIZE = 600  # several lines are cut at the first line end past this


class Leaf(ABC):
    """An open block. Its fields are replaced, never changed in place, so a shallow copy can run ahead."""

    def __init__(self, start: int, text: str = "") -> None:
        self.start = start  # of the piece in the making
        self.text = text
        self.end = start + len(text)  # where `text` ends in the source
        self.index = 0
        self.joint: str | None = None

    def extend(self, sheet: Sheet, text: str, end: int) -> None:
        """Take a further fragment of an overlong line."""
        self.text += text
        self.end = end
        self._trim(sheet)

    def cut_line_off(self) -> None:  # noqa: B027
        """The whole text breaks off in the line just added. That matters to a block that ends with it."""

    @abstractmethod
    def close(self, sheet: Sheet) -> None:
        """Hand over all that is left."""

    @abstractmethod
    def _piece(self, sheet: Sheet, text: str) -> Piece: ...

    def _cut(self) -> tuple[str, str, str]:
        return cut(self.text)

    def _trim(self, sheet: Sheet) -> None:
        while len(self.text) > PIECE_SIZE:
            text, joint, self.text = self._cut()
            self._emit(sheet, text, joint)
            self.start = self.end - len(self.text)

    def _emit(self, sheet: Sheet, text: str, next_joint: str | None = None) -> None:
        piece = self._piece(sheet, text)
        piece.index, piece.joint = self.index, self.joint
        sheet.add(piece)
        self.index += 1
        self.joint = next_joint


class Prose(Leaf):
    """A paragraph, or a heading if it has a level. Its last line stays uncut, as it may head a table."""

    def __init__(self, start: int, text: str, level: int = 0) -> None:
        super().__init__(start, text)
        self.level = level
        self._next_try = PREFERRED_SIZE

    def add(self, sheet: Sheet, line: Line) -> None:
        bare = self.text.rstrip(" \t")
        if not bare.endswith("\\"):  # which would become the mark of a line break
            self.text = bare
        self._add(sheet, line.body, line.end)

    def cut_line_off(self) -> None:
        if self.level:
            self.text = keep_tex(self.text)

    def close(self, sheet: Sheet) -> None:
        self.text = self.text.rstrip(" \t")
        self._trim(sheet)
        if self.text or not self.index:
            self._emit(sheet, mend(self.text) if sheet.is_draft else self.text)

    def _add(self, sheet: Sheet, text: str, end: int) -> None:
        self._trim(sheet)
        if len(self.text) >= self._next_try:
            if self._may_end():
                self._emit(sheet, self.text, "\n")
                self.start, self.text, self.end = end - len(text), text, end
                return
            self._next_try = len(self.text) + PREFERRED_SIZE
        self.text += "\n" + text
        self.end = end

    def _may_end(self) -> bool:
        return is_closed(self.text)

    def _piece(self, sheet: Sheet, text: str) -> Piece:
        self._next_try = PREFERRED_SIZE
        return Piece(Kind.HEADING if self.level else Kind.PARAGRAPH, self.start, text, level=self.level)


class TypedText(Prose):
    """Lines that keep their spaces, and blank lines among them."""

    def add(self, sheet: Sheet, line: Line) -> None:
        self._add(sheet, line.text(), line.end)

    def close(self, sheet: Sheet) -> None:
        self._trim(sheet)
        self._emit(sheet, self.text)

    def _may_end(self) -> bool:
        return True
