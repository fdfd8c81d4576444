"""Hands text to SQLite in slices, as any one step on megabytes of it would hold up every other thread."""

from collections.abc import Iterable, Iterator

TEXT = "CAST(? AS TEXT)"  # stands in a query for a value from `encoded`

_SLICE = 100_000  # characters


def slices(text: str) -> Iterator[str]:
    """At least one."""
    return (text[start : start + _SLICE] for start in range(0, len(text) or 1, _SLICE))


def encoded(texts: Iterable[str]) -> bytes:
    return b"".join(text.encode() for text in texts)
