"""Tests and saves a provider, on the first page and in the settings."""

from collections.abc import Awaitable
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from chatdesk import system
from chatdesk.chat.directory import Directory
from chatdesk.chat.profile import Profile, Secrets
from chatdesk.model import UserError
from chatdesk.ui.loop import Tasks
from chatdesk.ui.settings.provider_fields import ProviderFields
from chatdesk.ui.widgets.card import Card
from chatdesk.ui.widgets.controls import Button, Tone
from chatdesk.ui.widgets.forms import choice
from chatdesk.ui.words import tr, tr_entry


class ProviderCard(Card):
    saved = Signal(object)  # a Profile

    def __init__(self, directory: Directory, tasks: Tasks, *, with_model: bool) -> None:
        super().__init__(tr("A provider, or any compatible address"), tasks)
        self._directory, self._with_model = directory, with_model
        self._old: Profile | None = None
        self.model = choice(tr("Model"), editable=True)
        self.test = Button(tr("Test connection"), tone=Tone.OUTLINED)
        self.use = Button(tr("Use") if with_model else tr("Save"), tone=Tone.ACCENT)
        self.back = Button(tr("Cancel"), tone=Tone.OUTLINED)
        further: dict[str, QWidget] = {tr("Model"): self.model} if with_model else {}
        buttons = [self.test, self.use] if with_model else [self.test, self.use, self.back]
        self.fields = ProviderFields(directory, further, buttons)
        self.body.addWidget(self.fields)
        if typed := self.model.lineEdit():
            typed.setPlaceholderText(tr("Test to list them, or type an id"))
            typed.returnPressed.connect(self.use.click)
        self.fields.kind.activated.connect(self._start_over)
        self.fields.key.returnPressed.connect(self.test.click)
        self.test.clicked.connect(lambda: self.run(self._test()))
        self.use.clicked.connect(lambda: self.run(self._save()))
        self.add()

    def add(self) -> None:
        self._old = None
        self.fields.kind.setCurrentIndex(0)
        self._start_over()

    def edit(self, profile: Profile, model: str = "") -> None:
        self._old = profile
        self._fill(profile, self._directory.credentials.masked(profile))
        self.model.addItems(list(self._directory.lists.titles(profile)))
        self.model.setEditText(model)

    def _start_over(self) -> None:
        """A key that was typed for one provider must not reach the next."""
        profiles, kind = self._directory.profiles, self.fields.kind.currentData()
        if self._with_model:
            self._old = next((profile for profile in profiles.saved if profile.name == kind), None)
            if self._old:
                return self.edit(self._old)
        blank = Profile("", "", "")
        listed = (
            Profile("", tr_entry(p.title), p.addresses[0], p.protocol, kind)
            for p in profiles.catalogue
            if p.name == kind
        )
        return self._fill(next(listed, blank), Secrets())

    def _fill(self, profile: Profile, masked: Secrets) -> None:
        self.cancel()
        self.say("")
        self.model.clear()
        self.fields.fill(profile, masked)

    async def _read(self) -> tuple[Profile, Secrets]:
        draft, typed = self.fields.read()
        if old := self._old:  # it may have been changed on another page
            self._old = next((p for p in self._directory.profiles.all() if p.serves(old.target(""))), None)
        self.say(tr("Waiting for the system keyring…"))
        return draft, await self._directory.credentials.unmask(typed, draft, self._old)

    async def _test(self) -> None:
        draft, secrets = await self._read()
        self.say(tr("Connecting…"))
        models = [model.id for model in await self._directory.fetch_models(draft, secrets)]
        if (kind := self.fields.kind.findData(await self._directory.recognise(draft, secrets))) >= 0:
            self.fields.kind.setCurrentIndex(kind)
        typed = self.model.currentText()
        self.model.clear()
        self.model.addItems(models)
        self.model.setEditText(typed or (models[0] if len(models) == 1 else ""))
        self.say(tr("Connected. Models listed: {}.").format(len(models)))

    async def _save(self) -> None:
        draft, secrets = await self._read()
        model = self.model.currentText().strip()
        if self._with_model and not model:
            raise UserError(tr("Choose a model from the list, or type its id."))
        self.say(tr("Saving…"))
        profile, is_kept = await self._directory.credentials.save(draft, secrets, self._old)
        self._tasks.start(_warn_unless(is_kept, self._advice(profile)))
        self._tasks.start(_refresh(self._directory, profile))
        self.edit(profile, model)
        self.saved.emit(profile)
        if self._with_model:
            self.chosen.emit(profile.target(model))

    def _advice(self, profile: Profile) -> str:
        if variable := self._directory.environment.variable_for(profile.base_url):
            return tr("To keep it, set the environment variable {}.").format(variable)
        protocol = "" if profile.protocol == "openai" else f" --protocol {profile.protocol}"
        command = f"{system.command()} --base-url {profile.base_url}{protocol}"
        return tr("To keep it, set CHATDESK_API_KEY and start with: {}").format(command)


async def _warn_unless(is_kept: Awaitable[bool], advice: str) -> None:
    if not await is_kept:
        raise UserError(tr("No system keyring took the key, so it lasts until you quit. {}").format(advice))


async def _refresh(directory: Directory, profile: Profile) -> None:
    with suppress(UserError):  # some have no list, and the picker asks again
        await directory.refresh(profile)
