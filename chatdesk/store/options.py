"""What each chat is set up with: its model, its settings and its tools."""

import json
import sqlite3
from dataclasses import asdict, astuple, dataclass, field

from chatdesk.model import Settings, Target, ToolChoice
from chatdesk.store import chats, settings

_DEFAULTS = "chat defaults"


@dataclass(frozen=True, slots=True)
class Options:
    target: Target | None = None
    settings: Settings | None = None  # None follows the defaults
    tools: ToolChoice = field(default_factory=ToolChoice)


def get(db: sqlite3.Connection, chat_id: str) -> Options:
    row = db.execute("SELECT target, settings, tools FROM chats WHERE id = ?", (chat_id,)).fetchone()
    target, own, tools = (text and json.loads(text) for text in row or (None,) * 3)
    return Options(
        target and Target(*target),
        own and Settings(**own),
        ToolChoice(tuple(tools[0]), tools[1]) if tools else ToolChoice(),
    )


def put(db: sqlite3.Connection, chat_id: str, options: Options) -> None:
    chats.ensure(db, chat_id)
    values = (
        options.target and astuple(options.target),
        options.settings and asdict(options.settings),
        astuple(options.tools),
    )
    db.execute(
        "UPDATE chats SET target = ?, settings = ?, tools = ? WHERE id = ?",
        (*(value and json.dumps(value, ensure_ascii=False) for value in values), chat_id),
    )


def defaults(db: sqlite3.Connection) -> Settings:
    return Settings(**settings.get(db, _DEFAULTS) or {})


def put_defaults(db: sqlite3.Connection, chosen: Settings) -> None:
    settings.put(db, _DEFAULTS, asdict(chosen))
