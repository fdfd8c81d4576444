"""Knows which models the user has, where each is served, and which key belongs to which address."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from chatdesk.model import Target, UserError
from chatdesk.providers.addresses import clean_address, clean_key, host, origin
from chatdesk.providers.catalogue import BUILTIN, Provider
from chatdesk.providers.events import Backend
from chatdesk.providers.transport import Transport
from chatdesk.store import settings
from chatdesk.store.database import Database
from chatdesk.store.keys import Keys

if TYPE_CHECKING:
    from chatdesk.providers.builtin.engine import Engine
    from chatdesk.providers.builtin.models import Library
    from chatdesk.providers.server import Server

_LOCAL_SECONDS = 2
_RELAYED = "openai"  # the provider that OPENAI_BASE_URL moves


class Directory:
    def __init__(
        self,
        db: Database,
        transport: Transport,
        catalogue: Sequence[Provider],
        environment: Mapping[str, str],
        models_folder: Path,
    ) -> None:
        self.transport, self.keys = transport, Keys()
        self._db, self._environment, self._models_folder = db, environment, models_folder
        self._engine: Engine | None = None
        self._relay = environment.get("OPENAI_BASE_URL", "").strip()
        self.catalogue = [self._moved(p) if p.name == _RELAYED and self._relay else p for p in catalogue]
        self.recent = [Target(*fields) for fields in db.read(settings.get, "targets") or ()]

    @cached_property
    def library(self) -> Library:
        from chatdesk.providers.builtin.models import Library

        return Library(self._models_folder)

    def choose(self, provider: str = "", base_url: str = "", model: str = "") -> Target | None:
        """What a command line asks for; with nothing given, the model that was used last."""
        if base_url:
            base_url = clean_address(base_url)
            provider = self.name_of(base_url)
            if key := clean_key(self._environment.get("CHATDESK_API_KEY", "")):
                self.keys.hold(base_url, key)
        elif provider or (model and self._relay):
            provider, base_url = self._find(provider or _RELAYED)
        elif self.recent:
            provider, base_url = self.recent[0].provider, self.recent[0].base_url
        elif model:
            raise UserError("--model needs --provider or --base-url.")
        else:
            return None
        model = model.strip() or next((t.model for t in self.recent if t.base_url == base_url), "")
        if not model:
            raise UserError(f"Say which of {provider}'s models to use, with --model.")
        if not base_url and os.path.exists(model):  # noqa: PTH110 (Path raises for a name that is too long)
            model = str(Path(model).absolute())
        return Target(provider, base_url, model)

    def remember(self, target: Target) -> asyncio.Future[None]:
        self.recent = [target, *(other for other in self.recent if other != target)]
        return self._db.write(settings.put, "targets", [astuple(each) for each in self.recent])

    def name_of(self, base_url: str) -> str:
        return next((p.name for p in self.catalogue if base_url in p.addresses), host(base_url))

    def variable_for(self, base_url: str) -> str:
        """The environment variable whose key belongs to this address's origin, if there is one."""
        ours = (p.variable for p in self.catalogue if origin(base_url) in map(origin, p.addresses))
        return next(ours, "")

    def variable_key(self, base_url: str) -> str:
        return clean_key(self._environment.get(self.variable_for(base_url), ""))

    async def save_key(self, base_url: str, key: str) -> bool:
        """Whether the key will still be there after exit."""
        if saved := await self.keys.save(base_url, key):
            await self._db.write(settings.put, f"keyring has {base_url}", True)
        return saved

    async def server(self, base_url: str) -> Server:
        from chatdesk.providers.server import Server

        key = self.keys.held(base_url)
        if not key and self._db.read(settings.get, f"keyring has {base_url}"):  # asking may prompt to unlock
            key = await self.keys.load(base_url)
        key = key or self.variable_key(base_url)
        ask_usage = all(p.ask_usage for p in self.catalogue if base_url in p.addresses)
        return Server(self.transport, base_url, key, ask_usage)

    async def find_local(self) -> list[Target]:
        """The models of the servers on this computer. No key is sent to what may be any program."""
        from chatdesk.providers.server import Server

        async def ask(provider: Provider, base_url: str) -> list[Target]:
            try:
                models = await asyncio.wait_for(Server(self.transport, base_url).models(), _LOCAL_SECONDS)
            except (UserError, TimeoutError):
                return []
            return [Target(provider.name, base_url, model) for model in models]

        await asyncio.wait([self.transport.warm_up()])
        found = await asyncio.gather(*(ask(p, url) for p in self.catalogue if p.local for url in p.addresses))
        return [target for targets in found for target in targets]

    def title_of(self, target: Target) -> str:
        return next((p.title for p in self.catalogue if p.name == target.provider), target.provider)

    async def connect(self, target: Target) -> Backend:
        if target.provider != BUILTIN or target.base_url:
            return await self.server(target.base_url)
        from chatdesk.providers.builtin.engine import Engine

        self._engine = self._engine or Engine(self.library)
        return self._engine

    async def aclose(self) -> None:
        if self._engine:
            await self._engine.aclose()
        await self.transport.aclose()

    def _moved(self, provider: Provider) -> Provider:
        """The variable's key goes along with the address, and nowhere if that is not valid."""
        try:
            return replace(provider, addresses=[self._relay_address()])
        except UserError:
            return replace(provider, variable="")

    def _relay_address(self) -> str:
        try:
            return clean_address(self._relay)
        except UserError as error:
            raise UserError(f"OPENAI_BASE_URL cannot be used. {error}") from error

    def _find(self, name: str) -> tuple[str, str]:
        """A provider's name and address. Of several addresses, the one that was used last."""
        name = name.strip().lower()
        if name == _RELAYED and self._relay:
            return name, self._relay_address()
        known = {BUILTIN: ""} | {p.name: p.addresses[0] for p in self.catalogue}
        known |= {self.name_of(t.base_url): t.base_url for t in reversed(self.recent) if t.base_url}
        if name not in known:
            raise UserError(f"There is no provider “{name}”. There are: {', '.join(known)}.")
        return name, known[name]
