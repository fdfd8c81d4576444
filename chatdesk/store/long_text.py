"""Handles long text in slices, as any one step on megabytes of it would hold up every other thread."""

import asyncio
from collections.abc import Iterable, Iterator

TEXT = "CAST(? AS TEXT)"  # stands in a query for a value from `encoded`

_SLICE = 100_000  # characters
_RUN = 10_000
_LONG = 1_000_000


def slices(text: str) -> Iterator[str]:
    """At least one."""
    return (text[start : start + _SLICE] for start in range(0, len(text) or 1, _SLICE))


def encoded(texts: Iterable[str]) -> bytes:
    return b"".join(text.encode() for text in texts)


def runs(texts: Iterable[str], size: int = _RUN) -> Iterator[str]:
    """Joined until each has a size. One that has it by itself is not copied."""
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
    for run in runs(texts, _LONG):
        whole += run  # in place, as nothing else holds it
        if len(run) >= _LONG:
            await asyncio.sleep(0)
    return whole
