"""What the palette offers beside chats."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from chatdesk.chat.directory import Directory
from chatdesk.chat.profile import Profile
from chatdesk.model import Target
from chatdesk.ui.commands import ANSWERS, GROUPS, USES
from chatdesk.ui.finders.palette import Entry
from chatdesk.ui.finders.picker import all_models
from chatdesk.ui.keys.shortcuts import Shortcuts
from chatdesk.ui.widgets.listing import Line
from chatdesk.ui.words import tr, tr_entry

_UNLISTED = ("Search all chats", *USES, *ANSWERS.values())  # a loose match must not let a tool run


def commands(shortcuts: Shortcuts) -> Iterator[Entry]:
    for name, group in GROUPS.items():
        detail = tr("Command  ·  {}").format(tr_entry(name)) if name else tr("Command")
        for title in (command.title for command in group if command.title not in _UNLISTED):
            yield shortcuts.action(title).trigger, Line(tr_entry(title), detail, keys=shortcuts.keys(title))


def models(directory: Directory, choose: Callable[[Target], object]) -> Iterator[Entry]:
    def take(profile: Profile, model: str) -> None:
        choose(profile.target(model))

    detail = cache(tr("Model  ·  {}").format)
    for profile, model, _ in all_models(directory):
        yield partial(take, profile, model), Line(model, detail(profile.title))
