"""Chatbox's backups: one JSON dump of its store, or a zip with a manifest. Each thread becomes a chat."""

from collections.abc import Generator, Iterator, Mapping
from functools import partial
from typing import Any

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member, UnreadableError
from chatdesk.exchange.fields import Table, array, table, tables, text, when, written
from chatdesk.exchange.tree import Entry, Said, SkipError
from chatdesk.model import Outcome, Part, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.phrases import tr
from chatdesk.store.portable import Conversation, File

NAME = "Chatbox"
_MANIFEST = "format=chatbox-backup"
SIGN = rf"{_MANIFEST}|__exported_at|chat-sessions(-list)?|session:[^.]*"

Resources = Mapping[str, tuple[str, Member | None]]  # by storage key: the media type and the file


def read(file: Member, sign: str) -> Generator[Entry]:
    if sign == _MANIFEST:
        yield from _packed(file)
    else:
        for session in _dumped(file):
            yield from _threads(table(session), {})


def _dumped(file: Member) -> Iterator[Any]:
    """The old array of chats can linger beside the keyed ones, as a stale copy."""
    keyed, has_array = set(), False
    for path, kind, session in streams.events(file, lambda path: path.startswith("session:")):
        has_array |= path == "chat-sessions"
        if kind == streams.WHOLE and session is not None:
            keyed.add(path.removeprefix("session:"))
            yield session
    if has_array:
        file.archive.meter.total += file.size
        sessions = streams.items(file, "chat-sessions.item")
        yield from (each for each in sessions if fields.key(table(each).get("id")) not in keyed)


def _packed(manifest: Member) -> Iterator[Entry]:
    resources = {
        text(key): (text(each.get("mimeType")), manifest.beside(text(each.get("path"))))
        for each in map(table, streams.items(manifest, "resources.item"))
        for key in array(each.get("originalStorageKeys"))
    }
    listed = [
        (text(table(each.get("meta")).get("name")), manifest.beside(text(each.get("path"))))
        for each in map(table, streams.items(manifest, "sessions.item", counts=False))
    ]
    manifest.archive.meter.total += sum(file.size for _, file in listed if file)
    for name, file in listed:
        try:
            sessions = list(streams.items(file, "")) if file else [None]
        except UnreadableError:
            sessions = [None]
        yield from _threads({"name": name} | table(sessions[0]), resources)


def _threads(session: Table, resources: Resources) -> Iterator[Entry]:
    live = {"name": session.get("threadName"), "messages": session.get("messages")}
    openings: set[str] = set()
    for thread in [*tables(session.get("threads")), live]:
        title = text(thread.get("name") or session.get("name"))
        pinned = thread is live and bool(session.get("starred"))
        yield Entry(title, partial(_conversation, session, thread, title, pinned, resources, openings))


def _conversation(
    session: Table, thread: Table, title: str, pinned: bool, resources: Resources, openings: set[str]
) -> Conversation:
    """A thread is known by its opening message, as the live one has no id until it is put away."""
    current = tree.chain(_said(each, resources) for each in fields.messages(thread.get("messages")))
    said = _with_forks(current, table(session.get("messageForksHash")), resources)
    if not (opening := next((each.key for each in said if each.role is not Role.SYSTEM), "")):
        raise SkipError(tr("It is empty."))
    if opening in openings:
        opening += f"/{len(openings)}"
    openings.add(opening)
    identity = fields.key(session.get("id")) or fields.digest(session.get("name"), thread["messages"][:2])
    return tree.conversation(
        f"chatbox:{identity}/{opening}", title, said, leaf=current[-1].key, pinned=pinned
    )


def _with_forks(current: list[Said], forks: Table, resources: Resources) -> list[Said]:
    """A fork lists the other ways on from a message. The one in use is left empty, at `position`."""
    said, known = list(current), {each.key for each in current}
    places: dict[str, float] = {}
    for message in said:  # which grows
        for place, other in enumerate(tables(table(forks.get(message.key)).get("lists"))):
            run = tree.chain((_said(each, resources) for each in tables(other.get("messages"))), message.key)
            run = [each for each in run if each.key not in known]  # a stale copy of what is in use
            known.update(each.key for each in run)
            places |= {first.key: place for first in run[:1]}
            said += run

    def place_of(message: Said) -> float:
        return places.get(message.key, fields.number(table(forks.get(message.parent or "")).get("position")))

    return sorted(said, key=place_of)


def _said(message: Table, resources: Resources) -> Said:
    said = Said(fields.key(message.get("id")), None, tree.role(message.get("role")))
    if message.get("isSummary"):
        return said
    content = list(_parts(tables(message.get("contentParts")), resources))
    is_textless = all(part.text.strip() in ("", "...") for part in content if isinstance(part, Text))
    if is_textless and (old := text(message.get("content"))):
        content = [*(part for part in content if not isinstance(part, Text)), Text(old)]
    if not any(isinstance(part, Reasoning) for part in content):
        content.insert(0, Reasoning(text(message.get("reasoningContent"))))
    pictures = [] if any(isinstance(part, File) for part in content) else tables(message.get("pictures"))
    uploads = (_file(each, resources, "") for each in tables(message.get("files")))
    said.parts = [*uploads, *(_file(each, resources, "image/png") for each in pictures), *content]
    said.created, said.model = when(message.get("timestamp")), text(message.get("model"))
    said.error = fields.error(message.get("error"))
    if message.get("generating"):
        said.outcome = Outcome.INTERRUPTED
    elif message.get("finishReason") == "length":
        said.outcome = Outcome.LENGTH
    return said


def _parts(parts: list[Table], resources: Resources) -> Iterator[Part | File]:
    for part in parts:
        match part.get("type"):
            case "text":
                yield Text(text(part.get("text")))
            case "reasoning":
                yield Reasoning(text(part.get("text")), fields.number(part.get("duration")) / 1000)
            case "image":
                yield _file(part, resources, "image/png")
            case "tool-call":
                call_id = text(part.get("toolCallId"))
                yield ToolCall(call_id, text(part.get("toolName")), written(part.get("args")))
                if "result" in part:
                    yield ToolResult(call_id, written(part["result"]))


def _file(item: Table, resources: Resources, usual_type: str) -> File:
    name = text(item.get("name"))
    if found := resources.get(text(item.get("storageKey"))):
        return fields.packed_file(name, *found)
    return fields.linked_file(name, text(item.get("url")), text(item.get("fileType")) or usual_type)
