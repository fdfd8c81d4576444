"""ChatGPT's data export: a tree for each chat, in which thoughts and tool traffic are nodes of their own."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member
from chatdesk.exchange.fields import Table, array, table, tables, text, when
from chatdesk.exchange.tree import Entry, Said, SkipError
from chatdesk.model import Outcome, Part, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.phrases import tr
from chatdesk.store.portable import Conversation, File

NAME = "ChatGPT"
SIGN = r"((conversations\.)?item\.)?mapping"

_FILE_ID = re.compile(r"file[-_][A-Za-z0-9]+")
_MARKER = re.compile("\ue200([^\ue200\ue201]*)(?:\ue201|$)|【[^【】†]{1,40}†[^【】]*】")
_PRIVATE = "\ue200\ue201\ue202\ue203\ue204\ue205\ue206"
_LEFTOVER = re.compile(f"[{_PRIVATE}]")
_CANVAS = re.compile(r"^:::writing\{.*\}[ \t]*\n((?s:.*?))(?:\n:::[ \t]*$|\Z)", re.MULTILINE)
_ENDINGS = {"interrupted": Outcome.STOPPED, "max_tokens": Outcome.LENGTH, "content_filter": Outcome.FILTERED}


class _Assets:
    """The archive's files, by the id with which their names begin."""

    def __init__(self, file: Member) -> None:
        self._names = table(streams.whole(file.beside("conversation_asset_file_names.json")))
        members = file.archive.members.values()
        self._members = {found[0]: each for each in members if (found := _FILE_ID.match(each.name))}

    def file(self, file_id: str, upload: Table, kind: str = "") -> File:
        name, member = text(upload.get("name")), self._members.get(file_id)
        if member and not name:
            name = text(self._names.get(member.name)) or member.name.removesuffix(".dat")
        media_type = text(upload.get("mime_type")) or ("" if "." in name else kind)
        return fields.packed_file(name.rpartition("/")[2], media_type, member)

    def __contains__(self, file_id: str) -> bool:
        return file_id in self._members


def read(file: Member, sign: str) -> Generator[Entry]:
    assets = _Assets(file)
    for chat in streams.items(file, sign.rpartition(".")[0]):
        yield Entry(text(table(chat).get("title")), partial(_conversation, chat, assets))


def _conversation(chat: Table, assets: _Assets) -> Conversation:
    if not isinstance(chat.get("mapping"), dict):
        raise SkipError(tr("It is damaged: its messages are missing."))
    nodes = {key: table(node) for key, node in chat["mapping"].items()}
    model = text(chat.get("default_model_slug"))
    said = {key: _said(key, node, assets, model) for key, node in nodes.items()}
    for message in said.values():
        _pair_result(message, said.get(message.parent or ""))
    places = {text(key): at for node in nodes.values() for at, key in enumerate(array(node.get("children")))}
    identity = fields.key(chat.get("conversation_id") or chat.get("id"))
    return tree.conversation(
        f"chatgpt:{identity or fields.digest(chat.get('create_time'), chat.get('title'))}",
        text(chat.get("title")),
        sorted(said.values(), key=lambda message: (places.get(message.key, 0), message.created or 0)),
        leaf=text(chat.get("current_node")),
        created=when(chat.get("create_time")),
        updated=when(chat.get("update_time")),
        pinned=bool(chat.get("is_starred") or chat.get("pinned_time")),
    )


def _said(key: str, node: Table, assets: _Assets, model: str) -> Said:
    message = table(node.get("message"))
    content, metadata = table(message.get("content")), table(message.get("metadata"))
    author, kind = table(message.get("author")).get("role"), content.get("content_type")
    said = Said(key, text(node.get("parent")), tree.role(author), created=when(message.get("create_time")))
    if metadata.get("is_visually_hidden_from_conversation"):
        return said
    said.model = text(metadata.get("model_slug")) or model
    recipient = text(message.get("recipient")) or "all"
    if author == "tool":
        result = _plain(content)
        said.parts = [*([ToolResult("", result)] if result else []), *_files(content, metadata, assets)]
    elif recipient != "all" and said.role is Role.ASSISTANT:
        said.parts = [ToolCall(key, recipient, _plain(content))]
    elif kind == "thoughts":
        said.parts = [Reasoning("\n\n".join(_thoughts(content)))]
    elif kind in ("text", "multimodal_text"):
        words = (_unmarked(each) if said.role is Role.ASSISTANT else each for each in _words(content))
        said.parts = [*_files(content, metadata, assets), *(Text(each) for each in words if each.strip())]
        said.outcome = _outcome(message, metadata)
    said.is_step = said.role is Role.ASSISTANT and not any(isinstance(part, Text) for part in said.parts)
    return said


def _pair_result(message: Said, parent: Said | None) -> None:
    """A tool's answer names no call: it follows it."""
    match message.parts, parent and parent.parts:
        case [ToolResult(_, result), *files], [ToolCall(call_id) | ToolResult(call_id), *_]:
            message.parts = [ToolResult(call_id, result), *files]


def _outcome(message: Table, metadata: Table) -> Outcome:
    unfinished = Outcome.STOPPED if message.get("status") == "in_progress" else Outcome.COMPLETE
    return _ENDINGS.get(text(table(metadata.get("finish_details")).get("type")), unfinished)


def _words(content: Table) -> list[str]:
    """A voice chat has its words in objects."""
    return [
        text(part.get("text") if isinstance(part, dict) else part) for part in array(content.get("parts"))
    ]


def _plain(content: Table) -> str:
    return "\n".join(filter(None, [*_words(content), text(content.get("text")), text(content.get("result"))]))


def _thoughts(content: Table) -> Iterator[str]:
    for thought in tables(content.get("thoughts")):
        if summary := text(thought.get("summary")):
            yield f"**{summary}**"
        if body := text(thought.get("content")):
            yield body


def _files(content: Table, metadata: Table, assets: _Assets) -> Iterator[Part | File]:
    uploads = {text(upload.get("id")): upload for upload in tables(metadata.get("attachments"))}
    for part in tables(content.get("parts")):
        pointer = text((table(part.get("audio_asset_pointer")) or part).get("asset_pointer"))
        is_image = part.get("content_type") == "image_asset_pointer"
        if (found := _FILE_ID.search(pointer.partition("://")[2])) and (is_image or found[0] in assets):
            yield assets.file(found[0], uploads.pop(found[0], {}), "image/png" if is_image else "audio/wav")
    yield from (assets.file(file_id, upload) for file_id, upload in uploads.items())


def _unmarked(source: str) -> str:
    """Citations go, with the spaces before them. A marker that stands for words leaves those."""
    if not any(sign in source for sign in ("†", ":::", *_PRIVATE)):
        return source
    kept, start = [], 0
    for marker in _MARKER.finditer(source):
        before, words = source[start : marker.start()], _marked_words(*(marker[1] or "").split("\ue202"))
        kept.append(before + words if words else before.rstrip(" "))
        start = marker.end()
    return _CANVAS.sub(r"\1", _LEFTOVER.sub("", "".join([*kept, source[start:]])))


def _marked_words(kind: str, *arguments: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        if kind.endswith("entity"):
            return text(streams.loads(arguments[0])[1])
        if kind == "genui":
            widgets = table(streams.loads(arguments[0])).items()
            return "".join(
                f"$${each['content']}$$" for name, each in widgets if name.startswith("math_block")
            )
    if arguments and kind in ("url", "link_title", "video"):
        is_link = arguments[-1].startswith(("http://", "https://")) and len(arguments) > 1
        return f"[{arguments[0]}]({arguments[-1]})" if is_link else arguments[0]
    return ""
