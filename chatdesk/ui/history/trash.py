"""The trash: gives deleted chats back, or erases them for good."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from chatdesk.model import Chat
from chatdesk.store import chats, trash
from chatdesk.store.database import Database
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Tone
from chatdesk.ui.widgets.dialogs import Dialog, confirm
from chatdesk.ui.widgets.listing import Line, Listing
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import date_text, tr


class TrashDialog(Dialog):
    def __init__(
        self, window: QWidget, db: Database, tasks: Tasks, notice: Notice, changed: Callable[[], None]
    ) -> None:
        self.listing = Listing[str](tr("Deleted chats"), rows=6)
        super().__init__(window, tr("Trash"), " ", self.listing, None, way_out=tr("Close"))
        self._window, self._db, self._tasks, self._notice, self._changed = window, db, tasks, notice, changed
        self.listing.setSelectionMode(Listing.SelectionMode.ExtendedSelection)
        self._empty = self.offer(tr("Empty the trash…"), self._confirm)
        self._restore = self.offer(tr("Restore"), self._give_back, Tone.ACCENT, closes=False)
        self._show(db.read(chats.trashed))

    def _show(self, found: list[Chat]) -> None:
        self._found, messages = found, self._db.read(trash.deleted_messages)
        self.listing.fill([(chat.id, Line(chat.title, date_text(chat.updated))) for chat in found])
        self._restore.setEnabled(bool(found))
        self._empty.setEnabled(bool(found or messages))
        text = (
            tr("Deleted chats wait here until you empty the trash.")
            if found
            else tr("There are no deleted chats. When you delete one, you can restore it here.")
        )
        also = tr("Deleted messages whose text is still on the disk: {:,}.").format(messages)
        self.text.setText(f"{text} {also}" if messages else text)

    def _give_back(self) -> None:
        chosen = set(self.listing.chosen())
        self._tasks.then(self._db.write(chats.set_trashed, chosen, False), self._changed)
        self._show([chat for chat in self._found if chat.id not in chosen])

    def _confirm(self) -> None:
        text = tr(
            "Deleted chats and messages are erased from this computer, and so are all older backups."
            " This cannot be undone."
        )
        if damaged := trash.unscrubbable(self._db.path.parent):
            text += "\n\n" + tr("Nothing can be erased from the damaged files in {}.").format(
                damaged[0].parent
            )
        work = partial(_erase, self._db, self._notice, self._changed)
        confirm(
            self._window, tr("Empty the trash?"), text, tr("Erase for good"), partial(self._tasks.call, work)
        )


async def _erase(db: Database, notice: Notice, changed: Callable[[], None]) -> None:
    with notice.showing(tr("Emptying the trash…")):
        await trash.empty(db)
    changed()
    notice.say(tr("The trash is empty."))
