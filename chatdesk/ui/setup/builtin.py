"""Downloads a built-in model, or takes one that is on disk."""

import asyncio
import os
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QProgressBar, QVBoxLayout

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.providers.builtin.models import Offer, check_path, engine_available, offers
from chatdesk.providers.catalogue import BUILTIN
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.card import Card
from chatdesk.ui.widgets.controls import Button, Tone, label, line_up
from chatdesk.ui.widgets.dialogs import ask_path
from chatdesk.ui.words import size_text, tr, tr_entry

_STEPS = 1000


class BuiltinCard(Card):
    def __init__(self, directory: Directory, tasks: Tasks) -> None:
        super().__init__(tr("The built-in model: no key, and nothing leaves this computer"), tasks)
        self._library, self._proxy = directory.library, directory.proxy
        self._downloading: Offer | None = None
        self._paused: set[Offer] = set()
        self.buttons: dict[Offer, Button] = {}
        if not engine_available():
            self.say(tr("The built-in model does not run on this kind of computer."))
            return
        for offer in offers():
            button = self.buttons[offer] = Button(tone=Tone.OUTLINED if self.buttons else Tone.ACCENT)
            button.clicked.connect(lambda _=False, offer=offer: self._press(offer))
            about = line_up(QVBoxLayout(), label(offer.title), label(tr_entry(offer.note), "dim"))
            row = line_up(QHBoxLayout(), about, button, gap=12)
            row.setStretchFactor(about, 1)
            self.body.addLayout(row)
        self.progress = QProgressBar(maximum=_STEPS, textVisible=False)
        self.progress.setAccessibleName(tr("Download"))
        self.mirror = QLineEdit(os.environ.get("HF_ENDPOINT", ""))
        self.mirror.setPlaceholderText(tr("Download mirror"))
        self.mirror.setAccessibleName(self.mirror.placeholderText())
        self.mirror.setToolTip(tr("A mirror's address, if Hugging Face is blocked"))
        folder, file = (Button(text, tone=Tone.OUTLINED) for text in (tr("My folder…"), tr("My GGUF file…")))
        folder.clicked.connect(lambda: self._browse(folder=True))
        file.clicked.connect(lambda: self._browse(folder=False))
        self.body.addLayout(line_up(QHBoxLayout(), self.mirror, folder, file, margins=(0, 4, 0, 0), gap=8))
        self.body.addWidget(self.progress)
        self._show_state()

    def _press(self, offer: Offer) -> None:
        if offer == self._downloading:
            self.cancel()
            self.say(tr("Paused. What has arrived is kept."))
        else:
            self.run(self._get(offer))

    async def _get(self, offer: Offer) -> None:
        self._downloading = offer
        self.progress.setValue(0)
        self.say(tr("Connecting…"))
        self._show_state()
        try:
            mirror = self.mirror.text().strip()
            await self._library.download(offer.id, self._show_progress, mirror, await self._proxy())
        finally:
            if self._downloading == offer:
                self._downloading = None
            self._show_state()
        self.say("")
        self.chosen.emit(Target(BUILTIN, "", offer.id))

    def _show_progress(self, done: int, total: int) -> None:
        if self._downloading:
            self._paused.add(self._downloading)
        self.progress.setValue(_STEPS * done // max(total, 1))
        self.say(tr("{} of {}").format(size_text(done), size_text(total)))

    def _show_state(self) -> None:
        self.progress.setVisible(self._downloading is not None)
        for offer, button in self.buttons.items():
            if offer == self._downloading:
                button.set_caption(tr("Cancel"))
            elif self._library.locate(offer.id):
                button.set_caption(tr("Use"))
            else:
                resume = offer in self._paused
                button.set_caption(
                    tr("Resume") if resume else tr("Download {}").format(size_text(offer.size))
                )

    def _browse(self, *, folder: bool) -> None:
        kinds = [] if folder else [tr("GGUF models (*.gguf)")]
        ask_path(
            self, tr("Choose a model"), lambda path: self.run(self._take(path)), folder=folder, kinds=kinds
        )

    async def _take(self, path: Path) -> None:
        await asyncio.to_thread(check_path, path)
        self.say("")
        self.chosen.emit(Target(BUILTIN, "", str(path)))
