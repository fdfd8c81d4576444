"""Puts parts of a chat on the clipboard."""

import asyncio
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QClipboard, QGuiApplication

from chatdesk import markup
from chatdesk.model import Message, Position, Role
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.bubble import Bubble


def put(text: str, html: bytes = b"", mode: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
    data = QMimeData()
    data.setText(text)
    if html:
        data.setData("text/html", html)
    QGuiApplication.clipboard().setMimeData(data, mode)


def rich(fragments: Iterable[str]) -> bytes:
    """HTML for `put`."""
    body = [fragment.encode(errors="replace") for fragment in fragments if fragment]
    return b"".join([b'<meta charset="utf-8">', *body]) if body else b""


def plain_text(source: str, role: Role, *, cut_off: bool) -> str:
    return markup.excerpt(markup.Document.of(source, typed=role is Role.USER, cut_off=cut_off))[0]


async def between(branch: Branch, start: Position, end: Position) -> tuple[str, bytes]:
    """A range as plain text and as HTML. Most of it may never have been laid out, so a thread reads it."""
    messages, toggled = await branch.read(start.depth, end.depth + 1), set(branch.toggled)

    def join() -> tuple[str, bytes]:
        excerpts = list(_excerpts(messages, toggled, start, end))
        return "\n\n".join(text for text, _ in excerpts if text), rich(html for _, html in excerpts)

    return await asyncio.to_thread(join)


def _excerpts(
    messages: Iterable[Message], toggled: set[tuple[int, int]], start: Position, end: Position
) -> Iterator[tuple[str, str]]:
    first, last = (start.depth, start.part), (end.depth, end.part)
    for message in messages:
        bubble = Bubble(message, None, toggled)
        for place, section in enumerate(bubble.sections):
            here = (message.depth, place)
            if first <= here <= last and section.size and bubble.is_open(place):
                for _ in section.scan(message):
                    pass
                yield markup.excerpt(
                    section.document,
                    (start.piece, start.offset) if here == first else None,
                    (end.piece, end.offset) if here == last else None,
                )
