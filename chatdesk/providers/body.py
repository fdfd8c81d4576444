"""The body of a successful response as events, whether it is a stream or one JSON document."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

from chatdesk.providers.sse import SseDecoder, SseEvent, check_event_size, utf8_size

DONE = "[DONE]"
WHOLE = "whole document"  # the name of the one event of a body that is no stream

_JSON = json.JSONDecoder(strict=False)


def parse_json(text: str) -> Any:
    """The value, or None if the text is not JSON."""
    try:
        return _JSON.decode(text)
    except ValueError, RecursionError:
        return None


def as_dict(value: Any) -> dict[str, Any]:
    """Servers leave out, null or mistype any field; these read such a field as empty."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int:
    return value if type(value) is int and 0 <= value < 2**53 else 0


def dig(value: Any, *path: str) -> Any:
    for name in path:
        value = as_dict(value).get(name)
    return value


class BodyDecoder:
    """Goes by the body's first character, because servers and proxies mislabel Content-Type."""

    def __init__(self) -> None:
        self._utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._sse = SseDecoder()
        self._first = ""
        self._document: list[str] = []
        self._document_size = 0

    def feed(self, chunk: bytes) -> Iterator[SseEvent]:
        text = self._utf8.decode(chunk)
        self._first = self._first or text.lstrip()[:1]
        if self._first in ("{", "[", "<"):
            self._document.append(text)
            self._document_size += utf8_size(text)
            check_event_size(self._document_size)
            return
        for event in self._sse.feed(text):
            check_event_size(utf8_size(event.data))
            yield event
        check_event_size(self._sse.unfinished_size)

    def end(self) -> list[SseEvent]:
        if self._document:
            return [SseEvent(WHOLE, "".join(self._document).strip())]
        return [event for event in self._sse.end() if event.data.strip() == DONE or parse_json(event.data)]
