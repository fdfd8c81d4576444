"""The models that each provider listed last, kept in the store."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from chatdesk.chat.profile import Profile
from chatdesk.model import Model
from chatdesk.providers.addresses import is_loopback
from chatdesk.store import settings
from chatdesk.store.database import Database

FRESH_SECONDS = 24 * 3600
_LOCAL_SECONDS = 10  # models come and go there, and asking costs nothing

_USUAL = {field.name: field.default for field in fields(Model) if field.name != "id"}


class ModelLists:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._lists: dict[str, dict[str, Any]] = {}

    def titles(self, profile: Profile) -> dict[str, str]:
        """By id."""
        return {model: facts.get("title", "") for model, facts in self._list(profile)["models"].items()}

    def model(self, profile: Profile, model: str) -> Model:
        facts = self._list(profile)["models"].get(model, {})
        return Model(model, **{name: value for name, value in facts.items() if name in _USUAL})

    def is_stale(self, profile: Profile) -> bool:
        life = _LOCAL_SECONDS if is_loopback(profile.base_url) else FRESH_SECONDS
        return not 0 <= time.time() - self._list(profile)["time"] < life

    def put(self, profile: Profile, models: Sequence[Model]) -> asyncio.Future[None]:
        listed = {
            model.id: {
                name: fact for name, usual in _USUAL.items() if (fact := getattr(model, name)) != usual
            }
            for model in models
        }
        self._lists[list_name(profile)] = {"time": time.time(), "models": listed}
        return self._db.write(settings.put, list_name(profile), self._list(profile))

    def _list(self, profile: Profile) -> dict[str, Any]:
        if (name := list_name(profile)) not in self._lists:
            self._lists[name] = self._db.read(settings.get, name) or {"time": 0, "models": {}}
        return self._lists[name]


def list_name(profile: Profile) -> str:
    return f"models {profile.name} {profile.protocol} {profile.base_url}"
