"""Finds a model among those of all providers."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from chatdesk.chat.directory import Directory
from chatdesk.chat.profile import Profile
from chatdesk.model import Target, UserError
from chatdesk.providers.builtin.models import offers
from chatdesk.providers.catalogue import BUILTIN
from chatdesk.ui.finders.matching import Matcher
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.listing import Line
from chatdesk.ui.widgets.overlay import Overlay
from chatdesk.ui.words import tr

_RECENT = 8
_SHOWN = 300
_PROBLEM_LENGTH = 160

Row = tuple[Profile, str, str]  # a provider, a model's id, and its title


def all_models(directory: Directory) -> list[Row]:
    """Favourites, then what was used last, then each provider's list."""
    profiles, library = directory.profiles, directory.library
    builtin = Profile(BUILTIN, tr("Built-in"), "")
    lists = [(p, directory.lists.titles(p)) for p in profiles.all()]
    lists.append((builtin, {offer.id: offer.title for offer in offers() if library.locate(offer.id)}))
    first: list[Row] = []
    last: list[Row] = []
    ahead = dict.fromkeys([*profiles.favourites, *profiles.recent[:_RECENT]])
    for target in dict.fromkeys([*ahead, *profiles.recent]):
        for profile, titles in lists:
            if profile.serves(target):
                row = (profile, target.model, titles.pop(target.model, ""))
                (first if target in ahead else last).append(row)
    return first + last + [(p, *listed) for p, titles in lists for listed in titles.items()]


class Picker(Overlay[Target]):
    def __init__(self, window: QWidget, directory: Directory, tasks: Tasks) -> None:
        super().__init__(window, tr("Search models, or type an id"))
        self._directory, self._tasks = directory, tasks
        self._take: Callable[[Target], object] = lambda _: None
        self._current: Target | None = None
        self._providers: list[Profile] = []
        self._rows: list[Row] = []
        self._matcher, self._count = Matcher([]), 0
        self._fetching: dict[Target, asyncio.Future[None]] = {}  # by provider, as a target with no model
        self.destroyed.connect(lambda: [task.cancel() for task in self._fetching.values()])
        self._problems: dict[str, str] = {}
        self.results.star_clicked.connect(self._toggle_star)
        self.offer(tr("Favourite"), "Ctrl+D", self._toggle_star)
        self.offer(tr("Use as typed"), "Ctrl+U", lambda: self.results.fill(self._typed()))
        self.offer(tr("Refresh"), "F5", partial(self._fetch, even_fresh=True))

    def offer_setup(self, providers: Callable[[], object], local: Callable[[], object]) -> None:
        """Add the ways out, to where more models are set up."""
        self.offer(tr("Providers"), "Ctrl+,", partial(self._leave_for, providers))
        self.offer(tr("Local"), "Ctrl+L", partial(self._leave_for, local))

    def pick(self, take: Callable[[Target], object], current: Target | None, purpose: str) -> None:
        self._take, self._current = take, current
        self.query.setPlaceholderText(purpose or tr("Search models, or type an id"))
        self.query.blockSignals(True)
        self.query.clear()
        self.query.blockSignals(False)
        self._gather()
        self.begin()
        if current:
            self.results.select(current)
        self._fetch(even_fresh=False)

    def look(self) -> None:
        found = self._matcher.rank(self.query.text())
        starred = set(self._directory.profiles.favourites)
        rows = [self._line(self._rows[place], starred) for place in found[:_SHOWN]]
        self.results.fill(rows + self._typed())
        self._count = len(found)
        self._show_status()

    def take(self, chosen: Target) -> None:
        self._take(chosen)

    def _gather(self) -> None:
        self._providers, self._rows = self._directory.profiles.all(), all_models(self._directory)
        self._matcher = Matcher([f"{model} {title} {p.title}" for p, model, title in self._rows])

    def _line(self, row: Row, starred: set[Target]) -> tuple[Target, Line]:
        profile, model, title = row
        target = profile.target(model)
        notes = (profile.title, title != model and title, target == self._current and tr("in use"))
        return target, Line(model, "  ·  ".join(note for note in notes if note), star=target in starred)

    def _typed(self) -> list[tuple[Target, Line]]:
        """What was typed, as a model of each provider. The one in use comes first."""
        model = self.query.text().strip()
        providers = sorted(self._providers, key=lambda p: not (self._current and p.serves(self._current)))
        detail = tr("Use this id with {}")
        return [(p.target(model), Line(model, detail.format(p.title))) for p in providers if model]

    def _toggle_star(self) -> None:
        for target in self.results.chosen():
            self._tasks.start(self._directory.profiles.toggle_favourite(target))
            if not any(model == target.model and p.serves(target) for p, model, _ in self._rows):
                self._gather()
            self._look_again()

    def _look_again(self) -> None:
        """Without moving the user's place."""
        chosen, scroll = self.results.chosen(), self.results.verticalScrollBar().value()
        was_typed = chosen and chosen[0] in dict(self._typed()) and not self._count
        self.look()
        if chosen and not was_typed:
            self.results.verticalScrollBar().setValue(scroll)
            self.results.select(chosen[0])

    def _fetch(self, *, even_fresh: bool) -> None:
        self._problems.clear()
        for profile in self._providers:
            is_due = even_fresh or self._directory.lists.is_stale(profile)
            if is_due and profile.target("") not in self._fetching:
                self._fetching[profile.target("")] = self._tasks.start(self._refresh(profile))
        self._show_status()

    async def _refresh(self, profile: Profile) -> None:
        before = self._directory.lists.titles(profile)
        try:
            await self._directory.refresh(profile)
        except UserError as error:
            self._problems[profile.title] = str(error)[:_PROBLEM_LENGTH]
        finally:
            del self._fetching[profile.target("")]
        if self.isVisible() and before != self._directory.lists.titles(profile):
            self._gather()
            self._look_again()
        self._show_status()

    def _show_status(self) -> None:
        if self._fetching:
            text = tr("Fetching lists of models…")
        elif self._count > _SHOWN:
            text = tr("The first {:,} of {:,} models. Type to narrow them.").format(_SHOWN, self._count)
        else:
            text = tr("Models: {:,}. Enter chooses. Esc closes.").format(self._count)
        problems = [tr("{}: {}").format(*problem) for problem in self._problems.items()]
        self.status.setText("\n".join([text, *problems[:3]]))

    def _leave_for(self, place: Callable[[], object]) -> None:
        self.dismiss()
        place()
