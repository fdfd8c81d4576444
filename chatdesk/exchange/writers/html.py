"""A chat's current branch as one web page, which runs no script and fetches nothing."""

import base64
import sqlite3
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import assert_never

from chatdesk.exchange.writers import labels
from chatdesk.model import Attachment, Message, Part, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.store import exporting
lazy from chatdesk.exchange.writers.formulas import typeset
lazy from chatdesk.markup import to_html

_PIECE = 3 * 2**16
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # an SVG can hold a script
_HEAD = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
"""


def write(db: sqlite3.Connection, chat_ids: Sequence[str]) -> Iterator[str]:
    title = exporting.chat(db, chat_ids[0])["title"] if len(chat_ids) == 1 else "Chats"
    yield _HEAD.format(title=escape(title), style=files(__package__).joinpath("page.css").read_text("utf-8"))
    for chat_id in chat_ids:
        chat = exporting.chat(db, chat_id)
        yield f'<header><h1 dir="auto">{escape(chat["title"])}</h1>{labels.date(chat["created"])}</header>\n'
        for message in exporting.branch(db, chat_id):
            speaker = escape(labels.speaker(message))
            yield f'<article class="{message.role}"><h2>{speaker}</h2><div dir="auto">'
            for part in message.parts:
                yield from _part(db, part, message)
            if ending := labels.ending(message):
                yield f'<p class="ending">{escape(ending)}</p>'
            yield "</div></article>\n"
    yield "</body>\n</html>\n"


def _part(db: sqlite3.Connection, part: Part, message: Message) -> Iterator[str]:
    match part:
        case Text(text) if message.role is Role.ASSISTANT:
            yield _rendered(text, message)
        case Text(text):
            yield f'<p class="typed">{escape(text.strip())}</p>'
        case Reasoning(text):
            yield _folded("Reasoning", _rendered(text, message))
        case ToolCall(_, name, arguments):
            yield _folded(f"Tool call: {name}", f"<pre>{escape(arguments)}</pre>")
        case ToolResult(_, text):
            yield _folded(labels.result(part), f"<pre>{escape(text)}</pre>")
        case Attachment():
            yield from _attachment(db, part)
        case _:
            assert_never(part)


def _folded(label: str, body: str) -> str:
    return f"<details><summary>{escape(label)}</summary>{body}</details>"


def _rendered(source: str, message: Message) -> str:
    return typeset(to_html(source, cut_off=message.is_cut_off))


def _attachment(db: sqlite3.Connection, file: Attachment) -> Iterator[str]:
    name = escape(file.name)
    if file.hash is None:
        yield f'<p><span class="file">{name}</span></p>'
        return
    is_picture = file.media_type in _PICTURES
    yield (
        f'<p><img alt="{name}" src="data:{file.media_type};base64,'
        if is_picture
        else f'<p><a class="file" download="{name}" href="data:application/octet-stream;base64,'
    )
    yield from (base64.b64encode(piece).decode() for piece in exporting.blob_pieces(db, file.hash, _PIECE))
    yield '"></p>' if is_picture else f'">{name}</a></p>'
