"""A chat's current branch as Markdown, with each message's source as it was written."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from typing import assert_never

from chatdesk.exchange.writers import labels
from chatdesk.model import Attachment, Part, Reasoning, Text, ToolCall, ToolResult
from chatdesk.store import exporting

_MARKS = re.compile(r"[\\`*_\[\]<>#$~&|]")
_FENCE = re.compile(r"^(`{3,}|~{3,})(.*)$", re.MULTILINE)


def write(db: sqlite3.Connection, chat_ids: Sequence[str]) -> Iterator[str]:
    for place, chat_id in enumerate(chat_ids):
        chat = exporting.chat(db, chat_id)
        yield "\n" * bool(place) + f"# {_plain(chat['title'])}\n\n{labels.date(chat['created'])}\n"
        for message in exporting.branch(db, chat_id):
            yield f"\n## {_plain(labels.speaker(message))}\n"
            yield from (f"\n{_part(part)}\n" for part in message.parts)
            if ending := labels.ending(message):
                yield f"\n*{_plain(ending)}*\n"


def _part(part: Part) -> str:
    match part:
        case Text(text):
            return _closed(text.strip("\n"))
        case Reasoning(text):
            return "\n".join(
                f"> {line}".rstrip() for line in ["**Reasoning**", "", *text.strip().split("\n")]
            )
        case ToolCall(_, name, arguments):
            return f"**Tool call: {_plain(name)}**\n\n{fenced(arguments)}"
        case ToolResult(_, text):
            return f"**{labels.result(part)}**" + f"\n\n{fenced(text)}" * bool(text)
        case Attachment(name):
            return f"**Attachment:** {_plain(name)}"
        case _:
            assert_never(part)


def _plain(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def fenced(text: str, language: str = "") -> str:
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}{language}\n{text}\n{fence}"


def _closed(text: str) -> str:
    """A reply that stopped inside a code block would take the rest of the chat into it."""
    opened = ""
    for fence, rest in _FENCE.findall(text):
        if not opened and "`" not in rest:
            opened = fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{opened}" if opened else text
