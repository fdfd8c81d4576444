"""Searches the titles and messages of all chats as the user types."""

import asyncio
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.store.search import Hit, search
from chatdesk.ui.listing import Line
from chatdesk.ui.loop import Tasks
from chatdesk.ui.overlay import Overlay
from chatdesk.ui.words import date_text, tr

_HITS = 40

Open = Callable[[str, int | None, str], object]  # a chat, a message in it, and the text that was found


class Palette(Overlay[tuple[str, int | None, str]]):
    def __init__(self, window: QWidget, db: Database, tasks: Tasks, open_hit: Open) -> None:
        super().__init__(window, tr("Search all chats"))
        self._db, self._tasks, self._open_hit = db, tasks, open_hit
        self._search: asyncio.Future[None] | None = None
        self._wants_first = False  # Enter came before the results

    def look(self) -> None:
        self._wants_first = False
        if not self._search or self._search.done():
            self._search = self._tasks.start(self._catch_up())

    async def _catch_up(self) -> None:
        """One search at a time, each for whatever has been typed by then."""
        text = None
        while text != self.query.text().strip():
            text = self.query.text().strip()
            if text:
                hits = await self._db.read_long(search, text, _HITS)
                self.results.fill([((h.chat_id, h.message_id, h.needle), _line(h)) for h in hits])
            else:
                recent = self._db.read(chats.recent, _HITS)
                self.results.fill([((c.id, None, ""), Line(c.title, date_text(c.updated))) for c in recent])
        nothing = tr("Nothing found. Try fewer words.") if text else tr("Your chats will be listed here.")
        self.status.setText(tr("Enter opens. Esc closes.") if self.results.lines else nothing)
        if self._wants_first:
            self._open()

    def go(self) -> None:
        self._wants_first = bool(self._search and not self._search.done())
        if not self._wants_first:
            self._open()

    def _open(self) -> None:
        for hit in self.results.chosen():
            self.dismiss()
            self._open_hit(*hit)


def _line(hit: Hit) -> Line:
    return Line(hit.title, hit.snippet, hit.marks) if hit.message_id else Line(hit.title, tr("In the title"))
