"""Importing and exporting from the window, one job after another, while chatting goes on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from chatdesk.chat.shelves import is_temporary
from chatdesk.exchange import exporter
from chatdesk.exchange.destination import safe_name
from chatdesk.model import UserError
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Tone
from chatdesk.ui.widgets.dialogs import Dialog, ask_path
from chatdesk.ui.widgets.listing import Line, Listing
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import tr
lazy from chatdesk.exchange.importer import Summary, import_path
lazy from chatdesk.ui.history.printing import print_chat

Progress = Callable[[float], None]

_PDF = "pdf"


class Moving:
    def __init__(self, window: QWidget, workspace: Workspace, tasks: Tasks, notice: Notice) -> None:
        self._window, self._workspace, self._tasks, self._notice = window, workspace, tasks, notice
        self._turn = asyncio.Lock()
        self._job: asyncio.Future[object] | None = None

    @asynccontextmanager
    async def halted(self) -> AsyncIterator[None]:
        """Cancel the job that is running, and start no other."""
        if self._job:
            self._job.cancel()
        async with self._turn:
            yield

    def choose_import(self, *, folder: bool) -> None:
        ask_path(self._window, tr("Import chats"), lambda path: self.import_paths([path]), folder=folder)

    def import_paths(self, paths: Sequence[Path]) -> None:
        self._tasks.start(self._import(paths))

    def choose_export(self, chat_ids: Sequence[str] | None) -> None:
        """None stands for all chats."""
        if len({is_temporary(chat_id) for chat_id in chat_ids or ()}) > 1:
            self._notice.say(tr("Export temporary chats apart from the others."))
            return
        formats = [
            ("markdown", Line("Markdown", tr("For reading and editing anywhere"))),
            ("html", Line(tr("Web page"), tr("Self-contained, with no scripts"))),
            *[(_PDF, Line("PDF", tr("For printing, with formulas set")))] * (len(chat_ids or ()) == 1),
            ("openai", Line(tr("OpenAI messages"), tr("JSON Lines: a chat a line, text only"))),
            ("chatdesk", Line("chatdesk", tr("Everything but keys, to import again"))),
        ]
        listing = Listing[str](tr("Format"), rows=len(formats))
        listing.fill(formats)
        title = tr("Export all chats") if chat_ids is None else tr("Export")
        dialog = Dialog(self._window, title, "", listing)
        go = dialog.offer(
            tr("Export…"), lambda: self._choose_output(listing.chosen()[0], chat_ids), Tone.ACCENT
        )
        listing.doubleClicked.connect(go.click)
        dialog.open()

    def _choose_output(self, name: str, chat_ids: Sequence[str] | None) -> None:
        def take(path: Path) -> None:
            self._tasks.start(self._export(db, name, path, chat_ids))

        db = self._workspace.shelves.of(chat_ids[0] if chat_ids else "").db
        chat = db.read(chats.get, chat_ids[0]) if chat_ids and len(chat_ids) == 1 else None
        if not chat and exporter.FORMATS[name].has_file_per_chat:
            ask_path(self._window, tr("Export into a folder"), take, folder=True)
        else:
            suffix = ".pdf" if name == _PDF else exporter.FORMATS[name].suffix
            file_name = safe_name(chat.title if chat else tr("Chats")) + suffix
            ask_path(self._window, tr("Export"), take, save_as=file_name)

    async def _export(self, db: Database, name: str, path: Path, chat_ids: Sequence[str] | None) -> None:
        """The file dialog has already asked before replacing a file."""

        def work(progress: Progress) -> Awaitable[object]:
            if name == _PDF and chat_ids:
                return print_chat(db, chat_ids[0], path, progress)
            return exporter.export(db, name, path, chat_ids, overwrite=True, progress=progress)

        if await self._run(tr("Exporting…"), work):
            self._notice.say(tr("Exported to {}").format(path))

    async def _import(self, paths: Sequence[Path]) -> None:
        async def work(progress: Progress) -> None:
            def show(share: float, _: Summary) -> None:
                progress(share)
                self._workspace.sidebar.reload()

            for path in paths:
                try:
                    await import_path(self._workspace.shelves.kept.db, path, show, summary)
                except UserError as error:
                    if len(paths) == 1:
                        raise
                    summary.skip(path.name, str(error))

        summary = Summary()
        try:
            is_whole = await self._run(tr("Importing…"), work)
        finally:
            self._workspace.refresh()
        counts = tr("Chats imported: {:,}. Already here: {:,}. Skipped: {:,}.").format(
            summary.imported, summary.unchanged, summary.skipped
        )
        text = counts if is_whole else tr("Cancelled; import again to go on. {}").format(counts)
        self._notice.say(text, tr("Why?") if summary.reasons else "", partial(self._explain, summary))

    async def _run(self, title: str, work: Callable[[Progress], Awaitable[object]]) -> bool:
        """Whether it ran to its end, rather than being cancelled by the user."""

        def show(share: float) -> None:
            self._notice.say(title, tr("Cancel"), job.cancel, lasting=True, progress=share)

        async with self._turn:
            job = self._job = self._tasks.start(work(show), report=lambda _: None)
            show(0)
            await asyncio.wait([job])
            self._notice.hide()
            if not job.cancelled():
                job.result()
            return not job.cancelled()

    def _explain(self, summary: Summary) -> None:
        listing = Listing[None](tr("Skipped"), rows=7)
        listing.fill([(None, Line(which, why)) for which, why in summary.reasons])
        dialog = Dialog(self._window, tr("Skipped"), "", listing, way_out=tr("Close"))
        dialog.best_width = 640
        dialog.open()
