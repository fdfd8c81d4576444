"""One message as a sequence of slots, each of which becomes a row when it comes into sight."""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from chatdesk import markup
from chatdesk.chat.reply import MORE_ROUNDS, Cursor, Reply
from chatdesk.model import (
    Attachment,
    Message,
    Outcome,
    Part,
    Position,
    Role,
    Text,
    ToolCall,
    ToolResult,
    estimate_lines,
    source_of,
)
lazy from chatdesk.markup.pieces import Table

# A slot's `place` is that of a part, or one of these.
HEAD, NOTE, FOOT = -1, 2**30, 2**30 + 1
FOLD = -1  # the `piece` of the line that opens and closes a part

_SCAN_SECONDS = 0.008
_FIXED_ROW = 40  # a row with no text weighs on the scroll bar like so many characters


class Slot(NamedTuple):
    place: int
    piece: int = 0  # its index in the part's document


class Section:
    """A part, scanned into pieces only once it is looked at, and then a little at a time."""

    def __init__(self, part: Part, role: Role) -> None:
        self.part = part  # of a live reply: its latest gain, which has the current details
        self.is_card = isinstance(part, ToolCall | ToolResult)
        code = "json" if isinstance(part, ToolCall) else "text" if self.is_card else ""
        self.document = markup.Document(typed=role is Role.USER, code=code)
        self.folds = not isinstance(part, Text) or role is Role.SYSTEM
        self.size = 0
        self._backlog: deque[str] = deque()
        self._fed = 0  # of the first text in the backlog
        self._finished = False
        self.extend(part)

    def extend(self, gain: Part) -> None:
        self.part = gain
        self._backlog.append(source_of(gain))
        self.size += len(self._backlog[-1])

    def scan(self, ended: Message | None) -> Iterator[None]:
        """Pauses before each short step, where it may also be dropped. `ended` is its message, once whole."""
        while self._backlog:
            yield
            text = self._backlog[0]
            self.document.feed(text[self._fed : self._fed + markup.FEED_SIZE])
            self._fed += markup.FEED_SIZE
            if self._fed >= len(text):
                self._backlog.popleft()
                self._fed = 0
        if ended and not self._finished:
            self._finished = True
            self.document.finish(cut_off=ended.is_cut_off)


