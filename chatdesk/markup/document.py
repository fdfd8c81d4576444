"""A growing text, as the list of pieces that shows it."""

from bisect import bisect_right
from operator import attrgetter
from typing import Self

from msgspec.structs import astuple

from chatdesk.markup.cuts import LINE_SIZE
from chatdesk.markup.inline import markdown_spans, typed_spans, visible
from chatdesk.markup.pieces import Kind, Piece
from chatdesk.markup.scanner import CodeScanner, MarkdownScanner, Scanner
from chatdesk.markup.spans import Span, Style

FEED_SIZE = 4096  # so many characters take a few milliseconds, whatever they are


class Document:
    """Markdown; with `typed`, plain text with code in it; with a language for `code`, nothing but code.

    How it is cut into feeds makes no difference. `pieces` ends with provisional ones for whatever is
    unfinished. A piece that a feed leaves unchanged stays the same object.
    """

    def __init__(self, typed: bool = False, code: str = "") -> None:
        self.typed = typed
        self.pieces: list[Piece] = []
        self._scanner = CodeScanner(code) if code else Scanner() if typed else MarkdownScanner()
        self._settled = 0  # how many pieces are final
        self._rest = ""  # the unfinished line, or its last fragment
        self._offset = 0  # of that in the source

    @classmethod
    def of(cls, text: str, typed: bool = False, *, cut_off: bool = False) -> Self:
        """For a text that will not grow."""
        document = cls(typed)
        for start in range(0, len(text), FEED_SIZE):
            document.feed(text[start : start + FEED_SIZE])
        document.finish(cut_off=cut_off)
        return document

    @property
    def revision(self) -> int:
        """Rises when settled pieces may have other spans than before, as after a link definition."""
        return len(self._scanner.sheet.links)

    def feed(self, text: str) -> None:
        *lines, rest = (self._rest + text).split("\n")
        for line in lines:
            self._scan_line(line)
        self._rest = self._scan_fragments(rest)
        visible_rest = self._rest.removesuffix("\r")
        self._publish(self._scanner.preview(visible_rest, self._offset + len(visible_rest)))

    def finish(self, *, cut_off: bool = False) -> None:
        """Settle the end of the text. If that was `cut_off`, it may lie inside a formula."""
        if self._rest:
            self._scan_line(self._rest, is_cut_off=cut_off)
            self._rest = ""
        if cut_off:
            self._scanner.cut_off()
        self._scanner.finish()
        self._publish([])

    def index_at(self, offset: int) -> int:
        """The index of the last piece that starts at or before a source offset, or else 0."""
        return max(bisect_right(self.pieces, offset, key=attrgetter("start")) - 1, 0)

    def spans(self, piece: Piece) -> list[list[Span]]:
        """What a piece shows: a list for each cell of a row, and one list for any other piece."""
        if piece.kind is Kind.CODE:
            return [[Span(visible(piece.text.removesuffix("\n")))]]
        if piece.kind is Kind.MATH:
            return [[Span(visible(piece.text), Style.MATH)]]
        if self.typed:
            return [typed_spans(piece.text)]
        return [self.inline_spans(source) for source in piece.cells or (piece.text,)]

    def inline_spans(self, source: str) -> list[Span]:
        return markdown_spans(source, self._scanner.sheet.links)

    def _scan_line(self, line: str, *, is_cut_off: bool = False) -> None:
        if len(line) > LINE_SIZE:
            line = self._scan_fragments(line)
        text = line.removesuffix("\r")
        self._scanner.scan(text, self._offset + len(text), ends_line=True, is_cut_off=is_cut_off)
        self._offset += len(line) + 1

    def _scan_fragments(self, line: str) -> str:
        """Scan all of a line but its last fragment, and return that."""
        done = 0
        while len(line) - done > LINE_SIZE:
            self._offset += LINE_SIZE
            self._scanner.scan(line[done : done + LINE_SIZE], self._offset, ends_line=False)
            done += LINE_SIZE
        return line[done:]

    def _publish(self, provisional: list[Piece]) -> None:
        settled = self._scanner.sheet.pieces
        new = settled + provisional
        for index, old in enumerate(self.pieces[self._settled : self._settled + len(new)]):
            if astuple(old) == astuple(new[index]):
                new[index] = old
        self.pieces[self._settled :] = new
        self._settled += len(settled)
        settled.clear()


def warm_up() -> None:
    """Load the scanner and the inline parser ahead of their first use. Any thread may call this."""
    markdown_spans("*ready*", {})
