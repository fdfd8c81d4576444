"""The form for how a model is asked: in one chat, and by default."""

import unicodedata
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from chatdesk.model import EFFORTS, HOTTEST, LONGEST_REPLY, Settings, UserError
from chatdesk.providers.output import mend_surrogates
from chatdesk.ui.widgets.controls import Tone, label, line_up
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.forms import Fields, choice, form, text_area
from chatdesk.ui.words import tr


class AskingForm(QWidget):
    edited = Signal(object)  # the Settings, or None while a field is not valid

    def __init__(self, settings: Settings, above: Fields | None = None, below: Fields | None = None) -> None:
        """`above` and `below` are further fields, which the caller reads."""
        super().__init__()
        unset = tr("Left to the model")
        self.system = text_area(6, tr("Instructions that come before every message"))
        self.temperature = QLineEdit(placeholderText=unset, maxLength=20)
        self.reply_limit = QLineEdit(placeholderText=unset, maxLength=20)
        self.effort = choice(tr("Reasoning effort"))
        names = (
            tr("None"),
            tr("Minimal"),
            tr("Low"),
            tr("Medium"),
            tr("High"),
            tr("Extra high"),
            tr("Maximum"),
        )
        for name, effort in zip((unset, *names), ("", *EFFORTS), strict=True):
            self.effort.addItem(name, effort)
        self.problem = label(style="problem")
        fields = {
            tr("System prompt"): self.system,
            tr("Temperature"): self.temperature,
            tr("Reply limit, in tokens"): self.reply_limit,
            tr("Reasoning effort"): self.effort,
        }
        line_up(QVBoxLayout(self), form({**(above or {}), **fields, **(below or {})}), self.problem, gap=8)
        self.setFocusProxy(self.system)
        self.fill(settings)
        for signal in (
            self.system.textChanged,
            self.temperature.textChanged,
            self.reply_limit.textChanged,
            self.effort.currentIndexChanged,
        ):
            signal.connect(lambda *_: self.edited.emit(self.settings()))

    def fill(self, settings: Settings) -> None:
        with QSignalBlocker(self):
            self.system.setPlainText(settings.system)
            self.temperature.setText("" if settings.temperature is None else f"{settings.temperature:g}")
            self.reply_limit.setText(str(settings.reply_limit or ""))
            self.effort.setCurrentIndex(max(0, self.effort.findData(settings.effort)))

    def settings(self) -> Settings | None:
        """If a field is not valid, the form says so."""
        try:
            numbers = _temperature(self.temperature.text()), _reply_limit(self.reply_limit.text())
        except UserError as error:
            self.problem.setText(str(error))
            return None
        self.problem.clear()
        return Settings(
            mend_surrogates(self.system.toPlainText()).strip(), *numbers, self.effort.currentData()
        )


def defaults_page(defaults: Settings, take: Callable[[Settings], object]) -> QWidget:
    page, asking = QWidget(), AskingForm(defaults)
    asking.edited.connect(lambda settings: settings and take(settings))
    about = label(
        tr("For every chat that has no settings of its own. What is left empty is not sent."), "dim"
    )
    line_up(QVBoxLayout(page), about, asking, None, gap=12)
    return page


def edit_for_chat(
    parent: QWidget, own: Settings | None, defaults: Settings, take: Callable[[Settings | None], object]
) -> None:
    def save() -> None:
        if settings := asking.settings():
            take(None if settings == defaults else settings)
            dialog.accept()

    asking = AskingForm(own or defaults)
    dialog = Dialog(parent, tr("Chat settings"), "", asking)
    dialog.offer(tr("Use the defaults"), lambda: asking.fill(defaults), closes=False)
    dialog.offer(tr("Save"), save, Tone.ACCENT, closes=False)
    dialog.best_width = 640
    dialog.open()


def _temperature(text: str) -> float | None:
    if not (text := unicodedata.normalize("NFKC", text).strip().replace(",", ".").replace("。", ".")):
        return None
    if not (text.replace(".", "", 1).isdecimal() and float(text) <= HOTTEST):
        raise UserError(tr("The temperature is a number from 0 to 2."))
    return float(text)


def _reply_limit(text: str) -> int | None:
    if not (text := "".join(unicodedata.normalize("NFKC", text).replace(",", "").split())):
        return None
    if not (text.isdecimal() and 0 < int(text) <= LONGEST_REPLY):
        raise UserError(tr("The reply limit is a whole number of tokens, such as 4000."))
    return int(text)
