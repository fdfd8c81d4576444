"""The page that lists the user's providers, to add, test, edit and remove them."""

from functools import partial

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.chat.profile import Profile
from chatdesk.model import UserError
from chatdesk.ui.loop import Tasks
from chatdesk.ui.setup.provider import ProviderCard
from chatdesk.ui.widgets.card import Card
from chatdesk.ui.widgets.controls import Button, Tone, line_up
from chatdesk.ui.widgets.dialogs import confirm
from chatdesk.ui.widgets.listing import Line, Listing
from chatdesk.ui.words import tr

_ROWS = 7


class ProvidersPage(QWidget):
    def __init__(self, directory: Directory, tasks: Tasks, changed: SignalInstance) -> None:
        """`changed` tells of any change to the providers."""
        super().__init__()
        self._directory = directory
        self._shown: list[tuple[Profile, Line]] | None = None
        self.overview = Card(tr("Providers"), tasks)
        self.editor = ProviderCard(directory, tasks, with_model=False)
        self.listing = Listing[Profile](tr("Providers"), _ROWS)
        self.add = Button(tr("Add…"), tone=Tone.ACCENT)
        self.edit, self.test, self.remove = (
            Button(text, tone=Tone.OUTLINED) for text in (tr("Edit…"), tr("Test"), tr("Remove…"))
        )
        buttons = line_up(QHBoxLayout(), self.add, self.edit, self.test, None, self.remove, gap=8)
        line_up(self.overview.body, self.listing, buttons, gap=8)
        line_up(QVBoxLayout(self), self.overview, self.editor, None)
        self.add.clicked.connect(lambda: self._open(None))
        for signal in (self.edit.clicked, self.listing.activated):
            signal.connect(lambda: self._open(self.listing.chosen()[0]))
        self.test.clicked.connect(lambda: self.overview.run(self._test(self.listing.chosen()[0])))
        self.remove.clicked.connect(lambda: self._confirm(self.listing.chosen()[0]))
        self.listing.selectionModel().selectionChanged.connect(self._enable)
        self.editor.back.clicked.connect(self._close)
        self.editor.saved.connect(self._close)
        self.editor.saved.connect(self.listing.select)
        changed.connect(self._list)
        self.editor.hide()
        self._list()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.editor.isVisible():
            self._close()
        else:
            super().keyPressEvent(event)

    def _list(self) -> None:
        rows = [(p, Line(p.title, self._about(p))) for p in self._directory.profiles.all()]
        if rows != self._shown:
            self._shown, chosen = rows, [profile.name for profile in self.listing.chosen()]
            self.listing.fill(rows)
            for profile in (profile for profile, _ in rows if profile.name in chosen):
                self.listing.select(profile)
            self.overview.say("" if rows else tr("Add a provider, or any server with a compatible address."))
            self._enable()

    def _about(self, profile: Profile) -> str:
        variable = self._directory.environment.source_for(profile.base_url)
        if self._directory.credentials.masked(profile).key:
            key = tr("Key in the keyring") if profile.in_keyring else tr("Key kept until you quit")
        else:
            key = tr("Key from {}").format(variable) if variable else tr("No saved key")
        return f"{profile.base_url}  ·  {key}"

    def _enable(self) -> None:
        for button in (self.edit, self.test, self.remove):
            button.setEnabled(bool(self.listing.chosen()))

    def _open(self, profile: Profile | None) -> None:
        self.overview.cancel()
        self.overview.say("")
        if profile:
            self.editor.edit(profile)
        else:
            self.editor.add()
        self.editor.show()
        self.editor.fields.kind.setFocus()
        self.overview.hide()

    def _close(self) -> None:
        self.editor.cancel()
        self.overview.show()
        (self.listing if self.listing.lines else self.add).setFocus()
        self.editor.hide()

    async def _test(self, profile: Profile) -> None:
        self.overview.say(tr("Connecting…"))
        await self._directory.refresh(profile)
        count = len(self._directory.lists.titles(profile))
        self.overview.say(tr("Connected to {}. Models listed: {}.").format(profile.title, count))

    def _confirm(self, profile: Profile) -> None:
        text = tr("Its key and headers are deleted from the system keyring. Your chats stay.")
        title, work = tr("Remove {}?").format(profile.title), partial(self._remove, profile)
        confirm(self, title, text, tr("Remove"), lambda: self.overview.run(work()))

    async def _remove(self, profile: Profile) -> None:
        if not await self._directory.credentials.remove(profile):
            problem = tr("The system keyring did not delete the entry “{}”. Delete it there.")
            raise UserError(problem.format(profile.entry))
        if variable := self._directory.environment.source_for(profile.base_url):
            self.overview.say(tr("{} is offered for as long as {} is set.").format(profile.title, variable))
