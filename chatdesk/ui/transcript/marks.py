"""What is coloured behind the text: the selection and what Find has found."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace

from chatdesk.model import Position
from chatdesk.ui.theme import Colours
from chatdesk.ui.transcript.rows.text_box import Mark

FAR = 2**31  # an offset past the end of any piece

Hit = tuple[Position, int]  # where it starts, and the offset of its end


@dataclass
class Marks:
    anchor: Position | None = None
    head: Position | None = None
    hits: list[Hit] = field(default_factory=list)
    current_hit: Hit | None = None

    @property
    def selection(self) -> tuple[Position, Position] | None:
        if self.anchor is None or self.head is None or self.anchor == self.head:
            return None
        return min(self.anchor, self.head), max(self.anchor, self.head)

    def __bool__(self) -> bool:
        return bool(self.hits) or self.anchor != self.head

    def of(self, first: Position, colours: Colours) -> tuple[Mark, ...]:
        """The marks in the piece that starts at `first`."""
        last, marks = replace(first, offset=FAR), []
        for hit in self.hits[bisect_left(self.hits, (first,)) : bisect_left(self.hits, (last,))]:
            marks.append(
                (hit[0].offset, hit[1], colours.found_current if hit == self.current_hit else colours.found)
            )
        if self.selection:
            start, end = max(self.selection[0], first), min(self.selection[1], last)
            if start < end:
                marks.insert(0, (start.offset, end.offset, colours.selection))
        return tuple(marks)
