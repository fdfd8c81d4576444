"""OpenAI messages: an array of them, an object with `messages`, or an array or lines of such objects."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member
from chatdesk.exchange.fields import Table, array, table, tables, text, written
from chatdesk.exchange.tree import Entry, Said
from chatdesk.model import Part, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.phrases import later, tr
from chatdesk.store.portable import Conversation, File

NAME = later("OpenAI message files")
SIGN = r"(item\.)?(role|messages)"


def read(file: Member, sign: str) -> Generator[Entry]:
    if sign == "item.role":
        yield Entry(file.name, partial(_conversation, list(streams.items(file, "item"))))
    elif sign == "role":
        yield Entry(
            file.name, lambda: _conversation([streams.loads(line) for _, line in streams.lines(file)])
        )
    elif has_lines(file):
        for number, line in streams.lines(file):
            yield Entry(tr("Line {}").format(number), partial(_line, line))
    else:
        for chat in streams.items(file, sign.rpartition(".")[0]):
            yield Entry(text(table(chat).get("title")), partial(_conversation, chat))


def has_lines(file: Member) -> bool:
    """Whether a line after the first starts a chat, which in one JSON document only an array's items do."""
    with closing(streams.lines(file, counts=False)) as lines:
        first, *others = [line for _, line in islice(lines, 5)] or [""]
    is_array = first.lstrip().startswith("[") and not first.rstrip().endswith("]")
    return not is_array and any(line.startswith(('{"', '[{"')) and '"messages"' in line for line in others)


def _line(line: str) -> Conversation:
    return _conversation(streams.loads(line))


def _conversation(chat: Any) -> Conversation:
    """With no ids, a chat is known by all that it says."""
    messages = fields.messages(chat if isinstance(chat, list) else chat["messages"])
    said: list[Said] = []
    for message in messages:
        if message.get("role") not in ("tool", "function"):
            said.append(_said(message, text(table(chat).get("model"))))
            continue
        if not said or said[-1].role is not Role.ASSISTANT:
            said.append(Said("", None, Role.ASSISTANT, is_step=True))
        call_id = text(message.get("tool_call_id") or message.get("name"))
        said[-1].parts = [*said[-1].parts, ToolResult(call_id, fields.result(message.get("content")))]
    title = text(table(chat).get("title"))
    return tree.conversation(f"openai:{fields.digest(title, *messages)}", title, tree.chain(said))


def _said(message: Table, model: str) -> Said:
    role, calls = tree.role(message.get("role")), tables(message.get("tool_calls"))
    if old_call := table(message.get("function_call")):
        calls.append({"id": old_call.get("name"), "function": old_call})
    words = [*content(message.get("content")), Text(text(message.get("refusal")))]
    thought = Reasoning(text(message.get("reasoning_content") or message.get("reasoning")))
    is_step = role is Role.ASSISTANT and not any(isinstance(p, Text) and p.text.strip() for p in words)
    return Said("", None, role, [thought, *words, *map(tool_call, calls)], model=model, is_step=is_step)


def tool_call(call: Table) -> ToolCall:
    function = table(call.get("function"))
    return ToolCall(text(call.get("id")), text(function.get("name")), written(function.get("arguments")))


def content(value: Any) -> Iterator[Part | File]:
    for part in array(value) or [value]:
        kind = text(table(part).get("type"))
        inner = table(part).get(kind)
        if kind == "image_url":
            yield fields.linked_file("", text(table(inner).get("url") or inner), "image/png")
        elif kind == "input_audio":
            sound = table(inner)
            yield fields.linked_file(
                "", f"data:audio/{text(sound.get('format'))};base64,{text(sound.get('data'))}"
            )
        elif kind == "file":
            name, data = text(table(inner).get("filename")), text(table(inner).get("file_data"))
            yield fields.linked_file(
                name, data if data.startswith("data:") or not data else f"data:;base64,{data}"
            )
        else:
            yield Text(text(part) or text(table(part).get("text") or table(part).get("refusal")))
