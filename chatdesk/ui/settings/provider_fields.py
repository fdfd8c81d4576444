"""The fields that describe a provider."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.chat.profile import MASK, Profile, Secrets
from chatdesk.model import UserError
from chatdesk.providers import PROTOCOLS
from chatdesk.providers.addresses import clean_address, clean_headers, clean_key, host, protocol_of
from chatdesk.ui.settings.proxy import ProxyField
from chatdesk.ui.widgets.controls import Button, line_up
from chatdesk.ui.widgets.forms import choice, form, text_area
from chatdesk.ui.words import tr, tr_entry


class ProviderFields(QWidget):
    def __init__(self, directory: Directory, further: dict[str, QWidget], buttons: Sequence[QWidget]) -> None:
        """`further` fields go after the usual ones, and `buttons` at the end."""
        super().__init__()
        self._profiles, self._environment = directory.profiles, directory.environment
        self.kind, self.protocol = choice(tr("Provider")), choice(tr("Protocol"))
        self.address, self.sees = choice(tr("Address"), editable=True), choice(tr("Images"))
        self.title = QLineEdit(placeholderText=tr("Optional"), maxLength=60)
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.headers = text_area(2, tr("X-Team: blue\nA line for each. Kept in the keyring."), mono=True)
        self.extra = text_area(2, '{"top_p": 0.9}', mono=True)
        self.proxy = ProxyField(tr("As in the app's settings"))
        self.context = QLineEdit(placeholderText=tr("As the provider says, or tokens: 32000"), maxLength=20)
        self.more = Button()
        self._list_choices()
        usual = {
            tr("Provider"): self.kind,
            tr("Name"): self.title,
            tr("Address"): self.address,
            tr("Protocol"): self.protocol,
            tr("Key"): self.key,
        }
        rare: dict[str, QWidget] = {
            tr("Headers"): self.headers,
            tr("Body fields"): self.extra,
            tr("Proxy"): self.proxy,
            tr("Context"): self.context,
            tr("Images"): self.sees,
        }
        grid = form(usual | further | rare)
        grid.addLayout(line_up(QHBoxLayout(), *buttons, None, self.more, gap=8), grid.rowCount(), 0, 1, 2)
        grid.setContentsMargins(0, 0, 0, 0)
        self.setLayout(grid)
        rows = range(len(usual | further), len(usual | further | rare))
        self._rare = [grid.itemAtPosition(row, column) for row in rows for column in (0, 1)]
        for area in (self.headers, self.extra):
            area.setMaximumHeight(area.minimumHeight() + 18)
        self.more.clicked.connect(lambda: self._show_rare(self.headers.isHidden()))
        self.address.editTextChanged.connect(self._follow_address)

    def fill(self, profile: Profile, masked: Secrets) -> None:
        self.kind.setCurrentIndex(self.kind.findData(profile.kind))
        self.title.setText(profile.title)
        self.address.clear()
        self.address.addItems(
            [a for p in self._profiles.catalogue if p.name == profile.kind for a in p.addresses]
        )
        self.address.setEditText(profile.base_url)
        self.protocol.setCurrentIndex(self.protocol.findData(profile.protocol))
        self.key.setText(masked.key)
        self.headers.setPlainText("\n".join(f"{name}: {value}" for name, value in masked.headers.items()))
        self.extra.setPlainText(json.dumps(profile.extra, ensure_ascii=False) if profile.extra else "")
        self.proxy.fill(masked.proxy)
        self.context.setText(str(profile.context or ""))
        self.sees.setCurrentIndex((None, True, False).index(profile.sees))
        self._show_rare(
            bool(masked.headers or masked.proxy or profile.extra or profile.context)
            or profile.sees is not None
        )

    def read(self) -> tuple[Profile, Secrets]:
        """It has no name yet, and its secrets may be masks. Raises `UserError`."""
        protocol = self.protocol.currentData()
        base_url = clean_address(self.address.currentText(), protocol)
        profile = Profile(
            name="",
            title=" ".join(self.title.text().split()) or host(base_url),
            base_url=base_url,
            protocol=protocol,
            kind=self.kind.currentData() or self._profiles.kind_at(base_url, protocol),
            extra=_json_object(self.extra.toPlainText()),
            context=_tokens(self.context.text()),
            sees=(None, True, False)[self.sees.currentIndex()],
        )
        headers = {name: _after_mask(v) for name, v in clean_headers(self.headers.toPlainText()).items()}
        return profile, Secrets(clean_key(_after_mask(self.key.text())), headers, self.proxy.read())

    def _list_choices(self) -> None:
        for provider in self._profiles.catalogue:
            self.kind.addItem(tr_entry(provider.title), provider.name)
        self.kind.addItem(tr("Another address"), "")
        for protocol, title in PROTOCOLS.items():
            self.protocol.addItem(title, protocol)
        self.sees.addItems([tr("As the provider says"), tr("Its models see images"), tr("Its models do not")])
        if typed := self.address.lineEdit():
            typed.setPlaceholderText("https://example.com/v1")

    def _follow_address(self, text: str) -> None:
        if protocol := protocol_of(text):
            self.protocol.setCurrentIndex(self.protocol.findData(protocol))
        variable = self._environment.source_for(text)
        hint = tr("Taken from {}").format(variable) if variable else tr("Kept in the system keyring")
        self.key.setPlaceholderText(hint)

    def _show_rare(self, shown: bool) -> None:
        self.more.set_caption(tr("Fewer options") if shown else tr("More options"))
        for item in self._rare:
            if item and (widget := item.widget()):
                widget.setVisible(shown)


def _after_mask(text: str) -> str:
    """What is pasted behind a mask takes its place, and part of a mask is still one."""
    return MASK if text and text in MASK else text.removeprefix(MASK).strip()


def _json_object(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text.strip().lstrip("\ufeff") or "{}")
        json.dumps(fields, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise UserError(tr("The body fields are not valid JSON: {}").format(error)) from error
    if not isinstance(fields, dict):
        raise UserError(tr('The body fields must be a JSON object, such as {"top_p": 0.9}.'))
    return fields


def _tokens(text: str) -> int | None:
    text = re.sub(r"[\s,_]", "", unicodedata.normalize("NFKC", text).lower())
    number = re.fullmatch(r"(?:([1-9]\d*)([km]?))?", text)
    if not number:
        raise UserError(tr("The context is a number of tokens, such as 32000 or 128k."))
    return int(number[1]) * {"": 1, "k": 1000, "m": 10**6}[number[2]] if number[1] else None
