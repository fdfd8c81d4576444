"""Open WebUI's export: a tree for each chat, with reasoning and tool calls in or beside a reply's text."""

import html
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member
from chatdesk.exchange.fields import Table, table, tables, text, when, written
from chatdesk.exchange.readers import openai
from chatdesk.exchange.tree import Entry, Said
from chatdesk.model import Outcome, Part, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.store.portable import Conversation, File

NAME = "Open WebUI"
SIGN = r"(item\.)?(chat\.(history|messages)|history\.(messages|currentId))"

_FENCE_OR_DETAILS = re.compile(
    r"^(?P<fence>`{3,}+)[^`\n]*\n.*?(?:^(?P=fence)|\Z)|`[^`\n]+`"
    r'|<details type="(?P<kind>reasoning|tool_calls|code_interpreter)"(?P<attributes>[^>]*)>'
    r"\s*(?:<summary>[^<]*</summary>)?(?P<body>.*?)(?:</details>|\Z)",
    re.DOTALL | re.MULTILINE,
)
_ATTRIBUTE = re.compile(r' (\w+)="([^"]*)"')
_QUOTE = re.compile(r"^> ?", re.MULTILINE)


def read(file: Member, sign: str) -> Generator[Entry]:
    for item in streams.items(file, "item" if sign.startswith("item.") else ""):
        title = table(item).get("title") or table(table(item).get("chat")).get("title")
        yield Entry(text(title), partial(_conversation, item, text(title)))


def _conversation(item: Table, title: str) -> Conversation:
    chat = table(item.get("chat")) or item
    history = table(chat.get("history"))
    if nodes := table(history.get("messages")):
        said = [_said(key, table(message)) for key, message in nodes.items()]
    else:
        said = tree.chain(
            _said(text(each.get("id")), each) for each in fields.messages(chat.get("messages", []))
        )
    opening = [(each.key, each.created) for each in said[:1]]
    return tree.conversation(
        f"open-webui:{fields.key(item.get('id')) or fields.digest(title, opening)}",
        title,
        said,
        leaf=text(history.get("currentId")),
        system=text(table(chat.get("params")).get("system") or chat.get("system")),
        created=when(item.get("created_at")),
        updated=when(item.get("updated_at")),
        pinned=bool(item.get("pinned")),
    )


def _said(key: str, message: Table) -> Said:
    role, content = tree.role(message.get("role")), message.get("content")
    parts: list[Part | File] = list(_output(tables(message.get("output"))))
    if not any(isinstance(part, Text) and part.text.strip() for part in parts):
        is_marked = role is Role.ASSISTANT and isinstance(content, str)
        inline = list(_inline(text(content)) if is_marked else openai.content(content))
        parts = [*parts, *(part for part in inline if not parts or isinstance(part, Text))]
    error = message.get("error")
    return Said(
        key,
        text(message.get("parentId")),
        role,
        [*map(_file, tables(message.get("files"))), *parts],
        when(message.get("timestamp")),
        text(message.get("model")),
        fields.error(table(error).get("content") or error),
        Outcome.INTERRUPTED if message.get("done") is False else Outcome.COMPLETE,
    )


def _output(items: list[Table]) -> Iterator[Part]:
    for item in items:
        call_id = text(item.get("call_id") or item.get("id"))
        match item.get("type"):
            case "message":
                yield from (Text(text(part.get("text"))) for part in tables(item.get("content")))
            case "reasoning":
                thought = fields.result(item.get("content") or item.get("summary"))
                yield Reasoning(thought, fields.number(item.get("duration")))
            case "function_call":
                yield ToolCall(call_id, text(item.get("name")), written(item.get("arguments")))
            case "function_call_output":
                yield ToolResult(call_id, fields.result(item.get("output")))


def _inline(content: str) -> Iterator[Part]:
    """Such tags inside code are the reply's own text."""
    start = 0
    for block in _FENCE_OR_DETAILS.finditer(content):
        if block["kind"]:
            yield Text(content[start : block.start()].strip("\n"))
            yield from _details(block["kind"], block["attributes"], html.unescape(block["body"]).strip())
            start = block.end()
    yield Text(content[start:].strip("\n"))


def _details(kind: str, attributes: str, body: str) -> Iterator[Part]:
    values = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(attributes)}
    if kind == "reasoning":
        yield Reasoning(_QUOTE.sub("", body), fields.number(values.get("duration")))
        return
    call_id, is_code = values.get("id", ""), kind == "code_interpreter"
    yield ToolCall(
        call_id, values.get("name", kind), body if is_code else _unquoted(values.get("arguments", ""))
    )
    if result := values.get("output" if is_code else "result", "" if is_code else body):
        yield ToolResult(call_id, _unquoted(result))


def _unquoted(value: str) -> str:
    """Arguments and results are often JSON that was written as a JSON string."""
    with suppress(ValueError):
        return text(streams.loads(value)) or value
    return value


def _file(upload: Table) -> File:
    name = text(upload.get("name"))
    if extracted := text(table(table(upload.get("file")).get("data")).get("content")):
        return fields.text_file(name, extracted)
    kind = text(upload.get("content_type")) or ("image/png" if upload.get("type") == "image" else "")
    return fields.linked_file(name, text(upload.get("url")), kind)