class Bubble:
    def __init__(
        self, message: Message, reply: Reply | None, toggled: set[tuple[int, int]], *, is_hollow: bool = False
    ) -> None:
        self.is_hollow = is_hollow  # it stands in for a message whose parts are still being read
        self.message, self.origin = message, reply
        self.reply = reply  # until it is finished
        self.is_user = message.role is Role.USER
        self.sections = [] if reply else [Section(part, message.role) for part in message.parts]
        self.lines = float(estimate_lines("" if reply else message.text))
        self.is_cut_above = False  # older turns were left out of the last request
        self.read_calls: set[int] = set()  # the places of those whose beginning has been shown on request
        self.ready = False  # it has been scanned to the end, so its slots can be shown
        self.behind = True  # there is more to scan
        self.sideways: dict[Table | Position, int] = {}  # how far each wide block is scrolled
        self._toggled, self._cursor = toggled, Cursor()
        self._runs: list[tuple[int, int]] = []  # each place in order, with the index of its first slot
        self._starts = [0]
        self.take_news()

    @property
    def size(self) -> int:
        """In characters."""
        return sum(section.size for section in self.sections)

    @property
    def is_growing(self) -> bool:
        return bool(self.reply and not self.reply.finished)

    @property
    def is_speaking(self) -> bool:
        """A reply that is continued has words before the model has answered."""
        return bool(self.reply and not self.reply.is_silent)

    def snapshot(self) -> Message:
        if not self.reply:
            return self.message
        place = {name: getattr(self.message, name) for name in ("depth", "top", "version", "versions")}
        return replace(self.reply.message(), **place)

    def take_news(self) -> None:
        if not self.reply:
            return
        for place, gain in self.reply.read(self._cursor):
            if place < len(self.sections):
                self.sections[place].extend(gain)
            else:
                self.sections.append(Section(gain, self.message.role))
            if isinstance(gain, Text):
                self.lines += gain.text.count("\n") + len(gain.text) / 120
        if self.reply.finished:
            self.message, self.reply = self.snapshot(), None
        self.behind = True

    def is_open(self, place: int) -> bool:
        """A call's arguments are open at first, and always while it awaits approval."""
        section = self.sections[place]
        if not section.folds or (self.reply and place in self.reply.questions):
            return True
        return isinstance(section.part, ToolCall) != ((self.message.id, place) in self._toggled)

    def set_open(self, place: int, is_open: bool) -> None:
        if self.is_open(place) != is_open:
            self._toggled ^= {(self.message.id, place)}
        self.behind = True

    def part(self, place: int) -> Part | None:
        return self.sections[place].part if 0 <= place < len(self.sections) else None

    def files_at(self, place: int) -> list[Attachment]:
        """The images of a result, or the run of a message's own files that begins at a place."""
        part, after = self.part(place), (section.part for section in self.sections[place + 1 :])
        if isinstance(part, ToolResult):
            until_next = takewhile(lambda p: not (isinstance(p, ToolCall) and p.id == part.call_id), after)
            return [p for p in until_next if isinstance(p, Attachment) and p.call_id == part.call_id != ""]
        if not _is_own_file(part) or _is_own_file(self.part(place - 1)):
            return []
        return [p for p in (part, *takewhile(_is_own_file, after)) if isinstance(p, Attachment)]

    def scan(self) -> None:
        """Do a few milliseconds of work on the parts that are open."""
        deadline = time.perf_counter() + _SCAN_SECONDS
        opened = (section for place, section in enumerate(self.sections) if self.is_open(place))
        steps = (step for section in opened for step in section.scan(None if self.reply else self.message))
        self.behind = self.is_hollow or any(time.perf_counter() > deadline for _ in steps)
        self.ready = self.ready or not self.behind
        self._runs, self._starts = [], [0]
        for place, first, count in self._count_slots():
            if count:
                self._runs.append((place, first))
                self._starts.append(self._starts[-1] + count)

    @property
    def count(self) -> int:
        """Of slots."""
        return self._starts[-1]

    def slot(self, number: int) -> Slot:
        run = bisect_right(self._starts, number) - 1
        place, first = self._runs[run]
        return Slot(place, first + number - self._starts[run])

    def position(self, slot: Slot) -> Position:
        if slot.place in (HEAD, NOTE, FOOT) or slot.piece == FOLD:
            return Position(self.message.depth, slot.place, slot.piece)
        piece = self.sections[slot.place].document.pieces[slot.piece]
        return Position(self.message.depth, slot.place, piece.start)

    def number_of(self, position: Position) -> int:
        """The slot that holds a position, or else the nearest before it."""
        numbers = range(self.count)
        return max(0, bisect_right(numbers, position, key=lambda n: self.position(self.slot(n))) - 1)

    def share_above(self, number: int) -> float:
        """How much of the message lies before a slot, from 0 to 1."""
        if number >= self.count:
            return 1.0
        slot, above, total = self.slot(number), 0, 0
        for place, _ in self._runs:
            if place == slot.place:
                above = total + self._before(slot)
            total += _FIXED_ROW + (self.sections[place].size if self._has_pieces(place) else 0)
        return min(above / total, 1.0)

    def _before(self, slot: Slot) -> int:
        if not self._has_pieces(slot.place) or slot.piece == FOLD:
            return 0
        return self.position(slot).piece + _FIXED_ROW * self.sections[slot.place].folds

    def _has_pieces(self, place: int) -> bool:
        return 0 <= place < len(self.sections) and self.is_open(place)

    def _count_slots(self) -> Iterator[tuple[int, int, int]]:
        yield HEAD, 0, 1
        shown = 0
        for place, section in enumerate(self.sections) if self.ready else ():
            count = section.folds + (len(section.document.pieces) if self.is_open(place) else 0)
            if isinstance(section.part, Attachment):
                count = bool(self.files_at(place))
            shown += count
            yield place, FOLD if section.folds else 0, count
        if reply := self.reply:
            has_note = reply.is_silent or MORE_ROUNDS in reply.questions
        else:
            has_note = self.message.outcome not in (None, Outcome.COMPLETE) or bool(self.message.notes)
        yield NOTE, 0, not shown or has_note
        yield FOOT, 0, 1


def _is_own_file(part: Part | None) -> bool:
    return isinstance(part, Attachment) and not part.call_id
