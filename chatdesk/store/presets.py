"""The user's presets, and which of them a chat or a folder has."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from chatdesk.model import Settings, Target, ToolChoice
from chatdesk.store import chats, settings
from chatdesk.store.options import Options

_ALL, _OF_FOLDER = "presets", "preset of folder "


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    template: str = ""
    options: Options = field(default_factory=Options)  # what it leaves unset stays as the chat has it


@dataclass(frozen=True, slots=True)
class Applied:
    """A preset on a chat. Its options have become the chat's own, so the chat outlives it."""

    name: str
    template: str
    before: Options
    after: Options

    def undone(self, now: Options) -> Options:
        """What the user has changed since then stays."""
        same = (f.name for f in fields(now) if getattr(now, f.name) == getattr(self.after, f.name))
        return replace(now, **{name: getattr(self.before, name) for name in same})


def listed(db: sqlite3.Connection) -> list[Preset] | None:
    """None until the user has changed any."""
    rows = settings.get(db, _ALL)
    return rows and [Preset(**row | {"options": _options(**row["options"])}) for row in rows]


def put(db: sqlite3.Connection, presets: Sequence[Preset]) -> None:
    settings.put(db, _ALL, list(map(asdict, presets)))


def of_chat(db: sqlite3.Connection, chat_id: str) -> Applied | None:
    (text,) = db.execute("SELECT preset FROM chats WHERE id = ?", (chat_id,)).fetchone() or (None,)
    row = text and json.loads(text)
    return Applied(**row | {name: _options(**row[name]) for name in ("before", "after")}) if row else None


def set_of_chat(db: sqlite3.Connection, chat_id: str, applied: Applied | None) -> None:
    chats.ensure(db, chat_id)
    db.execute("UPDATE chats SET preset = ? WHERE id = ?", (applied and json.dumps(asdict(applied)), chat_id))


def of_folder(db: sqlite3.Connection, folder_id: int) -> str:
    return settings.get(db, f"{_OF_FOLDER}{folder_id}") or ""


def set_of_folder(db: sqlite3.Connection, folder_id: int, name: str) -> None:
    settings.put(db, f"{_OF_FOLDER}{folder_id}", name)


def rename_in_folders(db: sqlite3.Connection, old: str, new: str) -> None:
    query = "UPDATE settings SET value = ? WHERE name GLOB ? AND value = ?"
    db.execute(query, (json.dumps(new), f"{_OF_FOLDER}*", json.dumps(old)))


def _options(target: Any, settings: Any, tools: Any) -> Options:
    return Options(
        target and Target(**target),
        settings and Settings(**settings),
        ToolChoice(tuple(tools["servers"]), tools["folder"]),
    )
