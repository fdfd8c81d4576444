"""Shows a reply's requests as they were sent."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from chatdesk.chat.inspection import Inspection, inspect
from chatdesk.model import Message, UserError
from chatdesk.store import requests
from chatdesk.store.database import Database
from chatdesk.ui.loop import Latest, Tasks
from chatdesk.ui.transcript import clipboard
from chatdesk.ui.widgets.controls import Note, Tone, label
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.forms import choice, text_area
from chatdesk.ui.words import tr

_SIZE = QSize(860, 680)
_SHOWN = 30_000  # characters, half from each end: a text box is slow with more


class RequestDialog(Dialog):
    def __init__(self, parent: QWidget, db: Database, tasks: Tasks, chat_id: str, reply: Message) -> None:
        self.which, self.facts, self.problem = choice(tr("Request")), label(style="dim"), Note("problem")
        self.content = text_area(8, mono=True, read_only=True)
        super().__init__(
            parent, tr("Request"), "", self.content, self.which, self.facts, self.problem, way_out=tr("Close")
        )
        self._db, self._chat_id, self._reply = db, chat_id, reply
        self._records = db.read(requests.of, reply.id)
        self._shown: Inspection | None = None
        self._loading = Latest(tasks, lambda error: self.problem.say(str(error)))
        self.content.setAccessibleName(tr("Request"))
        self._copy_body = self.offer(
            tr("Copy the body"), lambda: self._copy(lambda shown: shown.body), closes=False
        )
        self._copy_curl = self.offer(
            tr("Copy as curl"),
            lambda: self._copy(Inspection.curl),
            Tone.ACCENT,
            closes=False,
        )
        count = len(self._records)
        self.which.addItems([tr("Request {} of {}").format(n + 1, count) for n in range(count)])
        self.which.setVisible(count > 1)
        self.which.setCurrentIndex(count - 1)
        self.which.currentIndexChanged.connect(self._load)
        self.finished.connect(lambda: self._loading.cancel())
        self.resize(_SIZE.boundedTo(parent.window().size() * 0.95))
        self._load()

    def _load(self) -> None:
        record = self._records[self.which.currentIndex()] if self._records else None
        for button in (self._copy_body, self._copy_curl):
            button.setEnabled(False)
        self.content.clear()
        self.facts.setText(_facts(record) if record else "")
        self.problem.say("")
        self._loading.start(self._show(record))

    async def _show(self, record: requests.Record | None) -> None:
        if not record:
            raise UserError(tr("No request is on record for this reply."))
        shown = self._shown = await inspect(self._db, self._chat_id, self._reply, record)
        text = await asyncio.to_thread(shown.readable)
        if len(text) > _SHOWN:
            gap = tr("[{:,} characters are not shown here. Copy the body to read them.]").format(
                len(text) - _SHOWN
            )
            text = f"{text[: _SHOWN // 2]}\n\n{gap}\n\n{text[-_SHOWN // 2 :]}"
        head = (
            [f"POST {shown.sent.url}", *map(": ".join, shown.sent.headers.items())]
            if shown.sent
            else [tr("This request did not go over the network.")]
        )
        self.content.setPlainText("\n".join([*head, "", text]))
        self._copy_body.setEnabled(True)
        self._copy_curl.setEnabled(bool(shown.sent))
        if not shown.is_exact:
            self.problem.say(
                tr("This is not quite what was sent: a message was deleted, or chatdesk was upgraded.")
            )

    def _copy(self, form: Callable[[Inspection], str]) -> None:
        if self._shown:
            clipboard.put(form(self._shown))


def _facts(record: requests.Record) -> str:
    facts = [record.target.model]
    if record.waited_seconds is not None:
        facts.append(tr("first output after {:.2f} s").format(record.waited_seconds))
        facts.append(tr("the rest in {:.2f} s").format(record.output_seconds or 0))
    if usage := record.usage:
        facts.append(
            tr("{:,} tokens in ({:,} cached), {:,} out").format(usage.input, usage.cached, usage.output)
        )
    return " · ".join(facts)
