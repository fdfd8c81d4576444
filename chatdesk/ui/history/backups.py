"""Restoring a backup: by choice, or because the history is damaged."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from chatdesk.store import backups
from chatdesk.store.backups import Backup, Kind
from chatdesk.store.database import DamagedError
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.history.moving import Moving
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Tone
from chatdesk.ui.widgets.dialogs import Dialog, confirm
from chatdesk.ui.widgets.listing import Line, Listing
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import date_text, size_text, tr


class BackupsDialog(Dialog):
    def __init__(
        self, window: QWidget, workspace: Workspace, moving: Moving, tasks: Tasks, notice: Notice
    ) -> None:
        self.listing = Listing[Backup](tr("Backups"), rows=6)
        db = workspace.shelves.kept.db
        found = backups.listed(db.path.parent)
        text = tr("While you chat, a backup is made every hour. They are kept in {}").format(db.path.parent)
        super().__init__(window, tr("Backups"), text, self.listing, way_out=tr("Close"))
        self._window, self._workspace, self._tasks, self._notice = window, workspace, tasks, notice
        self._moving = moving
        self.listing.fill([(backup, _line(backup)) for backup in found])
        self.offer(tr("Back up now"), partial(tasks.call, partial(_back_up, workspace, notice)))
        self.offer(tr("Restore…"), self._confirm, Tone.ACCENT).setEnabled(bool(found))

    def _confirm(self) -> None:
        for backup in self.listing.chosen():
            title = tr("Go back to {}?").format(date_text(backup.made))
            text = tr("Your present history is set aside first. You can restore it from the same list.")
            work = partial(_restore, self._workspace, self._moving, self._notice, backup)
            confirm(self._window, title, text, tr("Restore"), partial(self._tasks.call, work))


def _line(backup: Backup) -> Line:
    kinds = {Kind.AUTOMATIC: tr("Backup"), Kind.SET_ASIDE: tr("Set aside by a restore")}
    return Line(
        date_text(backup.made),
        f"{kinds.get(backup.kind, tr('From before an upgrade'))} · {size_text(backup.size)}",
    )


async def _back_up(workspace: Workspace, notice: Notice) -> None:
    with notice.showing(tr("Making a backup…")):
        await backups.make(workspace.shelves.kept.db)
    notice.say(tr("The backup is made and checked."))


async def _restore(workspace: Workspace, moving: Moving, notice: Notice, backup: Backup) -> None:
    with notice.showing(tr("Restoring…")):
        async with moving.halted(), workspace.paused():
            await backups.restore(workspace.shelves.kept.db, backup)
    notice.say(tr("Restored. The history from before is listed under Backups."))


def recover(folder: Path, error: DamagedError) -> bool:
    """Ask what to do, with no window open. Whether there is a history to open now."""
    good = backups.newest_good(folder)
    chosen: list[Backup | None] = []
    offer = (
        tr("The newest good backup is from {}.").format(date_text(good.made))
        if good
        else tr("There is no good backup.")
    )
    text = tr("{}\n\n{} Whatever you choose, the damaged file is not deleted: it moves to {}")
    dialog = Dialog(
        None,
        tr("The history is damaged"),
        text.format(error, offer, folder / backups.DAMAGED_FOLDER),
        way_out=tr("Quit"),
    )
    dialog.offer(tr("Start an empty history"), lambda: chosen.append(None))
    if good:
        dialog.offer(tr("Restore the backup"), lambda: chosen.append(good), Tone.ACCENT).setFocus()
    dialog.exec()
    for backup in chosen:
        backups.recover(folder, backup)
    return bool(chosen)
