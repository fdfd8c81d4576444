"""Imports a file or folder: reads it on a thread, and stores it in short transactions."""

import asyncio
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chatdesk.exchange import readers, worker
from chatdesk.exchange.archive import Archive, UnreadableError
from chatdesk.exchange.tree import Entry, SkipError
from chatdesk.model import Folder, UserError
from chatdesk.phrases import tr
from chatdesk.store import importing
from chatdesk.store.database import Database
from chatdesk.store.importing import Slice
from chatdesk.store.portable import Conversation, File, Node

MOST_REASONS = 200

_WRITE_SECONDS = 0.025
_NODE_WEIGHT = 1000  # storing a message costs about as much as indexing this many characters
_SLICE_WEIGHT = 100_000
_BATCH_WEIGHT = 600_000
_MISSHAPEN = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass(slots=True)
class Summary:
    """Counts of chats. A known chat that gained messages counts as imported."""

    imported: int = 0
    unchanged: int = 0
    skipped: int = 0
    reasons: list[tuple[str, str]] = field(default_factory=list)  # which chat was skipped, and why

    def skip(self, which: str, why: str) -> None:
        self.skipped += 1
        if len(self.reasons) < MOST_REASONS:
            self.reasons.append((which[:100], why))


async def import_path(
    db: Database,
    path: Path,
    progress: Callable[[float, Summary], None] | None = None,
    summary: Summary | None = None,
) -> Summary:
    """Cancelling keeps what was stored, which the caller's `summary` then counts."""
    counts, meter, loop = summary or Summary(), worker.Meter(), asyncio.get_running_loop()

    async def queue(job: Callable[..., Any], argument: Any) -> Any:
        return await db.write(job, argument)

    def write(job: Callable[..., Any], argument: Any) -> Any:
        meter.advance()
        return asyncio.run_coroutine_threadsafe(queue(job, argument), loop).result()

    work = loop.run_in_executor(None, _Import(write, counts).run, path, meter)
    await worker.watch(work, meter, (lambda fraction: progress(fraction, counts)) if progress else None)
    return counts


class _Import:
    """Reading and writing take turns: side by side, each SQLite call would wait for the interpreter lock."""

    def __init__(self, write: Callable[[Callable[..., Any], Any], Any], summary: Summary) -> None:
        self._write, self._summary = write, summary
        self._batch: deque[Slice] = deque()
        self._weight = 0
        self._is_counted = False  # of the chat whose slices are being stored
        self._position = 0

    def run(self, path: Path, meter: worker.Meter) -> None:
        faults = []
        with _scratch_space(), ExitStack() as stack:
            for name, entries in readers.find(Archive(path, meter, stack), path.name or str(path)):
                try:
                    for entry in stack.enter_context(closing(entries)):
                        meter.advance()
                        self._take(entry)
                except UnreadableError as fault:
                    faults.append((name, fault))
            self._store(0)
        if faults and not self._position:
            raise UserError(str(faults[0][1]))
        for name, damage in faults:
            self._summary.skip(tr("The rest of {}").format(name), str(damage))

    def _take(self, entry: Entry | Sequence[Folder]) -> None:
        if not isinstance(entry, Entry):
            self._write(importing.add_folders, entry)
            return
        self._position += 1
        try:
            chat = entry.read()
        except (SkipError, UnreadableError, *_MISSHAPEN) as error:
            why = tr("It is damaged.") if isinstance(error, _MISSHAPEN) else str(error)
            self._summary.skip(" ".join(entry.title.split()) or tr("Chat {}").format(self._position), why)
            return
        for piece in _slices(chat):
            self._batch.append(piece)
            self._weight += _weight(piece.nodes, piece.data)
            self._store(_BATCH_WEIGHT)

    def _store(self, left_over: int) -> None:
        while self._weight > left_over:
            for is_changed in self._write(_merge_some, self._batch):
                piece = self._batch.popleft()
                self._weight -= _weight(piece.nodes, piece.data)
                self._count(is_changed, piece.is_last)

    def _count(self, is_changed: bool, is_last: bool) -> None:
        if not self._is_counted:
            self._summary.imported += is_changed
            self._summary.unchanged += is_last and not is_changed
        self._is_counted = (self._is_counted or is_changed) and not is_last


@contextmanager
def _scratch_space() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise UserError(tr("The import could not use its temporary files: {}").format(error)) from error


def _merge_some(db: sqlite3.Connection, batch: Sequence[Slice]) -> list[bool]:
    deadline, changes = time.monotonic() + _WRITE_SECONDS, []
    for piece in batch:
        changes.append(importing.merge(db, piece))
        if time.monotonic() > deadline:
            break
    return changes


def _slices(chat: Conversation) -> Iterator[Slice]:
    nodes: list[Node] = []
    drafted = _read([file for files in chat.desk_files for file in files])
    data, weight = dict(drafted), 0
    for node in chat.nodes:
        if weight > _SLICE_WEIGHT:
            yield Slice(chat, nodes, data, is_last=False)
            nodes, data, weight = [], dict(drafted), 0
        found = _read(node.files)
        nodes.append(node)
        data |= found
        weight += _weight([node], found)
    yield Slice(chat, nodes, data, is_last=True)


def _read(files: Sequence[File]) -> dict[File, bytes]:
    return {file: content for file in files if (content := file.read()) is not None}


def _weight(nodes: Sequence[Node], data: Mapping[File, bytes]) -> int:
    characters = sum(len(getattr(part, "text", "")) for node in nodes for part in node.parts)
    return _NODE_WEIGHT * max(1, len(nodes)) + characters + sum(map(len, data.values())) // 8
