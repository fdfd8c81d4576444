"""Handles long text in slices, as any one step on megabytes of it would hold up every other thread."""

import asyncio
import codecs
import sqlite3
from collections import UserList
from collections.abc import Iterable, Iterator, Sequence

LONG = 1_000_000  # characters or bytes
# The bytes of a column named text. Only the newer function knows them without reading it.
SIZE = "octet_length(text)" if sqlite3.sqlite_version_info >= (3, 43) else "length(CAST(text AS BLOB))"

_SLICE = 100_000  # characters
_RUN = 10_000


def slices(text: str) -> Iterator[str]:
    """At least one."""
    return (text[start : start + _SLICE] for start in range(0, len(text) or 1, _SLICE))


def write(db: sqlite3.Connection, query: str, values: Sequence[object], texts: Iterable[str]) -> None:
    """Run a query in which `{}` follows the marks for `values`, and stands for the texts joined."""
    bound = UserList([*values, *texts])  # unlike a list, it lets other threads run between its items
    db.execute(query.format(_concatenation(len(bound) - len(values))), bound)


def read(db: sqlite3.Connection, table: str, row: int) -> str:
    whole = ""
    with db.blobopen(table, "text", row, readonly=True) as stored:
        for text in codecs.iterdecode(iter(lambda: stored.read(LONG), b""), "utf-8"):
            whole += text  # in place, as nothing else holds it
    return whole


def runs(texts: Iterable[str], size: int = _RUN) -> Iterator[str]:
    """Joins neighbours until they reach a size, so long texts mostly pass without being copied."""
    held, length = [], 0
    for text in texts:
        held.append(text)
        if (length := length + len(text)) >= size:
            yield "".join(held)
            held, length = [], 0
    if held:
        yield "".join(held)


async def joined(texts: Iterable[str]) -> str:
    """The loop gets a turn after each megabyte."""
    whole = ""
    for run in runs(texts, LONG):
        whole += run  # in place too, where `join` would copy all in one step
        if len(run) >= LONG:
            await asyncio.sleep(0)
    return whole


def _concatenation(count: int) -> str:
    """By halves, as SQLite copies both sides of each `||`."""
    return "?" if count == 1 else f"({_concatenation(count // 2)} || {_concatenation(count - count // 2)})"
