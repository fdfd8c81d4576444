"""Finds the block structure a line at a time, remembering only the blocks that are still open."""

import re
from copy import copy

from chatdesk.markup.code import CodeBlock, Fence, IndentedCode
from chatdesk.markup.containers import ITEM_MARKER, RULE, Container, continued, open_item, open_quote
from chatdesk.markup.cuts import PIECE_SIZE
from chatdesk.markup.display_math import DisplayMath, formula_at_end, formula_at_start, split_at_mark
from chatdesk.markup.leaves import Leaf, Prose, TypedText
from chatdesk.markup.line import TAB, Line
from chatdesk.markup.pieces import Alignment, Item, Kind, Piece
from chatdesk.markup.sheet import Sheet
from chatdesk.markup.syntax import DESTINATION, TITLE, reference_key, web_address
from chatdesk.markup.tables import TableRows, read_alignments, read_header
from chatdesk.markup.unfinished import is_undecided, keep_tex, mend

MAX_DEPTH = 20

_CONTAINER_STARTS = frozenset(">-+*0123456789")
_LEAF_STARTS = frozenset("#`~$\\-=*_|:[")
_HEADING = re.compile(r"(#{1,6})(?:[ \t]+|\Z)")
_UNDERLINE = re.compile(r"(?:=+|-+)[ \t]*")
_DEFINITION = re.compile(rf"\[(?!\^)([^\[\]]++)\]:[ \t]*+({DESTINATION})(?:[ \t]++{TITLE})?[ \t]*+")


class Scanner:
    """Reads text as it was typed: all it knows is code fences."""

    def __init__(self) -> None:
        self.sheet = Sheet()
        self._leaf: Leaf | None = None
        self._in_line = False  # the last text was a fragment of a line

    def scan(self, text: str, end: int, *, ends_line: bool, is_cut_off: bool = False) -> None:
        """Take a line, or a fragment of an overlong one, that ends at this source offset."""
        if not self._in_line:
            self._begin_line(text, end, ends_line)
        elif self._leaf:
            self._leaf.extend(self.sheet, text, end)
        self._in_line = not ends_line
        if is_cut_off and self._leaf:
            self._leaf.cut_line_off()
        if ends_line:
            self._end_line()

    def cut_off(self) -> None:
        """Before `finish`, if the text ends where its writer did not mean it to."""

    def finish(self) -> None:
        self._close_leaf()

    def preview(self, text: str, end: int) -> list[Piece]:
        """The provisional pieces for all that is open, and for the text of an unfinished line."""
        ahead = copy(self)
        ahead.sheet, ahead._leaf = self.sheet.draft(), copy(self._leaf)
        if self._in_line:
            ahead.scan(text, end, ends_line=False)
        elif not self._is_undecided(text):
            ahead._begin_line(text, end, True)
        ahead.finish()
        return ahead.sheet.pieces

    def _is_undecided(self, text: str) -> bool:
        return not text or (isinstance(self._leaf, Fence) and is_undecided(text, in_code=True))

    def _begin_line(self, text: str, end: int, whole: bool) -> None:
        line = Line(text, end, whole)
        if isinstance(self._leaf, Fence):
            self._continue_fence(self._leaf, line)
        elif fence := Fence.opened_by(self.sheet, line):
            self._close_leaf()
            self._leaf = fence
        elif isinstance(self._leaf, TypedText):
            self._leaf.add(self.sheet, line)
        else:
            self._leaf = TypedText(end - len(text), text)

    def _end_line(self) -> None:
        """Hand over what cannot go on in the next line."""

    def _continue_fence(self, fence: Fence, line: Line) -> None:
        if not fence.take(self.sheet, line):
            self._close_leaf()

    def _close_leaf(self) -> None:
        if self._leaf:
            self._leaf.close(self.sheet)
            self._leaf = None


class CodeScanner(Scanner):
    """Reads all of a text as one block of code, which nothing in it can end."""

    def __init__(self, language: str) -> None:
        super().__init__()
        self._language = language

    def _begin_line(self, text: str, end: int, whole: bool) -> None:
        if not isinstance(self._leaf, CodeBlock):
            self._leaf = CodeBlock(self.sheet, 0, self._language)
        self._leaf.add(self.sheet, text, end)


