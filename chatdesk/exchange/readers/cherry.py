"""Cherry Studio's backups up to version 5: one `data.json`, with titles, messages and their blocks apart."""

import posixpath
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member
from chatdesk.exchange.fields import Table, array, table, tables, text, when, written
from chatdesk.exchange.spool import Spool, spool
from chatdesk.exchange.tree import Entry, Said
from chatdesk.exchange.writers.markdown import fenced
from chatdesk.model import Outcome, Part, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.store.portable import Conversation, File

NAME = "Cherry Studio"
_STATE = "localStorage.persist:cherry-studio"
SIGN = rf"{_STATE}|indexedDB\.(topics|message_blocks)"

ENDINGS = {"paused": Outcome.STOPPED, "pending": Outcome.INTERRUPTED, "error": Outcome.ERROR}

Uploads = Mapping[str, Member]


def read(file: Member, sign: str) -> Generator[Entry]:
    topics, uploads = _topics(file), uploads_of(file)
    file.archive.meter.total += file.size
    with spool() as blocks:
        for block in map(table, streams.items(file, "indexedDB.message_blocks.item")):
            with suppress(RecursionError):
                blocks.add(text(block.get("id")), written(block))
        for stored in map(table, streams.items(file, "indexedDB.topics.item")):
            topic = topics.pop(fields.key(stored.get("id")), {}) | stored
            yield Entry(text(topic.get("name")), partial(_conversation, topic, blocks, uploads))
        for topic in topics.values():  # the first versions kept the messages here
            yield Entry(text(topic.get("name")), partial(_conversation, topic, blocks, uploads))


def uploads_of(file: Member) -> Uploads:
    """The files under `Data/`, by their ids."""
    members = file.archive.members.values()
    return {posixpath.splitext(each.name)[0]: each for each in members if "Data/" in each.path}


def _topics(file: Member) -> dict[str, Table]:
    """The app's state is JSON in a string, whose values are again. Only the assistants are taken from it."""
    state = _decoded(_decoded(next(streams.items(file, _STATE, counts=False), None)).get("assistants"))
    found: dict[str, Table] = {}
    for assistant in [table(state.get("defaultAssistant")), *tables(state.get("assistants"))]:
        for topic in tables(assistant.get("topics")):
            prompt = "\n\n".join(filter(None, (text(each.get("prompt")) for each in (assistant, topic))))
            found[fields.key(topic.get("id"))] = {"messages": []} | topic | {"prompt": prompt}
    return found


def _decoded(value: Any) -> Table:
    with suppress(ValueError, RecursionError):
        return table(streams.loads(value) if isinstance(value, str) else value)
    return {}


def _conversation(topic: Table, blocks: Spool, uploads: Uploads) -> Conversation:
    messages = [each for each in fields.messages(topic.get("messages")) if each.get("type") != "clear"]
    said = tree.chain(_said(message, blocks, uploads) for message in messages)
    leaf = _place_alternatives(said, messages)
    return tree.conversation(
        f"cherry-studio:{fields.key(topic.get('id')) or fields.digest(messages[:1])}",
        text(topic.get("name")),
        said,
        leaf=leaf,
        system=text(topic.get("prompt")),
        created=when(topic.get("createdAt")),
        pinned=bool(topic.get("pinned")),
    )


def _place_alternatives(said: list[Said], messages: list[Table]) -> str | None:
    """Replies to one question are versions, and the chat goes on from the shown one. Returns the leaf."""
    rows: dict[tuple[bool, str], list[tuple[Said, Table]]] = {}
    for each, message in zip(said, messages, strict=True):
        asked = text(message.get("askId")) if each.role is Role.ASSISTANT else ""
        rows.setdefault((bool(asked), asked or each.key), []).append((each, message))
    above = None
    for row in rows.values():
        for each, _ in row:
            each.parent = above
        above = next((each for each, message in row if message.get("foldSelected")), row[0][0]).key
    return above


def _said(message: Table, blocks: Spool, uploads: Uploads) -> Said:
    own = [_decoded(block) for key in array(message.get("blocks")) for block in blocks.get(text(key))]
    content = [part for block in own for part in parts_of(block, uploads)]
    if not own:  # up to version 3
        content = [
            *(_file(each, uploads) for each in tables(message.get("files"))),
            Reasoning(text(message.get("reasoning_content"))),
            Text(text(message.get("content"))),
        ]
    errors = (block.get("error") or True for block in own if block.get("type") == "error")
    return Said(
        fields.key(message.get("id")),
        None,
        tree.role(message.get("role")),
        content,
        when(message.get("createdAt")),
        text(table(message.get("model")).get("id") or message.get("modelId")),
        fields.error(next(errors, message.get("error"))),
        ENDINGS.get(text(message.get("status")), Outcome.COMPLETE),
    )


def parts_of(block: Table, uploads: Uploads) -> Iterator[Part | File]:
    content = text(block.get("content"))
    match block.get("type"):
        case "main_text":
            yield Text(content)
        case "thinking":
            yield Reasoning(content, fields.number(block.get("thinking_millsec")) / 1000)
        case "code" if content:
            yield Text(fenced(content, text(block.get("language"))))
        case "image" | "file" if isinstance(block.get("file"), dict):
            yield _file(block["file"], uploads)
        case "image":
            drawn = table(table(block.get("metadata")).get("generateImageResponse")).get("images")
            urls = array(drawn) or [block.get("url")]
            yield from (fields.linked_file("", text(url), "image/png") for url in urls)
        case "tool":
            call_id = text(block.get("toolId"))
            raw = table(table(block.get("metadata")).get("rawMcpToolResponse"))
            arguments = written(block.get("arguments") or raw.get("arguments"))
            yield ToolCall(call_id, text(block.get("toolName")), arguments)
            if result := block.get("content"):
                yield ToolResult(call_id, fields.result(table(result).get("content") or result))


def _file(upload: Table, uploads: Uploads) -> File:
    name = text(upload.get("origin_name") or upload.get("name"))
    return fields.packed_file(name, "", uploads.get(text(upload.get("id"))))
