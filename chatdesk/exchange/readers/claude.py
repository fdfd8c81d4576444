"""Claude's data export: each chat has one array of messages, with all its branches mixed."""

import re
from collections.abc import Generator, Iterator
from functools import partial

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member
from chatdesk.exchange.fields import Table, table, tables, text, when, written
from chatdesk.exchange.tree import Entry, Said, SkipError
from chatdesk.model import Outcome, Part, Reasoning, Text, ToolCall, ToolResult, UserError
from chatdesk.phrases import tr
from chatdesk.store.portable import Conversation, File

NAME = "Claude"
LINKS = "data_files.item.export_url"  # the sign of a download that only tells where the real ones are
SIGN = rf"(item\.)?chat_messages|{LINKS}"

_NOTICE = re.compile(r"\n*```\n[^\n`]*(?:not|isn.t yet) supported on [^\n`]*\n```\n*")
_ENDINGS = {"user_canceled": Outcome.STOPPED, "max_tokens": Outcome.LENGTH, "refusal": Outcome.FILTERED}


def read(file: Member, sign: str) -> Generator[Entry]:
    if sign == LINKS:
        raise UserError(
            tr(
                "{} holds no chats, only links to Claude's downloads. Download the conversations zip "
                "that it lists, and import that."
            ).format(file.name)
        )
    for chat in streams.items(file, sign.rpartition(".")[0]):
        yield Entry(text(table(chat).get("name")), partial(_conversation, chat))


def _conversation(chat: Table) -> Conversation:
    messages, title = fields.messages(chat.get("chat_messages")), text(chat.get("name"))
    said = tree.chain(_said(message, text(chat.get("model"))) for message in messages)
    if not title and not any(isinstance(p, Text) and p.text for each in said for p in each.parts):
        raise SkipError(tr("It is empty."))
    for each, message in zip(said, messages, strict=True):
        if "parent_message_uuid" in message:
            each.parent = text(message["parent_message_uuid"])
    return tree.conversation(
        f"claude:{text(chat.get('uuid')) or fields.digest(chat.get('created_at'), messages[:1])}",
        title,
        said,
        leaf=text(chat.get("current_leaf_message_uuid")),
        created=when(chat.get("created_at")),
        updated=when(chat.get("updated_at")),
        pinned=bool(chat.get("is_starred")),
    )


def _said(message: Table, model: str) -> Said:
    key, blocks = text(message.get("uuid")), tables(message.get("content"))
    content = list(_parts(key, blocks))
    if not any(isinstance(part, Text) and part.text for part in content):
        flat = _NOTICE.sub("\n\n", text(message.get("text")))
        for thought in (part.text for part in content if isinstance(part, Reasoning)):
            flat = flat.replace(thought, "", 1)
        content.append(Text(flat.strip()))
    outcome = _ENDINGS.get(text(message.get("stop_reason")), Outcome.COMPLETE)
    role, created = tree.role(message.get("sender")), when(message.get("created_at"))
    return Said(key, None, role, [*_files(message), *content], created, model, outcome=outcome)


def _parts(key: str, blocks: list[Table]) -> Iterator[Part]:
    call_id = ""
    for place, block in enumerate(blocks):
        match block.get("type"):
            case "text" | "voice_note":
                yield Text(text(block.get("text")).removeprefix(" "))
            case "thinking":
                start, stop = when(block.get("start_timestamp")), when(block.get("stop_timestamp"))
                yield Reasoning(
                    text(block.get("thinking")), max(0.0, stop - start) if start and stop else 0.0
                )
            case "tool_use":
                call_id = text(block.get("id")) or f"{key}-{place}"
                yield ToolCall(call_id, text(block.get("name")), written(block.get("input")))
            case "tool_result":
                yield ToolResult(
                    text(block.get("tool_use_id")) or call_id, fields.result(block.get("content"))
                )


def _files(message: Table) -> Iterator[File]:
    """An upload is in `attachments` with its text, or in `files` by name alone, or in both."""
    names = {""}
    for upload in tables(message.get("attachments")):
        name, content = text(upload.get("file_name")), text(upload.get("extracted_content"))
        names.add(name)
        if name or content:
            yield fields.text_file(name, content)
    for upload in tables(message.get("files")):
        if (name := text(upload.get("file_name"))) not in names:
            yield fields.packed_file(name, "", None)
