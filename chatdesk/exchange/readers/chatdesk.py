"""Our own format. A field of the wrong type fails its chat, as nothing here may be guessed."""

import base64
import hashlib
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from types import NoneType
from typing import Any

from chatdesk.exchange import streams
from chatdesk.exchange.archive import Member, UnreadableError
from chatdesk.exchange.fields import LAST_SECOND, Table, number, table, tables, text
from chatdesk.exchange.spool import Spool, spool
from chatdesk.exchange.tree import Entry, SkipError
from chatdesk.exchange.writers.chatdesk import VERSION
from chatdesk.files.reading import ATTACHMENT_LIMIT
from chatdesk.model import (
    Bookmark,
    CallState,
    Desk,
    Failure,
    Folder,
    Outcome,
    Part,
    Position,
    Reasoning,
    Remedy,
    Role,
    Settings,
    Target,
    Text,
    ToolCall,
    ToolResult,
    UserError,
)
from chatdesk.phrases import tr
from chatdesk.store.chats import TEMPORARY
from chatdesk.store.portable import Conversation, File, Node, Request

NAME = "chatdesk"
SIGN = "chatdesk"


def read(file: Member, sign: str) -> Generator[Entry | Sequence[Folder]]:
    lines = streams.lines(file)
    header = _record(next(lines)[1])
    if not (version := number(header.get("chatdesk"))):
        raise UnreadableError(tr("{} is damaged: its first line is not a header.").format(file.name))
    if version > VERSION:
        raise UserError(tr("{} was written by a newer chatdesk. Upgrade to import it.").format(file.name))
    yield [
        Folder(0, text(each.get("name")), bool(each.get("collapsed")))
        for each in tables(header.get("folders"))
    ]
    count = 0
    with spool() as blobs:
        for line_number, line in lines:
            record = _record(line)
            if "blob" in record:
                blobs.add(text(record["blob"]), text(record.get("data")))
            else:
                count += 1
                title = text(table(record.get("chat")).get("title")) or tr("Line {}").format(line_number)
                yield Entry(title, partial(_conversation, record, blobs))
    if count < number(header.get("chats")):
        raise UnreadableError(
            tr("{} is cut off after {} of its {} chats.").format(file.name, count, header["chats"])
        )


def _record(line: str) -> Table:
    with suppress(ValueError, RecursionError):
        return table(streams.loads(line))
    return {}


def _get(record: Table, name: str, *kinds: type) -> Any:
    """A float may be written as an integer. None is allowed where `NoneType` is among the kinds."""
    value = record.get(name)
    if not isinstance(value, (*kinds, int) if float in kinds else kinds):
        raise TypeError(name)
    if isinstance(value, int | float) and not abs(value) < LAST_SECOND:
        raise ValueError(name)
    return text(value) if isinstance(value, str) else value


def _optional(record: Table, **defaults: Any) -> dict[str, Any]:
    """Fields that may be absent, each of its default's type."""
    return {
        name: _get(record, name, type(default)) if name in record else default
        for name, default in defaults.items()
    }


def _conversation(record: Table, blobs: Spool) -> Conversation:
    chat = record["chat"]
    nodes: dict[str | None, Node] = {}
    for node in (_node(message, blobs) for message in record["messages"]):
        if node.key in nodes or (node.parent is not None and node.parent not in nodes):
            raise SkipError(tr("It is damaged: its messages do not form a tree."))
        nodes[node.key] = node
    branch, key = set(), chat.get("leaf")
    while key is not None:
        if nodes[key].deleted is None:
            branch.add(key)
        key = nodes[key].parent
    desk, target = table(chat.get("desk")), table(chat.get("target"))
    return Conversation(
        _get(chat, "source_id", str, NoneType),
        _get(chat, "title", str),
        _get(chat, "created", float),
        _get(chat, "updated", float, NoneType),
        list(nodes.values()),
        branch,
        pinned=bool(chat.get("pinned")),
        id=_get(chat, "id", str).removeprefix(TEMPORARY),
        named=bool(chat.get("named")),
        unread=bool(chat.get("unread")),
        trashed=_get(chat, "trashed", float, NoneType),
        folder=_get(chat, "folder", str, NoneType),
        desk=_desk(desk) if desk else None,
        editing=_get(desk, "editing", str, NoneType),
        desk_files=(
            [_file(file, blobs) for file in desk.get("files", ())],
            [_file(file, blobs) for file in desk.get("put_by_files", ())],
        ),
        settings=_settings(chat["settings"]) if chat.get("settings") else None,
        target=Target(*(_get(target, name, str) for name in Target.__match_args__)) if target else None,
    )


