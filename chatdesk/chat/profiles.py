"""The user's providers, and the models that they have used or starred."""

import asyncio
import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, replace
from itertools import count
from typing import Any

from chatdesk.chat.environment import Environment
from chatdesk.chat.model_lists import list_name
from chatdesk.chat.profile import MASK, Profile, Secrets
from chatdesk.model import Target
from chatdesk.providers.addresses import host, origin
from chatdesk.providers.catalogue import BUILTIN
from chatdesk.store import settings
from chatdesk.store.database import Database

_OLLAMA_PORT = 11434


class Profiles:
    def __init__(self, db: Database, environment: Environment) -> None:
        self._db, self._environment, self.catalogue = db, environment, environment.catalogue
        self.changed: Callable[[], object] = lambda: None  # called once one is added, changed or removed
        self.saved = [
            Profile(**fields | {"masked": Secrets(*fields["masked"])})
            for fields in db.read(settings.get, "providers") or ()
        ]
        self.recent, self.favourites = (
            [Target(*fields) for fields in db.read(settings.get, name) or ()]
            for name in ("targets", "favourites")
        )

    def all(self) -> list[Profile]:
        """The saved ones, then those that were used without saving, then those whose variable is set."""
        found = list(self.saved)
        for target in (*self.recent, *self.favourites):
            if target.base_url and not any(profile.serves(target) for profile in found):
                found.append(self.of(target))
        for p in self.catalogue:
            is_there = any(origin(each.base_url) in map(origin, p.addresses) for each in found)
            if any(map(self._environment.get, (p.variable, *p.variables))) and not is_there:
                found.append(self.of(Target(p.name, p.addresses[0], "", p.protocol)))
        return found

    def of(self, target: Target) -> Profile:
        if saved := next((profile for profile in self.saved if profile.serves(target)), None):
            return saved
        title = next((p.title for p in self.catalogue if p.name == target.provider), target.provider)
        kind = self.kind_at(target.base_url, target.protocol)
        profile = Profile(target.provider, title, target.base_url, target.protocol, kind)
        if self._db.read(settings.get, f"keyring has {target.base_url}"):  # as keys were first filed
            return replace(profile, masked=Secrets(MASK), entry=target.base_url, in_keyring=True)
        return profile

    def at(self, base_url: str, protocol: str) -> Profile:
        """The one that an address stands for."""
        saved = (p.name for p in self.saved if (p.base_url, p.protocol) == (base_url, protocol))
        listed = (p.name for p in self.catalogue if base_url in p.addresses and p.protocol == protocol)
        return self.of(Target(next(saved, "") or next(listed, host(base_url)), base_url, "", protocol))

    def kind_at(self, base_url: str, protocol: str) -> str:
        listed = [p for p in self.catalogue if base_url in p.addresses]
        if best := max(listed, key=lambda p: p.protocol == protocol, default=None):
            return best.name
        _, hostname, port = origin(base_url)
        if (hostname or "").endswith(".openai.azure.com"):
            return "azure"
        return "ollama" if port == _OLLAMA_PORT else ""

    def current(self, target: Target) -> Target | None:
        if target.provider == BUILTIN and not target.base_url:
            return target
        known, place = self.all(), (target.base_url, target.protocol)
        fitting = (
            [p for p in known if p.serves(target)]
            or [p for p in self.saved if p.name == target.provider]
            or [p for p in known if (p.base_url, p.protocol) == place]
        )
        return fitting[0].target(target.model) if fitting else None

    def remember(self, target: Target) -> asyncio.Future[None]:
        self.recent = [target, *(other for other in self.recent if other != target)]
        return self._db.write(settings.put, "targets", list(map(astuple, self.recent)))

    def toggle_favourite(self, target: Target) -> asyncio.Future[None]:
        others = [other for other in self.favourites if other != target]
        self.favourites = others if target in self.favourites else [*others, target]
        return self._db.write(settings.put, "favourites", list(map(astuple, self.favourites)))

    def named(self, draft: Profile, old: Profile | None) -> Profile:
        """With a name and a title that no other has."""
        others = [profile for profile in self.saved if not (old and old.serves(profile.target("")))]
        title = _unlike([profile.title for profile in others], draft.title, " ")
        listed = next((p.name for p in self.catalogue if p.title == title), "")
        wish = old.name if old else listed or re.sub(r"\W+", "-", title.casefold()).strip("-")
        name = _unlike(["", BUILTIN, *(profile.name for profile in others)], wish, "-")
        return replace(draft, name=name, title=title)

    async def exchange(self, old: Profile | None, new: Profile | None) -> None:
        """Add, change or remove one, along with its models. Nothing changes unless it can be written."""

        def moved(targets: list[Target]) -> list[Target]:
            ours = {t: new.target(t.model) if new else None for t in targets if old and old.serves(t)}
            return list(dict.fromkeys(filter(None, (ours.get(t, t) for t in targets))))

        def adopt(_: object) -> None:
            if not written.exception():
                self.saved, self.recent, self.favourites = saved, moved(self.recent), moved(self.favourites)
                self.changed()

        is_old = [bool(old and old.serves(profile.target(""))) for profile in self.saved]
        listed = [new if is_it else profile for profile, is_it in zip(self.saved, is_old, strict=True)]
        saved = [profile for profile in (listed if any(is_old) else [*listed, new]) if profile]
        values: dict[str, Any] = {
            "providers": list(map(asdict, saved)),
            "targets": list(map(astuple, moved(self.recent))),
            "favourites": list(map(astuple, moved(self.favourites))),
        }
        if old and old.entry == old.base_url:
            values[f"keyring has {old.base_url}"] = None
        if old and not (new and new.serves(old.target(""))):
            values[list_name(old)] = None
        written = self._db.write(_put_all, values)
        written.add_done_callback(adopt)  # even if the caller is cancelled
        await asyncio.shield(written)


def _unlike(taken: Sequence[str], wish: str, joint: str) -> str:
    tries = (f"{wish}{joint}{number}" if number > 1 else wish for number in count(1))
    return next(text for text in tries if text.casefold() not in map(str.casefold, taken))


def _put_all(db: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if value is None:
            db.execute("DELETE FROM settings WHERE name = ?", (name,))
        else:
            settings.put(db, name, value)
