"""A module for each format that can be imported, and how a file's content picks one."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from chatdesk.exchange import streams
from chatdesk.exchange.archive import Archive, Member, UnreadableError
from chatdesk.exchange.readers import (
    chatbox,
    chatdesk,
    chatgpt,
    cherry,
    cherry_sqlite,
    claude,
    nextchat,
    open_webui,
    openai,
)
from chatdesk.exchange.tree import Entry
from chatdesk.model import Folder, UserError
from chatdesk.phrases import tr, tr_entry

Entries = Generator[Entry | Sequence[Folder]]


class Reader(Protocol):
    NAME: str
    SIGN: str  # a pattern for a key's path, or for `path=value`, that only this format has

    def read(self, file: Member, sign: str) -> Entries: ...


READERS: tuple[Reader, ...] = (
    chatdesk,
    chatgpt,
    claude,
    open_webui,
    chatbox,
    cherry,
    cherry_sqlite,
    nextchat,
    openai,
)

_LEADS = re.compile(r"(conversations(-\d+)?|data|manifest|metadata)\.json")
_OTHERS = re.compile(r".*\.(json|jsonl|chatdesk)", re.IGNORECASE)
_SIGNS = re.compile("|".join(f"(?P<_{place}>{each.SIGN})" for place, each in enumerate(READERS)))


def find(archive: Archive, name: str) -> list[tuple[str, Entries]]:
    """The files that hold chats, each by its name."""
    found = _search(archive)
    if all(sign == claude.LINKS for _, _, sign in found):
        archive.open_inner_zips()
        found = _search(archive)
    found = [each for each in found if each[-1] != claude.LINKS] or found
    if not found:
        *names, last = dict.fromkeys(tr_entry(reader.NAME) for reader in READERS)
        raise UserError(
            tr("Found no chats in {}. These can be read: {} and {}.").format(name, tr(", ").join(names), last)
        )
    archive.meter.total = sum(file.size for file, _, _ in found)
    return [(file.name, reader.read(file, sign)) for file, reader, sign in found]


def _search(archive: Archive) -> list[tuple[Member, Reader, str]]:
    """Where an archive has an export's main files, its other JSON is uploads and settings."""
    files = sorted(archive.members.values(), key=lambda file: file.path)
    if archive.is_one_file:
        return _recognised(files)
    leads = _recognised(file for file in files if _LEADS.fullmatch(file.name))
    return leads or _recognised(file for file in files if _OTHERS.fullmatch(file.name))


def _recognised(files: Iterable[Member]) -> list[tuple[Member, Reader, str]]:
    return [(file, *found) for file in files if (found := _recognise(file))]


def _recognise(file: Member) -> tuple[Reader, str] | None:
    """Other formats also have `messages`, so OpenAI's reader gets only what no other claims."""
    fallback = None
    try:
        for reader, sign in _signs(file):
            if reader is not openai:
                return reader, sign
            fallback = fallback or (reader, sign)
    except UnreadableError:
        with suppress(UnreadableError):
            fallback = fallback or ((openai, "messages") if openai.has_lines(file) else None)
        if not fallback and file.archive.is_one_file:
            raise
    return fallback


def _signs(file: Member) -> Iterator[tuple[Reader, str]]:
    """As far as the end of the first chat that has one."""
    has_sign = False
    for path, kind, value in streams.events(file, lambda path: False, counts=False):
        if has_sign and kind == "end_map" and path in ("", "item"):
            return
        if kind == "map_key" or (kind == "string" and len(value) < 100):
            sign = path if kind == "map_key" else f"{path}={value}"
            if match := _SIGNS.fullmatch(sign):
                has_sign = True
                yield READERS[int(str(match.lastgroup)[1:])], sign
