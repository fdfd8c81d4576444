"""`chatdesk import`, `export` and `search`."""

import argparse
import asyncio
import json
import os
import sqlite3
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from chatdesk import system, terminal
from chatdesk.launches import data_folder
from chatdesk.model import UserError
from chatdesk.providers.output import mend_surrogates
from chatdesk.store import search
from chatdesk.store.database import Database
from chatdesk.terminal import WrongCallError
lazy from chatdesk.exchange import exporter, importer
lazy from chatdesk.exchange.importer import Summary
lazy from chatdesk.files.writing import ExistsError

_MOST_HITS = 100
_WRITE_SIZE = 2**16


def run(options: argparse.Namespace) -> int:
    try:
        {"import": _import, "export": _export, "search": _search}[options.command](options)
    except UserError as error:
        terminal.tell(mend_surrogates(str(error)))
        return system.WRONG_CALL if isinstance(error, WrongCallError) else 1
    except KeyboardInterrupt:
        terminal.tell("Stopped.")
        return terminal.INTERRUPTED_BY_USER
    return 0


def _import(options: argparse.Namespace) -> None:
    if not options.file:
        raise WrongCallError("The name of the file is empty.")
    path, summary = Path(options.file), importer.Summary()
    try:
        with closing(Database(data_folder())) as db:
            asyncio.run(importer.import_path(db, path, lambda done, _: _show(done), summary))
    except BaseException:
        if summary != importer.Summary():
            _report(summary, as_json=options.json)
        raise
    _report(summary, as_json=options.json)


def _report(summary: Summary, *, as_json: bool) -> None:
    _show(1)
    for which, why in summary.reasons:
        terminal.tell(mend_surrogates(f"Skipped “{which}”: {why}"))
    if untold := summary.skipped - len(summary.reasons):
        terminal.tell(f"Skipped {untold} more.")
    counts = {name: getattr(summary, name) for name in ("imported", "unchanged", "skipped")}
    words = ", ".join(f"{count} {name}" for name, count in counts.items())
    _print([json.dumps(counts) if as_json else f"Chats: {words}.", "\n"])


def _export(options: argparse.Namespace) -> None:
    if options.format not in exporter.FORMATS:
        raise WrongCallError(f"--format must be one of: {', '.join(exporter.FORMATS)}.")
    chat_ids = options.chat and [mend_surrogates(chat_id) for chat_id in options.chat]

    def to_stdout(connection: sqlite3.Connection) -> None:
        _print(exporter.stream(connection, options.format, chat_ids))

    with closing(_history()) as db:
        if options.output in (None, "-"):
            db.read(to_stdout)
            return
        output = Path(options.output)
        try:
            if options.output.endswith(("/", os.sep)):
                output.mkdir(parents=True, exist_ok=True)
            count = asyncio.run(
                exporter.export(db, options.format, output, chat_ids, overwrite=options.force, progress=_show)
            )
        except ExistsError as error:
            raise UserError(f"{error} Add --force to replace it.") from error
        except OSError as error:
            raise UserError(f"Could not make {output}: {error.strerror}.") from error
    terminal.tell(mend_surrogates(f"Exported {count} {'chat' if count == 1 else 'chats'} to {output}."))


def _search(options: argparse.Namespace) -> None:
    with closing(_history()) as db:
        hits = db.read(search.search, mend_surrogates(" ".join(options.text)), _MOST_HITS)
    if options.json:
        found = [{"chat": hit.chat_id, "title": hit.title, "snippet": hit.snippet} for hit in hits]
        _print([json.dumps(found, ensure_ascii=False), "\n"])
    elif hits:
        _print(f"{hit.chat_id}  {hit.title}\n    {hit.snippet}\n" for hit in hits)
    else:
        terminal.tell("Nothing was found.")


def _history() -> Database:
    """Reading makes no data folder where there is none."""
    folder = data_folder()
    return Database(folder if os.path.lexists(folder) else None)


def _show(fraction: float) -> None:
    if sys.stderr.isatty():
        print(f"\r{fraction:4.0%}" if fraction < 1 else "\r    \r", end="", file=sys.stderr, flush=True)


def _print(pieces: Iterable[str]) -> None:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) > _WRITE_SIZE:
            _write("".join(held))
            held, size = [], 0
    _write("".join(held))


def _write(text: str) -> None:
    try:
        terminal.write(text)
    except UserError as error:
        raise UserError(f"Could not write to standard output: {error.__cause__}.") from error
