"""What the database keeps about servers: standing approvals, and the tools that each last had."""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from chatdesk.store import settings
from chatdesk.tools.entry import Entry, digest
from chatdesk.tools.server import Definition

_APPROVALS, _TOOLS = "tool_approvals", "server_tools"


class Approval(NamedTuple):
    server: str
    tool: str
    identity: str  # of the server
    fingerprint: str  # of that and the tool's whole definition


def approval_for(entry: Entry, tool: Definition) -> Approval:
    return Approval(entry.name, tool["name"], entry.identity, digest(entry.identity, tool))


def approvals(db: sqlite3.Connection) -> list[Approval]:
    return [Approval(*row) for row in settings.get(db, _APPROVALS) or ()]


def approve(db: sqlite3.Connection, approval: Approval) -> None:
    settings.put(db, _APPROVALS, sorted({*approvals(db), approval}))


def take_back(db: sqlite3.Connection, unwanted: Collection[Approval]) -> None:
    settings.put(db, _APPROVALS, [each for each in approvals(db) if each not in unwanted])


def last_tools(db: sqlite3.Connection, entry: Entry) -> list[Definition] | None:
    known = settings.get(db, f"{_TOOLS}:{entry.name}")
    return known["tools"] if known and known["identity"] == entry.identity else None


def note_tools(db: sqlite3.Connection, entry: Entry, tools: list[Definition]) -> None:
    """An approval that has lapsed is dropped, so that changing back does not revive it."""
    settings.put(db, f"{_TOOLS}:{entry.name}", {"identity": entry.identity, "tools": tools})
    present = {tool["name"]: approval_for(entry, tool) for tool in tools}
    own = [each for each in approvals(db) if each.server == entry.name]
    take_back(
        db, [each for each in own if each.identity != entry.identity or present.get(each.tool, each) != each]
    )


def forget(db: sqlite3.Connection, name: str) -> None:
    settings.put(db, f"{_TOOLS}:{name}", None)
    take_back(db, [each for each in approvals(db) if each.server == name])
