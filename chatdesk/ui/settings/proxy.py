"""The choice of a proxy, for the whole app or for one provider."""

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from chatdesk.chat.credentials import Credentials
from chatdesk.model import UserError
from chatdesk.providers.proxies import DIRECT, SYSTEM, clean_proxy
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.card import Card
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.widgets.forms import choice
from chatdesk.ui.words import tr


class ProxyField(QWidget):
    def __init__(self, usual: str) -> None:
        """`usual` names what applies if nothing is chosen."""
        super().__init__()
        self.way = choice(tr("Proxy"))
        for title, setting in ((usual, SYSTEM), (tr("No proxy"), DIRECT), (tr("This proxy"), None)):
            self.way.addItem(title, setting)
        self.address = QLineEdit(placeholderText="http://host:8080, socks5://host:1080")
        self.address.setAccessibleName(tr("Address of the proxy"))
        line_up(QVBoxLayout(self), self.way, self.address, gap=8)
        self.way.currentIndexChanged.connect(lambda: self.address.setVisible(self.way.currentData() is None))
        self.address.hide()

    def fill(self, setting: str) -> None:
        is_own = setting not in (SYSTEM, DIRECT)
        self.way.setCurrentIndex(self.way.count() - 1 if is_own else self.way.findData(setting))
        self.address.setText(setting if is_own else "")

    def read(self) -> str:
        setting: str | None = self.way.currentData()
        return clean_proxy(self.address.text()) if setting is None else setting


class ProxyPage(QWidget):
    def __init__(self, credentials: Credentials, tasks: Tasks) -> None:
        super().__init__()
        self._credentials = credentials
        self.card = Card(tr("Proxy"), tasks)
        self.field = ProxyField(tr("The system's proxy"))
        self.save = Button(tr("Save"), tone=Tone.ACCENT)
        about = tr(
            "For all providers that have no proxy of their own, for tool servers and for downloads."
            " This computer is always reached directly. A password is kept in the system keyring."
        )
        line_up(
            self.card.body, label(about, "dim"), self.field, line_up(QHBoxLayout(), self.save, None), gap=8
        )
        line_up(QVBoxLayout(self), self.card, None)
        self.field.fill(credentials.masked_proxy())
        self.save.setHidden(self.field.address.isHidden())
        self.field.way.activated.connect(self._switch)
        self.field.address.returnPressed.connect(self.save.click)
        self.save.clicked.connect(lambda: self.card.run(self._save()))

    def _switch(self) -> None:
        """A choice that needs no address is saved at once."""
        self.card.say("")
        self.save.setHidden(self.field.address.isHidden())
        if self.save.isHidden():
            self.save.click()

    async def _save(self) -> None:
        proxy = self.field.read()
        self.card.say(tr("Saving…"))
        is_kept = await self._credentials.set_proxy(proxy)
        self.field.fill(self._credentials.masked_proxy())
        if not is_kept:
            raise UserError(tr("No system keyring took the password, so it lasts until you quit."))
        self.card.say(tr("Saved."))
