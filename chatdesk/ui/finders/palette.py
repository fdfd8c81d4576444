"""Finds chats, messages, commands and whatever else its sources offer, as the user types."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

from PySide6.QtWidgets import QWidget

from chatdesk.model import Chat
from chatdesk.phrases import english
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.store.search import Hit, search
from chatdesk.ui.finders.matching import Matcher
from chatdesk.ui.loop import Latest, Tasks
from chatdesk.ui.widgets.listing import Line
from chatdesk.ui.widgets.overlay import Overlay
from chatdesk.ui.words import date_text, in_both_languages, tr

_HITS = 40
_LOOSE_CHATS = 300  # the newest, whose titles are also matched loosely
_FIRST_FEW = 4
_TELLING = 3  # letters, from which the beginning of a title counts for more than a message

Open = Callable[[str, int | None, str], object]  # a chat, a message in it, and the text that was found
Entry = tuple[Callable[[], object], Line]  # what Enter does, and the row
Source = Callable[[], Iterable[Entry]]


class Palette(Overlay[Callable[[], object]]):
    def __init__(self, window: QWidget, db: Database, tasks: Tasks, open_hit: Open, commands: Source) -> None:
        super().__init__(window, tr("Search chats, commands and models"))
        self.sources: list[Source] = []  # beside the commands; each is asked anew when the palette is used
        self._db, self._open_hit, self._list_commands = db, open_hit, commands
        self._commands = self._everything = _Pool()
        self._recent: dict[str, Entry] = {}
        self._search = Latest(tasks)
        self._wants_first = False  # Enter came before the results

    def begin(self) -> None:
        self._recent = {chat.id: self._chat(chat) for chat in self._db.read(chats.recent, _LOOSE_CHATS)}
        self._commands = _Pool(self._list_commands)
        self._everything = _Pool(self._recent.values, lambda: self._commands.entries, *self.sources)
        super().begin()

    def look(self) -> None:
        self._wants_first = False
        if not self._search.is_busy:
            self._search.start(self._catch_up())

    def go(self) -> None:
        self._wants_first = self._search.is_busy
        if not self._wants_first:
            super().go()

    def take(self, chosen: Callable[[], object]) -> None:
        chosen()

    async def _catch_up(self) -> None:
        """One search at a time, each for whatever has been typed by then."""
        text = None
        while text != self.query.text().strip():
            text = self.query.text().strip()
            if text.startswith((">", "》", "＞")):  # as a Chinese keyboard types it, too
                self.results.fill(self._commands.find(text[1:]))
            elif text:
                self.results.fill(self._rank(text, await self._db.read_long(search, text, _HITS)))
            else:
                self.results.fill([*list(self._recent.values())[:_HITS], *self._commands.entries])
        usual = tr("Enter opens. Esc closes. Begin with > for commands only.")
        self.status.setText(usual if self.results.lines else tr("Nothing found. Try fewer words."))
        if self._wants_first and self.isVisible():
            super().go()

    def _rank(self, text: str, hits: list[Hit]) -> list[Entry]:
        """Chats by title, whatever begins with the text, a few messages, loose matches, more messages."""
        titles = {hit.chat_id: self._hit(hit) for hit in hits if not hit.message_id}
        messages = [self._hit(hit) for hit in hits if hit.message_id]
        listed = [self._recent.get(chat_id) for chat_id in titles]
        loose = [entry for entry in self._everything.find(text)[:_HITS] if entry not in listed]
        begun = [entry for entry in loose if _begins(entry[1].title, text)]
        begun = sorted(begun, key=lambda entry: len(entry[1].title))[:_FIRST_FEW]
        loose = [entry for entry in loose if entry not in begun]
        return [*titles.values(), *begun, *messages[:_FIRST_FEW], *loose, *messages[_FIRST_FEW:]]

    def _chat(self, chat: Chat) -> Entry:
        return partial(self._open_hit, chat.id, None, ""), Line(chat.title, date_text(chat.updated))

    def _hit(self, hit: Hit) -> Entry:
        line = (
            Line(hit.title, hit.snippet, hit.marks) if hit.message_id else Line(hit.title, tr("In the title"))
        )
        return partial(self._open_hit, hit.chat_id, hit.message_id, hit.needle), line


def _begins(title: str, text: str) -> bool:
    """A Chinese character tells as much as three letters."""
    is_telling = len(text.encode(errors="replace")) >= _TELLING
    return is_telling and any(form.lower().startswith(text.lower()) for form in (title, english(title)))


class _Pool:
    """Its sources are asked only when it is first needed."""

    def __init__(self, *sources: Source) -> None:
        self._sources = sources

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for source in self._sources for entry in source()]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([in_both_languages(line.title) for _, line in self.entries])

    def find(self, text: str) -> list[Entry]:
        """Marks alone match nothing."""
        if text.strip() and not any(map(str.isalnum, text)):
            return []
        return [self.entries[place] for place in self._matcher.rank(text)]