class MarkdownScanner(Scanner):
    def __init__(self) -> None:
        super().__init__()
        self._containers: tuple[Container, ...] = ()
        self._previous: Container | None = None  # closed last, with no block since: an item's sibling
        self._depth = 0  # how many containers the current line is inside
        self._opened_at = 0  # where the content of the newest container begins

    def cut_off(self) -> None:
        if isinstance(self._leaf, DisplayMath) and self._leaf.cut_off(self.sheet):
            self._leaf = None
        elif paragraph := self._paragraph():
            paragraph.text = keep_tex(paragraph.text)

    def finish(self) -> None:
        if not self.sheet.is_draft:
            self._give_up_formula()
        elif paragraph := self._paragraph():
            self._expect_table(paragraph)
        self._depth = 0
        self._close_unmatched()

    def _is_undecided(self, text: str) -> bool:
        if self._containers and text.lstrip(" \t>").isdecimal():
            return True
        return is_undecided(text, in_code=isinstance(self._leaf, Fence))

    def _begin_line(self, text: str, end: int, whole: bool) -> None:
        leaf = self._leaf
        if type(leaf) is Fence and not (self._containers or leaf.indent or leaf.marks in text):
            leaf.add(self.sheet, text, end)  # the commonest line of all needs no reading
            return
        line = Line(text, end, whole)
        inside = not self._containers or self._enter_containers(line)
        if type(leaf) is DisplayMath:
            if not (inside and self._continue_formula(leaf, line, text)):
                self._give_up_formula()
                self._begin_line(text, end, whole)
        elif inside and type(leaf) is Fence:
            self._continue_fence(leaf, line)
        elif inside and type(leaf) is IndentedCode and leaf.take(self.sheet, line):
            return
        elif line.blank:
            self._close_unmatched()
            self.sheet.spaced = not self.sheet.opens
        else:
            self._read(line)

    def _end_line(self) -> None:
        leaf = self._leaf
        if type(leaf) is TableRows:
            leaf.close(self.sheet)
        elif type(leaf) is Prose and leaf.level:
            self._close_leaf()

    def _read(self, line: Line) -> None:
        """Open the containers and the block that a line begins, or else add it as text."""
        while line.body[:1] in _CONTAINER_STARTS and (container := self._open_container(line)):
            self._containers += (container,)
            self._depth += 1
            self._opened_at = line.start
            self.sheet.nest += (container.node,)
            self.sheet.opens += 1
            if line.blank:
                return
            if isinstance(container.node, Item) and container.node.checked is not None:
                self._add_text(line)
                return
        if line.indent >= TAB and not self._paragraph():
            self._make_way()
            self._leaf = code = IndentedCode(self.sheet, line)
            code.take(self.sheet, line)
        elif not (line.body[:1] in _LEAF_STARTS and line.indent < TAB and self._open_leaf(line)):
            self._add_text(line)

    def _add_text(self, line: Line) -> None:
        if paragraph := self._paragraph():
            paragraph.add(self.sheet, line)
        elif type(self._leaf) is TableRows and self._is_inside():
            self._leaf.add(line)
            return
        else:
            self._make_way()
            paragraph = Prose(line.start, line.body)
        self._leaf = (self._is_inside() and formula_at_end(line, paragraph)) or paragraph

    def _paragraph(self) -> Prose | None:
        leaf = self._leaf
        return leaf if type(leaf) is Prose and not leaf.level else None

    def _is_inside(self) -> bool:
        return self._depth == len(self._containers)

    def _enter_containers(self, line: Line) -> bool:
        self._depth = 0
        containers = self._containers
        for depth, container in enumerate(containers, 1):
            is_empty = depth == len(containers) and self.sheet.opens > 0 and not self._leaf
            entered = continued(container, line, is_empty)
            if not entered:
                return False
            if entered is not container:
                self._containers = (*self._containers[: depth - 1], entered, *containers[depth:])
            self._depth = depth
        return True

    def _open_container(self, line: Line) -> Container | None:
        if line.indent >= TAB or self._depth == MAX_DEPTH:
            return None
        if line.body[0] == ">":
            self._make_way()
            return open_quote(self.sheet, line)
        marker = ITEM_MARKER.match(line.body)
        if not marker or RULE.fullmatch(line.body):
            return None
        if self._paragraph() and self._is_inside() and not line.body[marker.end() :].strip(" \t"):
            return None
        self._close_unmatched()
        previous, self._previous = self._previous, None
        return open_item(self.sheet, line, marker, previous)

    def _close_unmatched(self) -> None:
        """Close the open block, and the containers that the line is not inside."""
        self._close_leaf()
        if self._is_inside():
            return
        sheet = self.sheet
        if sheet.opens:
            sheet.add(Piece(Kind.PARAGRAPH, self._opened_at))
        if sheet.spaced and not all(container.marker for container in self._containers[self._depth :]):
            sheet.spaced = False  # the blank line was a quote's own
        self._previous = self._containers[self._depth]
        self._containers, sheet.nest = self._containers[: self._depth], sheet.nest[: self._depth]

    def _make_way(self) -> None:
        """Get ready for a block that is not a list item."""
        self._close_unmatched()
        self._previous = None

    def _open_leaf(self, line: Line) -> bool:
        if heading := _HEADING.match(line.body):
            self._make_way()
            text = line.body[heading.end() :]
            self._leaf = Prose(line.start, _without_hashes(text) if line.whole else text, len(heading[1]))
            self._leaf.end = line.end
            return True
        if not line.whole:
            return False
        paragraph = self._paragraph()
        if paragraph and self._is_inside() and self._reinterpret(paragraph, line):
            return True
        block: Leaf | Piece | None = None
        match line.body[0]:
            case "`" | "~":
                block = Fence.opened_by(self.sheet, line)
            case "$" | "\\":
                block = formula_at_start(line, paragraph)
            case "-" | "*" | "_" if RULE.fullmatch(line.body):
                block = Piece(Kind.RULE, line.start)
            case "[" if not paragraph:
                return self._define_link(line)
        if block:
            self._make_way()
            if isinstance(block, Piece):
                self.sheet.add(block)
            else:
                self._leaf = block
        return block is not None

    def _reinterpret(self, paragraph: Prose, line: Line) -> bool:
        """Let an underline make the paragraph a heading, or a delimiter row make its last line a header."""
        if _UNDERLINE.fullmatch(line.body) and not paragraph.index and len(paragraph.text) <= PIECE_SIZE:
            paragraph.level = 1 if line.body[0] == "=" else 2
            return True
        alignments = read_alignments(line.body)
        if not alignments or (paragraph.joint not in (None, "\n") and "\n" not in paragraph.text):
            return False
        header = read_header(paragraph.text.rpartition("\n")[2], len(alignments))
        if len(header) == len(alignments):
            self._open_table(paragraph, header, alignments)
        return len(header) == len(alignments)

    def _expect_table(self, paragraph: Prose) -> None:
        """Show a last line that begins with a bar as the header that it is likely to become."""
        before, _, last = paragraph.text.rpartition("\n")
        if last.startswith("|") and paragraph.joint is None and "|" not in before:
            header = read_header(last, 0)
            header[-1] = mend(header[-1])
            self._open_table(paragraph, header, ["left"] * len(header))

    def _open_table(self, paragraph: Prose, header: list[str], alignments: list[Alignment]) -> None:
        paragraph.text, newline, last = paragraph.text.rpartition("\n")
        start = paragraph.end - len(last)
        if newline:
            paragraph.end = start - 1
            paragraph.close(self.sheet)
        self._leaf = TableRows(self.sheet, start, header, alignments)

    def _define_link(self, line: Line) -> bool:
        match = _DEFINITION.fullmatch(line.body)
        if not match or not (key := reference_key(match[1])) or not (address := web_address(match[2])):
            return False
        if self.sheet.links.get(key, address) != address:
            return False  # nothing can refer to a second address, so it stays in sight
        self._make_way()
        self.sheet.links[key] = address
        return True

    def _continue_formula(self, formula: DisplayMath, line: Line, source: str) -> bool:
        if not split_at_mark(line.body)[1]:
            return formula.hold(line, source)
        if (rest := formula.close_with(self.sheet, line)) is not None:
            self._leaf = Prose(line.end - len(rest), rest) if rest else None
        return rest is not None

    def _give_up_formula(self) -> None:
        """Read the lines of a formula that did not close once more, as ordinary Markdown."""
        if isinstance(formula := self._leaf, DisplayMath):
            self._leaf = copy(formula.paragraph)
            for text, end in formula.held:
                self.scan(text, end, ends_line=True)


def _without_hashes(text: str) -> str:
    """A heading's text without its closing run of hashes."""
    bare = text.rstrip(" \t").rstrip("#")
    return bare if not bare or bare[-1] in " \t" else text
