"""Sets up a provider, or any compatible address, with its key."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit

from chatdesk import system
from chatdesk.chat.directory import Directory
from chatdesk.model import Target, UserError
from chatdesk.providers.addresses import clean_address, clean_key
from chatdesk.providers.server import Server
from chatdesk.ui.controls import Button, Tone, label, line_up
from chatdesk.ui.forms import choice
from chatdesk.ui.loop import Tasks
from chatdesk.ui.setup.card import Card
from chatdesk.ui.words import tr


class ProviderCard(Card):
    warned = Signal(str)

    def __init__(self, directory: Directory, tasks: Tasks) -> None:
        super().__init__(tr("A provider, or any compatible address"), tasks)
        self._directory = directory
        self.provider, self.model = choice(tr("Provider")), choice(tr("Model"), editable=True)
        self.address = QLineEdit(placeholderText="https://example.com/v1")
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.test = Button(tr("Test connection"), tone=Tone.OUTLINED)
        self.use = Button(tr("Use"), tone=Tone.ACCENT)
        for provider in directory.catalogue:
            self.provider.addItem(provider.title, provider.addresses[0])
        self.provider.addItem(tr("Another address"), "")
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(8)
        fields = {
            tr("Provider"): self.provider,
            tr("Address"): self.address,
            tr("Key"): self.key,
            tr("Model"): self.model,
        }
        for row, (name, field) in enumerate(fields.items()):
            field.setAccessibleName(name)
            grid.addWidget(label(name, "dim", wrap=False), row, 0)
            grid.addWidget(field, row, 1)
        grid.addLayout(line_up(QHBoxLayout(), self.test, self.use, None, gap=8), len(fields), 1)
        grid.setColumnStretch(1, 1)
        self.body.addLayout(grid)
        self.key.setPlaceholderText(tr("Kept in the system keyring"))
        if typed := self.model.lineEdit():
            typed.setPlaceholderText(tr("Test the connection to list them, or type an id"))
            typed.returnPressed.connect(self.use.click)
        self.provider.currentIndexChanged.connect(self._start_over)
        self.key.returnPressed.connect(self.test.click)
        self.test.clicked.connect(lambda: self.run(self._test()))
        self.use.clicked.connect(lambda: self.run(self._use()))
        self._start_over()

    def fill(self, target: Target) -> None:
        known = self.provider.findData(target.base_url)
        self.provider.setCurrentIndex(known if known >= 0 else self.provider.count() - 1)
        self.address.setText(target.base_url)
        self.model.setEditText(target.model)

    def _start_over(self) -> None:
        """A key that was typed for one provider must not reach the next."""
        self.cancel()
        self.say("")
        self.address.setText(self.provider.currentData())
        self.key.clear()
        self.model.clear()

    async def _test(self) -> None:
        base_url, key = clean_address(self.address.text()), clean_key(self.key.text())
        self.say(tr("Connecting…"))
        server = (
            Server(self._directory.transport, base_url, key)
            if key
            else await self._directory.server(base_url)
        )
        models, typed = await server.models(), self.model.currentText()
        self.model.clear()
        self.model.addItems(models)
        self.model.setEditText(typed or (models[0] if len(models) == 1 else ""))
        self.say(tr("Connected. Models listed: {}.").format(len(models)))

    async def _use(self) -> None:
        base_url, key = clean_address(self.address.text()), clean_key(self.key.text())
        if not (model := self.model.currentText().strip()):
            raise UserError(tr("Choose a model from the list, or type its id."))
        if key:
            self.say(tr("Saving the key…"))
            if not await self._directory.save_key(base_url, key):
                self.warned.emit(self._without_keyring(base_url))
        self.say("")
        self.key.clear()
        self.chosen.emit(Target(self._directory.name_of(base_url), base_url, model))

    def _without_keyring(self, base_url: str) -> str:
        if variable := self._directory.variable_for(base_url):
            advice = tr("To keep it, set the environment variable {}.").format(variable)
        else:
            advice = tr("To keep it, set CHATDESK_API_KEY and start with: {}").format(
                f"{system.command()} --base-url {base_url}"
            )
        return tr("No system keyring took the key, so it lasts until you quit. {}").format(advice)
