"""Stacks the rows that are in sight, working outward from the reader's place.

No height outside the view is ever needed, so the cost is the same in any chat, and nothing that
changes out of sight can move what is in it.
"""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF

from chatdesk.model import Bookmark, Position
from chatdesk.ui.theme import COLUMN_WIDTH
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.bubble import Bubble, Slot
from chatdesk.ui.transcript.look import AVATAR, GUTTER, PAD_X
from chatdesk.ui.transcript.rows.maker import RowMaker
from chatdesk.ui.transcript.rows.row import Row

SIDE_MARGIN = 16
_BOTTOM_MARGIN = 12
_USER_SHARE = 0.85
_NARROW = 560


@dataclass(slots=True)
class Placed:
    bubble: Bubble
    number: int
    slot: Slot
    row: Row
    x: int
    width: int
    y: int = 0

    @property
    def bottom(self) -> int:
        return self.y + self.row.height

    @property
    def position(self) -> Position:
        return self.bubble.position(self.slot)

    def local(self, point: QPointF) -> QPointF:
        return point - QPointF(self.x, self.y)


class Layout:
    def __init__(self, branch: Branch, rows: RowMaker, bookmark: Bookmark | None) -> None:
        self.branch, self.rows = branch, rows
        self.bookmark = bookmark  # None while following the end of the chat
        self.pinned = False  # the bookmark holds even at the end
        self.placed: list[Placed] = []
        self.width = self.height = 0
        self._bubbles: dict[int, tuple[Bubble, int, int]] = {}  # by depth, with x and width; for one pass

    @property
    def column(self) -> tuple[int, int]:
        """The left edge and the width of the reading column."""
        width = min(COLUMN_WIDTH, self.width - 2 * SIDE_MARGIN)
        return (self.width - width) // 2, width

    @property
    def has_avatars(self) -> bool:
        return self.width >= _NARROW

    def arrange(self) -> None:
        self.rows.unsettled = False
        self.rows.keep_columns = self.bookmark is not None
        try:
            self._arrange()
        except IndexError:  # a write has shortened the branch, and word of it is still on its way
            self.branch.reload()
            self._arrange()

    def at(self, y: float) -> Placed:
        return self.placed[max(0, bisect_right(self.placed, y, key=lambda placed: placed.y) - 1)]

    def position_at(self, point: QPointF) -> Position:
        placed = self.at(point.y())
        return replace(
            placed.position, offset=placed.row.offset_at(placed.local(point)) if placed.row.piece else 0
        )

    def row_of(self, position: Position) -> Placed | None:
        return next((each for each in self.placed if each.position == replace(position, offset=0)), None)

    def shows(self, position: Position) -> bool:
        placed, line = self.row_of(position), self.rows.look.text.line
        return (
            placed is not None and 0 <= placed.y + placed.row.line_top(position.offset) <= self.height - line
        )

    def hold(self, placed: Placed | None = None) -> Bookmark:
        """Stop following, and keep a row (or else the first line in sight) where it is."""
        placed = placed or self.at(0)
        is_text = placed.row.piece and len(placed.row.cells) == 1
        offset = placed.row.offset_at(QPointF(1, -placed.y)) if is_text else 0
        self.bookmark = Bookmark(
            replace(placed.position, offset=offset), placed.y + placed.row.line_top(offset)
        )
        return self.bookmark

    def scroll_by(self, pixels: int) -> None:
        if self.placed:
            bookmark = self.hold()
            self.go_to(replace(bookmark, y=bookmark.y - pixels))

    def go_to(self, bookmark: Bookmark | None) -> None:
        self.bookmark = bookmark
        self.arrange()
        if self.bookmark and self.placed and all(placed.bubble.ready for placed in self.placed):
            self.hold()

    def share_scrolled(self) -> float | None:
        """From 0 at the top to 1 at the bottom, or None if everything is in sight."""
        if not self.placed:
            return None
        above, below = self._line_at(0), self.branch.lines - self._line_at(self.height)
        if self.bookmark is None or below < 1e-6:
            return 1.0 if above > 0 else None
        return above / (above + below)

    def scroll_to(self, share: float) -> None:
        if share >= 1 or not self.branch.count:
            return self.go_to(None)
        line = share * self.branch.lines
        self._bubbles = {}
        bubble = self._bubble(self.branch.depth_at(line))[0]
        within = min((line - bubble.message.top) / bubble.lines, 1.0)
        number = max(0, bisect_right(range(bubble.count), within, key=bubble.share_above) - 1)
        placed = self._place(bubble.message.depth, number)
        start, end = bubble.share_above(number), bubble.share_above(number + 1)
        y = share * self.height - placed.row.height * (within - start) / ((end - start) or 1)
        return self.go_to(Bookmark(placed.position, round(y) + placed.row.line_top(0)))

    def _line_at(self, y: int) -> float:
        placed = self.at(y)
        bubble, within = placed.bubble, min(max((y - placed.y) / placed.row.height, 0), 1)
        start, end = bubble.share_above(placed.number), bubble.share_above(placed.number + 1)
        return bubble.message.top + bubble.lines * (start + (end - start) * within)

    def _arrange(self) -> None:
        self._bubbles, self.placed = {}, []
        if not self.branch.count:
            return
        floor, stack = self.height - _BOTTOM_MARGIN, deque([self._first_placed()])
        self._fill_down(stack)
        if self._is_end(stack[-1]) and stack[-1].bottom <= floor:
            self._shift(stack, floor - stack[-1].bottom)
            self.bookmark = self.bookmark if self.pinned else None
        self._fill_up(stack)
        if stack[0].y > 0:
            self._shift(stack, -stack[0].y)
            self._fill_down(stack)
            if self._is_end(stack[-1]) and stack[-1].bottom <= floor and not self.pinned:
                self.bookmark = None
        self.placed = [each for each in stack if each.bottom > -AVATAR and each.y < self.height]

    def _first_placed(self) -> Placed:
        if self.bookmark is None or self.bookmark.position.depth >= self.branch.count:
            placed = self._place(self.branch.count - 1, -1)
            placed.y = self.height - _BOTTOM_MARGIN - placed.row.height
            return placed
        position = self.bookmark.position
        bubble = self._bubble(position.depth)[0]
        placed = self._place(position.depth, bubble.number_of(position) if bubble.ready else 1)
        placed.y = self.bookmark.y - placed.row.line_top(position.offset)
        return placed

    def _fill_down(self, stack: deque[Placed]) -> None:
        while (last := stack[-1]).bottom < self.height and not self._is_end(last):
            depth, number = last.bubble.message.depth, last.number + 1
            stack.append(
                self._place(depth, number) if number < last.bubble.count else self._place(depth + 1, 0)
            )
            stack[-1].y = last.bottom

    def _fill_up(self, stack: deque[Placed]) -> None:
        while (first := stack[0]).y > -AVATAR and (first.number or first.bubble.message.depth):
            stack.appendleft(self._place(first.bubble.message.depth - (not first.number), first.number - 1))
            stack[0].y = first.y - stack[0].row.height

    def _is_end(self, placed: Placed) -> bool:
        return (
            placed.bubble.message.depth == self.branch.count - 1 and placed.number == placed.bubble.count - 1
        )

    @staticmethod
    def _shift(stack: deque[Placed], pixels: int) -> None:
        for placed in stack:
            placed.y += pixels

    def _place(self, depth: int, number: int) -> Placed:
        bubble, x, width = self._bubble(depth)
        number %= bubble.count
        slot = bubble.slot(number)
        return Placed(bubble, number, slot, self.rows.row(bubble, slot, width), x, width)

    def _bubble(self, depth: int) -> tuple[Bubble, int, int]:
        if depth not in self._bubbles:
            bubble = self.branch.bubble(depth, may_be_hollow=True)
            if bubble.behind:
                bubble.scan()
                self.rows.unsettled |= bubble.behind
            left, column = self.column
            inset = GUTTER * self.has_avatars + PAD_X
            x, room = left + inset, column - 2 * inset
            self.rows.room = room
            width = self.rows.hug(bubble, int(room * _USER_SHARE)) if bubble.is_user else room
            self._bubbles[depth] = bubble, x + room - width, width
        return self._bubbles[depth]
