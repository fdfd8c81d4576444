"""Exports chats from one snapshot of the store, on a thread."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from chatdesk.exchange import destination, worker
from chatdesk.exchange.writers import chatdesk, html, markdown, openai
from chatdesk.exchange.writers.lines import CHAT_END
from chatdesk.files.writing import write_file
from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.store import exporting
from chatdesk.store.database import Database


@dataclass(frozen=True, slots=True)
class Format:
    suffix: str
    write: Callable[[sqlite3.Connection, Sequence[str]], Iterator[str]]
    has_file_per_chat: bool = False
    has_everything: bool = False  # the trash and drafts too


FORMATS = {
    "chatdesk": Format(".chatdesk", chatdesk.write, has_everything=True),
    "openai": Format(".jsonl", openai.write),
    "markdown": Format(".md", markdown.write, has_file_per_chat=True),
    "html": Format(".html", html.write, has_file_per_chat=True),
}


async def export(
    db: Database,
    format_name: str,
    output: Path,
    chat_ids: Sequence[str] | None = None,
    *,
    overwrite: bool = False,
    progress: Callable[[float], None] | None = None,
) -> int:
    """Write all chats, or those named, and return how many. A failed or cancelled export leaves nothing."""
    meter = worker.Meter()
    work = db.read_long(_export, FORMATS[format_name], output, chat_ids, overwrite, meter)
    return await worker.watch(work, meter, progress)


def stream(db: sqlite3.Connection, format_name: str, chat_ids: Sequence[str] | None) -> Iterator[str]:
    """The text of one document that holds the chats, whatever the format."""
    chosen = FORMATS[format_name]
    return chosen.write(db, exporting.chosen(db, chat_ids, everything=chosen.has_everything))


def _export(
    db: sqlite3.Connection,
    chosen: Format,
    output: Path,
    named: Sequence[str] | None,
    overwrite: bool,
    meter: worker.Meter,
) -> int:
    chat_ids = exporting.chosen(db, named, everything=chosen.has_everything)
    meter.total = len(chat_ids)
    try:
        if chosen.has_file_per_chat and (len(chat_ids) != 1 or output.is_dir()):
            _fill_folder(db, chosen, output, chat_ids, meter)
        elif output.is_dir():
            title = exporting.chat(db, chat_ids[0])["title"] if len(chat_ids) == 1 else "Chats"
            destination.Folder(output).add(title, chosen.suffix, _watched(chosen.write(db, chat_ids), meter))
        else:
            write_file(output, _watched(chosen.write(db, chat_ids), meter), overwrite=overwrite)
    except OSError as error:
        raise UserError(tr("Could not write {}: {}.").format(output, error.strerror)) from error
    return len(chat_ids)


def _fill_folder(
    db: sqlite3.Connection, chosen: Format, output: Path, chat_ids: Sequence[str], meter: worker.Meter
) -> None:
    if output.is_file():
        raise UserError(
            tr("{} is a file. These chats need a folder, as each gets a file of its own.").format(output)
        )
    folder = destination.Folder(output)
    try:
        for chat_id in chat_ids:
            pieces = _watched(chosen.write(db, [chat_id]), meter)
            folder.add(exporting.chat(db, chat_id)["title"], chosen.suffix, pieces)
            meter.advance(1)
    except BaseException:
        folder.undo()
        raise


def _watched(pieces: Iterator[str], meter: worker.Meter) -> Iterator[str]:
    for piece in pieces:
        meter.advance(piece == CHAT_END)
        yield piece
