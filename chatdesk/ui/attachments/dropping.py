"""Parts what is dropped on the window into chats to import and files to attach."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData

from chatdesk.files.reading import ATTACHMENT_LIMIT, read_file
from chatdesk.model import UserError
from chatdesk.ui.attachments.pasting import local_paths
from chatdesk.ui.attachments.tray import Tray
from chatdesk.ui.widgets.controls import Tone
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.words import tr
lazy from chatdesk.exchange import archive, readers, worker

Import = Callable[[Sequence[Path]], None]


def drop(data: QMimeData, tray: Tray, import_paths: Import) -> None:
    async def fetch_unless_export(path: Path) -> bytes | None:
        if not await _is_export(path):
            return await asyncio.to_thread(read_file, path)
        question.ask_about(path)
        return None

    if not (paths := local_paths(data)):
        tray.take(data)
    question = _Question(tray, import_paths)
    histories = [path for path in paths if _is_history(path)]
    for path in paths:
        if path in histories:
            continue
        if _is_json(path):
            tray.add(path.name, partial(fetch_unless_export, path))
        else:
            tray.add_paths([path])
    if histories:
        import_paths(histories)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".jsonl")


def _is_history(path: Path) -> bool:
    """Whether it could only be imported."""
    with suppress(OSError):  # its chip will say what is wrong
        is_huge = _is_json(path) and path.stat().st_size > ATTACHMENT_LIMIT
        return is_huge or path.is_dir() or path.suffix.lower() in (".zip", ".chatdesk")
    return False


async def _is_export(path: Path) -> bool:
    def look() -> bool:
        with suppress(UserError), ExitStack() as stack:
            return bool(readers.find(archive.Archive(path, meter, stack), path.name))
        return False

    meter = worker.Meter()
    return await worker.watch(asyncio.to_thread(look), meter, None)


class _Question:
    """One dialog for all the exports that are found while it is open."""

    def __init__(self, tray: Tray, import_paths: Import) -> None:
        self._tray, self._import_paths = tray, import_paths
        self._dialog: Dialog | None = None
        self._paths: list[Path] = []

    def ask_about(self, path: Path) -> None:
        if not self._dialog:
            self._paths = []
            self._dialog = dialog = Dialog(self._tray.window(), tr("Import chats?"), path.name)
            dialog.offer(tr("Attach instead"), partial(self._tray.add_paths, self._paths))
            dialog.offer(tr("Import"), partial(self._import_paths, self._paths), Tone.ACCENT).setFocus()
            dialog.finished.connect(lambda: setattr(self, "_dialog", None))
            dialog.open()
        self._paths.append(path)
        names = tr(", ").join(each.name for each in self._paths)
        self._dialog.text.setText(tr("This looks like an export of chats: {}").format(names))
