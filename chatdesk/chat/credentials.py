"""Finds the key, headers and proxy of a request, and lets no secret leave the origin that it is for."""

import asyncio
import json
from collections.abc import Awaitable
from dataclasses import replace
from secrets import token_hex

from chatdesk.chat.environment import Environment
from chatdesk.chat.profile import MASK, Profile, Secrets
from chatdesk.chat.profiles import Profiles
from chatdesk.model import Target, UserError
from chatdesk.phrases import tr
from chatdesk.providers.addresses import host, is_loopback, origin
from chatdesk.providers.proxies import with_password
from chatdesk.store import settings
from chatdesk.store.database import Database
from chatdesk.store.keys import Keys
lazy from chatdesk.providers.server import Access


class Credentials:
    def __init__(self, db: Database, keys: Keys, profiles: Profiles, environment: Environment) -> None:
        self._db, self._keys, self._profiles, self._environment = db, keys, profiles, environment
        self._lent: dict[Target, str] = {}

    def lend(self, target: Target, key: str) -> None:
        """Use a launch's key for this model's provider, until exit."""
        self._lent[replace(target, model="")] = key

    def of_launch(self, target: Target) -> str:
        """The key for this model that only this launch has."""
        if not target.base_url:
            return ""
        profile = self._profiles.of(target)
        is_saved = profile.in_keyring and profile.masked.key
        return self._lent.get(profile.target("")) or (
            "" if is_saved else self._environment.key_for(profile.base_url)
        )

    async def access(self, profile: Profile, secrets: Secrets | None = None) -> Access:
        """With its own secrets, unless others are to be tried."""
        if secrets is None:
            lent = self._lent.get(profile.target(""), "")
            needs_keyring = not lent or profile.masked._replace(key="") != Secrets()
            secrets = await self._load(profile) if needs_keyring else Secrets()
            secrets = secrets._replace(key=lent or secrets.key)
        proxy = "" if is_loopback(profile.base_url) else secrets.proxy or await self.proxy()
        key = secrets.key or self._environment.key_for(profile.base_url)
        return Access(key, secrets.headers, proxy, self._environment.variable_for(profile.base_url))

    async def unmask(self, typed: Secrets, draft: Profile, old: Profile | None) -> Secrets:
        """What was typed, with the saved secret in the place of each mask that was left standing."""
        is_kept = MASK in (typed.key, *typed.headers.values())
        if not (is_kept or MASK in typed.proxy):
            return typed
        if not old:
            raise UserError(tr("The saved secrets are no longer there. Type them again, or clear them."))
        if is_kept and origin(draft.base_url) != origin(old.base_url):
            raise UserError(
                tr(
                    "The saved key and headers are for {}, and go to no other address. Type them again, "
                    "or clear them."
                ).format(host(old.base_url))
            )
        saved = await self._load(old)
        whole = Secrets(
            saved.key if typed.key == MASK else typed.key,
            {name: saved.headers.get(name, MASK) if v == MASK else v for name, v in typed.headers.items()},
            saved.proxy if typed.proxy == saved.masked().proxy else typed.proxy,
        )
        if MASK in whole.headers.values() or MASK in whole.proxy:
            raise UserError(tr("A header or the proxy has changed, so its secret must be typed again."))
        return whole

    def masked(self, profile: Profile) -> Secrets:
        """Without a key that was lost at the last exit."""
        is_there = profile.in_keyring or self._keys.held(profile.entry)
        return profile.masked if is_there else profile.masked._replace(key="")

    async def save(
        self, draft: Profile, secrets: Secrets, old: Profile | None
    ) -> tuple[Profile, Awaitable[bool]]:
        """It works as soon as its record is written. Whether the keyring took its secrets is told later."""
        has_any = secrets != secrets.masked()
        entry = (old and old.entry) or f"{host(draft.base_url)} {token_hex(4)}"
        new = replace(draft, masked=secrets.masked(), entry=entry * has_any, in_keyring=has_any)
        new = self._profiles.named(new, old)

        async def keep(text: str) -> bool:
            if not has_any:
                await self._forget(old)
            elif not await self._keys.save(entry, text):
                if new in self._profiles.saved:
                    await self._profiles.exchange(new, replace(new, in_keyring=False))
                return False
            return True

        async def write() -> Awaitable[bool]:
            await self._profiles.exchange(old, new)
            if secrets.key:
                self._lent.pop(new.target(""), None)
            self._keys.hold(entry, text := json.dumps([new.base_url, *secrets]))
            return asyncio.ensure_future(keep(text))

        return new, await asyncio.shield(write())  # a record is never left without its secrets

    async def remove(self, profile: Profile) -> bool:
        """Whether its secrets are gone too."""
        await self._profiles.exchange(profile, None)
        self._lent.pop(profile.target(""), None)
        return await self._forget(profile)

    def masked_proxy(self) -> str:
        return str(self._db.read(settings.get, "proxy") or "")

    async def proxy(self) -> str:
        masked = self.masked_proxy()
        whole = await self._keys.load(f"proxy {masked}") if MASK in masked else ""
        return whole or with_password(masked, "")

    async def set_proxy(self, proxy: str) -> bool:
        """Whether its password, if it has one, will still be there after exit."""
        old, masked = self.masked_proxy(), with_password(proxy, MASK)
        if MASK in proxy:
            if proxy == old:
                return True
            raise UserError(tr("The proxy has changed, so its password must be typed again."))
        await self._db.write(settings.put, "proxy", masked)
        is_kept = masked == proxy or await self._keys.save(f"proxy {masked}", proxy)
        if MASK in old and old != masked:
            await self._keys.forget(f"proxy {old}")
        return is_kept

    async def _load(self, profile: Profile) -> Secrets:
        text = await self._keys.load(profile.entry) if profile.in_keyring else self._keys.held(profile.entry)
        if text and not text.startswith("["):  # as keys were first filed: alone, under their address
            text = json.dumps([profile.entry, text])
        given_for, *fields = json.loads(text or '[""]')
        if given_for and origin(given_for) == origin(profile.base_url):
            return Secrets(*fields)
        if profile.in_keyring and (profile.masked.headers or not self._environment.key_for(profile.base_url)):
            raise UserError(
                tr(
                    "The system keyring did not give the secrets of {}. Unlock it and retry, or type them"
                    " again in the settings."
                ).format(profile.title)
            )
        return Secrets(proxy=with_password(profile.masked.proxy, ""))

    async def _forget(self, profile: Profile | None) -> bool:
        return (
            not (profile and profile.entry)
            or await self._keys.forget(profile.entry)
            or not profile.in_keyring
        )