def _settings(settings: Table) -> Settings:
    return Settings(
        temperature=_get(settings, "temperature", float, NoneType),
        reply_limit=_get(settings, "reply_limit", int, NoneType),
        **_optional(settings, system="", effort=""),
    )


def _desk(desk: Table) -> Desk:
    bookmark = None
    if mark := desk.get("bookmark"):
        position = Position(*(_get(mark["position"], name, int) for name in Position.__match_args__))
        bookmark = Bookmark(position, _get(mark, "y", int))
    return Desk(_get(desk, "draft", str), bookmark, put_by=_get(desk, "put_by", str))


def _node(message: Table, blobs: Spool) -> Node:
    outcome, error = message.get("outcome"), _get(message, "error", str, NoneType)
    return Node(
        _get(message, "key", str),
        _get(message, "parent", str, NoneType),
        Role(message["role"]),
        [_part(part, blobs) for part in message["parts"]],
        _get(message, "created", float),
        None if outcome is None else Outcome(outcome),
        None if error is None else Failure(error, Remedy(message["remedy"])),
        [_request(request, blobs) for request in message["requests"]],
        _get(message, "deleted", float, NoneType),
        bool(message.get("erased")),
        {
            place: (_get(part, "maker", str, NoneType), _get(part, "opaque", str, NoneType))
            for place, part in enumerate(message["parts"])
            if part.get("maker") or part.get("opaque")
        },
        bool(message.get("pinned")),
        bool(message.get("ends_context")),
        **_optional(message, notes=""),
    )


def _part(part: Table, blobs: Spool) -> Part | File:
    def string(name: str) -> str:
        return str(_get(part, name, str))

    match part["kind"]:
        case "text":
            return Text(string("text"))
        case "reasoning":
            return Reasoning(string("text"), _get(part, "seconds", float))
        case "tool_call":
            return ToolCall(string("id"), string("name"), string("arguments"))
        case "tool_result":
            state = CallState(part.get("state", CallState.DONE))
            return ToolResult(string("call_id"), string("text"), state, **_optional(part, seconds=0.0))
        case "attachment":
            return _file(part, blobs)
    raise ValueError(part["kind"])


def _file(part: Table, blobs: Spool) -> File:
    name, media_type = _get(part, "name", str), _get(part, "media_type", str)
    more = _optional(part, pages="", tokens=0, call_id="")
    return File(name, media_type, partial(_blob, blobs, text(part.get("hash"))), **more)


def _request(request: Table, blobs: Spool) -> Request:
    def held(name: str) -> File | None:
        return File("", "", partial(_blob, blobs, text(request[name]))) if request.get(name) else None

    return Request(
        round=_get(request, "round", int),
        first=_get(request, "first", str, NoneType),
        system=held("system"),
        tools=held("tools"),
        **{name: _get(request, name, str) for name in ("model", "provider", "base_url", "settings")},
        **_optional(request, protocol="openai"),
        **{f"{n}_tokens": _get(request, f"{n}_tokens", int, NoneType) for n in ("input", "output", "cached")},
        **{name: _get(request, name, float, NoneType) for name in ("waited_seconds", "output_seconds")},
    )


def _blob(blobs: Spool, digest: str) -> bytes | None:
    """None if a piece of it is missing or damaged."""
    data = bytearray()
    with suppress(ValueError):
        for piece in blobs.get(digest):
            data += base64.b64decode(piece)
            if len(data) > ATTACHMENT_LIMIT:
                return None
    return bytes(data) if hashlib.sha256(data).hexdigest() == digest else None
