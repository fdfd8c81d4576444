"""The sidebar's rows in order: temporary chats, pins, folders, then the rest by date."""

import sqlite3
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from chatdesk.model import Chat, Folder
from chatdesk.store import chats, folders
from chatdesk.ui.words import tr

_ALL = -1


class Entry(NamedTuple):
    """A chat, a folder or a heading. A chat that is dropped on it goes to its `folder`, or is `pinned`."""

    title: str
    chat: Chat | None = None
    folder: Folder | None = None
    pinned: bool = False

    @property
    def place(self) -> tuple[Folder | None, bool]:
        return self.folder, self.pinned

    @property
    def key(self) -> str | int | None:
        """None for a heading."""
        return self.chat.id if self.chat else self.folder.id if self.folder else None


def kept(db: sqlite3.Connection, limit: int) -> list[Entry]:
    """`limit` counts the chats that are in no folder."""
    return [*_pinned(db), *_filed(db), *_dated(chats.in_folder(db, None, limit))]


def temporary(db: sqlite3.Connection) -> list[Entry]:
    return _headed(tr("Temporary"), [Entry(chat.title, chat) for chat in chats.recent(db, _ALL)])


def _headed(heading: str, entries: list[Entry]) -> list[Entry]:
    return [Entry(heading, pinned=entries[0].pinned), *entries] if entries else []


def _pinned(db: sqlite3.Connection) -> list[Entry]:
    return _headed(tr("Pinned"), [Entry(chat.title, chat, pinned=True) for chat in chats.pinned(db)])


def _filed(db: sqlite3.Connection) -> list[Entry]:
    entries = []
    for folder in folders.listed(db):
        inside = [] if folder.collapsed else chats.in_folder(db, folder.id, _ALL)
        entries += [Entry(folder.name, folder=folder), *(Entry(chat.title, chat, folder) for chat in inside)]
    return _headed(tr("Folders"), entries)


def _dated(found: list[Chat]) -> Iterator[Entry]:
    names = ((0, tr("Today")), (1, tr("Yesterday")), (7, tr("Last 7 days")), (30, tr("Last 30 days")))
    today, group = date.today(), ""
    for chat in found:
        day = date.fromtimestamp(chat.updated)
        name = next((name for most, name in names if (today - day).days <= most), str(day.year))
        if name != group:
            group = name
            yield Entry(name)
        yield Entry(chat.title, chat)
