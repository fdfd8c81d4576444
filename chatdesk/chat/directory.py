"""Turns the choice of a model into a connection to it."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from chatdesk.chat.credentials import Credentials
from chatdesk.chat.environment import Environment
from chatdesk.chat.model_lists import ModelLists
from chatdesk.chat.profile import Profile, Secrets
from chatdesk.chat.profiles import Profiles
from chatdesk.model import Model, Target, UserError
from chatdesk.phrases import tr
from chatdesk.providers.addresses import clean_address, clean_key, protocol_of
from chatdesk.providers.catalogue import BUILTIN, Provider, fit
from chatdesk.providers.events import Backend, Endpoint
from chatdesk.providers.transport import Transport
from chatdesk.store.database import Database
from chatdesk.store.keys import Keys
lazy from chatdesk.providers.builtin.engine import Engine
lazy from chatdesk.providers.builtin.models import Library
lazy from chatdesk.providers.recognising import recognise
lazy from chatdesk.providers.server import Server

_LOCAL_SECONDS = 2
_LIST_SECONDS = 45
_RELAYED = "openai"


class Link(NamedTuple):
    backend: Backend
    endpoint: Endpoint
    model: Model


Connect = Callable[[Target], Awaitable[Link]]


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
        self.environment = Environment(catalogue, environment)
        self.profiles, self.lists = Profiles(db, self.environment), ModelLists(db)
        self.credentials = Credentials(db, self.keys, self.profiles, self.environment)
        self.learned: Callable[[], object] = lambda: None  # called when more is known of a model
        self._models_folder = models_folder
        self._engine: Engine | None = None
        self._described: dict[Target, tuple[Model, Model]] = {}  # as it was listed, and as it turned out

    @cached_property
    def library(self) -> Library:
        return Library(self._models_folder)

    def choose(
        self, provider: str = "", base_url: str = "", model: str = "", protocol: str = ""
    ) -> Target | None:
        """What a command line asks for; with nothing given, the model that was used last."""
        recent = self.profiles.recent
        if base_url:
            protocol = protocol or protocol_of(base_url) or "openai"
            place = self.profiles.at(clean_address(base_url, protocol), protocol).target("")
            if key := clean_key(self.environment.get("CHATDESK_API_KEY")):
                self.credentials.lend(place, key)
        elif protocol:
            raise UserError("--protocol needs --base-url.")
        elif provider or (model and self.environment.moves(_RELAYED)):
            place = self._find(provider or _RELAYED)
        elif recent:
            place = recent[0]
        elif model:
            raise UserError("--model needs --provider or --base-url.")
        else:
            return None
        used = (t.model for t in recent if t == replace(place, model=t.model))
        if not (model := model.strip() or next(used, "")):
            raise UserError(f"Say which of {place.provider}'s models to use, with --model.")
        if not place.base_url and os.path.exists(model):  # noqa: PTH110 (Path raises for a very long name)
            model = str(Path(model).absolute())
        return replace(place, model=model)

    def current(self, target: Target) -> Target | None:
        """The same model at its provider's present address; None if the user has no such provider."""
        return self.profiles.current(target)

    async def proxy(self) -> str:
        return await self.credentials.proxy()

    def endpoint(self, target: Target) -> Endpoint:
        return self._endpoint(self.profiles.of(target))

    def known(self, target: Target) -> Model:
        """The best that is known without asking anyone."""
        listed = self._listed(target)
        basis, described = self._described.get(target, (listed, listed))
        return self.profiles.of(target).overrule(described if basis == listed else listed)

    async def connect(self, target: Target) -> Link:
        backend = await self.server(self.profiles.of(target)) if target.base_url else self._builtin()
        before, listed = self.known(target), self._listed(target)
        self._described[target] = listed, await backend.describe(listed)
        if (model := self.known(target)) != before:
            self.learned()
        return Link(backend, self.endpoint(target), model)

    async def server(self, profile: Profile, secrets: Secrets | None = None) -> Server:
        access = await self.credentials.access(profile, secrets)
        return Server(self.transport, self._endpoint(profile), access)

    async def fetch_models(self, profile: Profile, secrets: Secrets | None = None) -> list[Model]:
        server = await self.server(profile, secrets)
        try:
            return await asyncio.wait_for(server.models(), _LIST_SECONDS)
        except TimeoutError:
            raise UserError(tr("No list of models came in {} s.").format(_LIST_SECONDS)) from None

    async def refresh(self, profile: Profile) -> None:
        written = self.lists.put(profile, await self.fetch_models(profile))
        self.learned()
        await written

    async def recognise(self, profile: Profile, secrets: Secrets) -> str:
        """Its kind. A server that has none yet is asked."""
        access = await self.credentials.access(profile, secrets)
        return profile.kind or await recognise(self.transport, profile.base_url, access)

    async def find_local(self) -> list[Target]:
        """The models of the servers on this computer. No key is sent to what may be any program."""

        async def ask(profile: Profile) -> list[Target]:
            try:
                server = Server(self.transport, self._endpoint(profile))
                return [profile.target(m.id) for m in await asyncio.wait_for(server.models(), _LOCAL_SECONDS)]
            except UserError, TimeoutError:
                return []

        await asyncio.wait([self.transport.warm_up()])
        local = [
            self.profiles.at(url, p.protocol)
            for p in self.profiles.catalogue
            if p.local
            for url in p.addresses
        ]
        return [target for targets in await asyncio.gather(*map(ask, local)) for target in targets]

    async def aclose(self) -> None:
        if self._engine:
            await self._engine.aclose()
        await self.transport.aclose()

    def _builtin(self) -> Engine:
        self._engine = self._engine or Engine(self.library)
        return self._engine

    def _endpoint(self, profile: Profile) -> Endpoint:
        """A local server has one dialect in all its protocols. Others' are for their own protocol."""
        kinds = (p for p in self.profiles.catalogue if p.name == profile.kind)
        dialect = next((p.dialect for p in kinds if p.local or p.protocol == profile.protocol), {})
        return Endpoint(profile.base_url, profile.protocol, dialect, profile.extra)

    def _listed(self, target: Target) -> Model:
        profile = self.profiles.of(target)
        return fit(self._endpoint(profile), profile.overrule(self.lists.model(profile, target.model)))

    def _find(self, name: str) -> Target:
        """A provider, with no model yet. Of several addresses, the one that was used last."""
        name, profiles = name.strip().casefold(), self.profiles
        listed = {provider.name: provider for provider in profiles.catalogue}
        used = [profiles.at(t.base_url, t.protocol) for t in reversed(profiles.recent) if t.base_url]
        own = {BUILTIN: Target(BUILTIN, "", "")} | {p.name: p.target("") for p in (*used, *profiles.saved)}
        found = own.get(name) or next(
            (p.target("") for p in profiles.saved if p.title.casefold() == name), None
        )
        if name in listed and (self.environment.moves(name) or not found):
            return profiles.at(self.environment.address_of(listed[name]), listed[name].protocol).target("")
        if not found:
            raise UserError(
                tr("There is no provider “{}”. There are: {}.").format(name, ", ".join(own | listed))
            )
        return found
