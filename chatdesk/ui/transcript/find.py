"""Finds text in the whole chat, laid out or not, in slices of time that leave the window responsive."""

from bisect import bisect_left
from collections.abc import Iterator

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QLineEdit

from chatdesk import markup
from chatdesk.model import Bookmark, Message, Position, source_of
from chatdesk.ui.loop import Latest, Slices, Tasks
from chatdesk.ui.speech import announce
from chatdesk.ui.transcript.bubble import HEAD, Section
from chatdesk.ui.transcript.marks import Hit
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.controls import Button, label, line_up
from chatdesk.ui.words import tr

MOST_HITS = 20_000
_PAGE = 500
_GROWN_MS = 1000


class FindBar(QFrame):
    opened = Signal()
    closed = Signal()

    def __init__(self, view: Transcript, tasks: Tasks) -> None:
        super().__init__()
        self._view, self._search = view, Latest(tasks)
        self._grown = QTimer(self, singleShot=True, interval=_GROWN_MS)
        self._grown.timeout.connect(self._search_grown)
        self.setObjectName("find")
        self.query = QLineEdit(placeholderText=tr("Find in this chat"), maxLength=500)
        self.query.setAccessibleName(tr("Find in this chat"))
        self.count = label(style="dim", wrap=False)
        self.count.setMinimumWidth(90)
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        previous, following = Button(icon="up", name=tr("Previous")), Button(icon="down", name=tr("Next"))
        close = Button(icon="close", name=tr("Close"))
        line_up(
            QHBoxLayout(self),
            self.query,
            self.count,
            previous,
            following,
            close,
            margins=(14, 6, 9, 7),
            gap=4,
        )
        self.query.textChanged.connect(lambda: self.search(reveal=True))
        self.query.returnPressed.connect(self._enter)
        previous.clicked.connect(lambda: self.step(-1))
        following.clicked.connect(lambda: self.step(1))
        close.clicked.connect(self.dismiss)
        self.hide()

    def open(self) -> None:
        self.opened.emit()
        self.show()
        self.query.setFocus()
        self.query.selectAll()
        self.search(reveal=False)

    def point_out(self, text: str, depth: int) -> None:
        """Go to a message, and then to some text in it, without taking the focus."""
        self._view.go_to(Bookmark(Position(depth, HEAD)))
        self._view.marks.current_hit = (Position(depth), 0)
        with QSignalBlocker(self.query):
            self.query.setText(text)
        self.show()
        self.search(reveal=True, within=depth)

    def dismiss(self) -> None:
        self.closed.emit()
        self.hide()
        self._grown.stop()
        self.search(reveal=False)

    def grew(self) -> None:
        if self._search.task and not self._grown.isActive():
            self._grown.start()

    def search(self, *, reveal: bool, start: int = 0, within: int | None = None) -> None:
        """Look again, from the message at depth `start` on. Only a match `within` a depth is revealed."""
        self._search.cancel()
        if query := "" if self.isHidden() else self.query.text():
            self._search.start(self._run(query, start, reveal, within))
        elif self._view.marks.hits or self.isVisible():
            self._show([], None)

    def step(self, by: int) -> None:
        marks = self._view.marks
        if marks.hits and marks.current_hit:
            self._show(
                marks.hits, marks.hits[(bisect_left(marks.hits, marks.current_hit) + by) % len(marks.hits)]
            )
            self._reveal()

    def _enter(self) -> None:
        self.step(-1 if QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _search_grown(self) -> None:
        if self._search.task and self._search.task.done():
            self.search(reveal=False, start=max(0, self._view.branch.count - 1))

    async def _run(self, query: str, start: int, reveal: bool, within: int | None) -> None:
        view, slices = self._view, Slices()
        hits = view.marks.hits[: bisect_left(view.marks.hits, (Position(start),))]
        for first in range(start, view.branch.count, _PAGE):
            if len(hits) >= MOST_HITS:
                break
            for found in _hits_in(await view.branch.read(first, first + _PAGE), query):
                hits += found
                if len(hits) >= MOST_HITS:
                    break
                await slices.rest_if_due()
        del hits[MOST_HITS:]
        here = view.marks.current_hit or (view.stack.at(0).position if view.stack.placed else Position(0), 0)
        self._show(hits, hits[min(bisect_left(hits, (here[0],)), len(hits) - 1)] if hits else None)
        if reveal and view.marks.current_hit and within in (None, view.marks.current_hit[0].depth):
            self._reveal()

    def _show(self, hits: list[Hit], current: Hit | None) -> None:
        before = self.count.text()
        self._view.marks.hits, self._view.marks.current_hit = hits, current
        self._view.refresh()
        if current:
            total = f"{len(hits):,}{'+' * (len(hits) == MOST_HITS)}"
            self.count.setText(tr("{:,} of {}").format(bisect_left(hits, current) + 1, total))
        else:
            self.count.setText(tr("No matches") if self.query.text() else "")
        if self.query.hasFocus() and self.count.text() != before:
            announce(self, self.count.text())

    def _reveal(self) -> None:
        view = self._view
        if not view.marks.current_hit:
            return
        position = view.marks.current_hit[0]
        view.branch.bubble(position.depth).set_open(position.part, True)
        view.refresh()
        if not view.stack.shows(position):
            view.go_to(Bookmark(position, view.stack.height // 3))
        if (placed := view.stack.row_of(position)) and placed.row.overflow:
            view.scroll_sideways(placed, placed.row.left_of(position.offset))


def _hits_in(messages: list[Message], query: str) -> Iterator[list[Hit]]:
    """Yields often, with or without hits."""
    for message in messages:
        yield []
        for place, part in enumerate(message.parts):
            if not markup.may_contain(source_of(part), query):
                continue
            section = Section(part, message.role)
            for _ in section.scan(message):
                yield []
            for found in markup.find(section.document, query):
                yield [(Position(message.depth, place, piece, start), end) for piece, start, end in found]
