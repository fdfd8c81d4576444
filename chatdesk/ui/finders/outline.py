"""A list of the open chat's questions and headings, to jump between them."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from PySide6.QtWidgets import QWidget

from chatdesk.markup import Document, Kind
from chatdesk.model import Attachment, Bookmark, Message, Position, Role, Text
from chatdesk.ui.finders.matching import Matcher
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript.bubble import HEAD
from chatdesk.ui.transcript.marks import FAR
from chatdesk.ui.transcript.stops import Stop
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.listing import Line
from chatdesk.ui.widgets.overlay import Overlay
from chatdesk.ui.words import tr

_MAY_HEAD = re.compile(r"# |^[=-]+\s*$", re.MULTILINE)
_PAGE = 500
_LONGEST = 200  # characters of an entry

Entry = tuple[Position, Line]


class Outline(Overlay[Position]):
    def __init__(self, window: QWidget, view: Transcript, tasks: Tasks) -> None:
        super().__init__(window, tr("Go to a question or heading"))
        self._view, self._tasks = view, tasks
        self._entries: list[Entry] = []
        self._matcher = Matcher([])
        self._reading: asyncio.Future[None] | None = None
        self._wants_first = False  # Enter came before the list

    def open(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._entries, self._matcher, self._wants_first = [], Matcher([]), False
        self._reading = self._tasks.start(self._read())
        self.query.clear()
        self.begin()

    def look(self) -> None:
        query, entries, stack = self.query.text().strip(), self._entries, self._view.stack
        self.results.fill([entries[place] for place in self._matcher.rank(query)] if query else entries)
        if entries and stack.placed and not query:
            here = bisect_right(entries, stack.at(stack.height / 3).position, key=lambda entry: entry[0])
            self.results.select(entries[max(0, here - 1)][0])
        nothing = (
            tr("Nothing found. Try fewer words.") if query else tr("Your questions will be listed here.")
        )
        hint = tr("Enter goes there. Esc closes.") if self.results.lines else nothing
        self.status.setText(tr("Reading the chat…") if self._reading else hint)

    def go(self) -> None:
        self._wants_first = bool(self._reading)
        super().go()

    def take(self, chosen: Position) -> None:
        self._view.go_to(Bookmark(chosen, 0 if chosen.part == HEAD else 16))
        self._view.setFocus()
        heading = Stop(chosen, chosen, tr("Heading"), words=range(FAR))
        self._view.ring(chosen.depth, None if chosen.part == HEAD else heading)

    async def _read(self) -> None:
        branch, entries = self._view.branch, list[Entry]()
        for start in range(0, branch.count, _PAGE):
            entries += await asyncio.to_thread(list, _entries(await branch.read(start, start + _PAGE)))
        self._matcher = await asyncio.to_thread(Matcher, [line.title for _, line in entries])
        self._entries, self._reading = entries, None
        self.look()
        if self._wants_first and self.isVisible():
            self.go()


def _entries(messages: Sequence[Message]) -> Iterator[Entry]:
    for message in messages:
        if message.role is Role.USER:
            names = [part.name for part in message.parts if isinstance(part, Attachment)]
            words = " ".join((message.text[:_LONGEST] or ", ".join(names)).split())
            yield Position(message.depth, HEAD), Line(words, tr("Your question"))
            continue
        for place, part in enumerate(message.parts):
            if isinstance(part, Text) and _MAY_HEAD.search(part.text):
                document = Document.of(part.text)
                for piece in (each for each in document.pieces if each.kind is Kind.HEADING):
                    words = "".join(span.text for span in document.spans(piece)[0])[:_LONGEST]
                    indent = "\u2003" * piece.level
                    yield (
                        Position(message.depth, place, piece.start),
                        Line(indent + words, indent + tr("Heading")),
                    )
