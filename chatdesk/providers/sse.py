"""Server-sent events: text in, finished events out, however the text was cut."""

import re
from typing import NamedTuple

from chatdesk.phrases import tr

EVENT_LIMIT = 32 * 2**20

_LINE_END = re.compile(r"\r\n|\r|\n")  # not splitlines(), which also cuts at characters that JSON allows


class TooLargeError(Exception):
    """Something in a stream is past its limit. The text names the limit."""


class SseEvent(NamedTuple):
    name: str
    data: str


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def check_event_size(size: int) -> None:
    if size > EVENT_LIMIT:
        raise TooLargeError(
            tr("The server sent an event over the limit of {} MiB.").format(EVENT_LIMIT >> 20)
        )


class SseDecoder:
    def __init__(self) -> None:
        self._line: list[str] = []  # the unfinished line
        self._line_size = 0
        self._after_cr = False
        self._name = self._error = ""
        self._data: list[str] = []
        self._bare: list[str] = []  # JSON with no field name, which is how Gemini breaks off with an error
        self._data_size = 0

    @property
    def unfinished_size(self) -> int:
        """Bytes held for the event that is still arriving."""
        return self._line_size + self._data_size

    def feed(self, text: str) -> list[SseEvent]:
        if not text:
            return []
        straddles, self._after_cr = self._after_cr and text[0] == "\n", text[-1] == "\r"
        if straddles:
            text = text[1:]
        *lines, rest = _LINE_END.split(text) if "\r" in text else text.split("\n")
        if lines and self._line:
            lines[0] = "".join([*self._line, lines[0]])
            self._line, self._line_size = [], 0
        if rest:
            self._line.append(rest)
            self._line_size += utf8_size(rest)
        return [event for line in lines if (event := self._take(line))]

    def end(self) -> list[SseEvent]:
        """The last event, if the body ended before its blank line. It may be incomplete."""
        return self.feed("\r\n\r\n")

    def _take(self, line: str) -> SseEvent | None:
        if not line:
            event = SseEvent(self._name, "\n".join(self._data))
            if self._bare:
                bare, self._bare = "".join(self._bare), []
                self._error = self._error or (bare if '"error"' in bare else "")
            if self._error:
                event = SseEvent("error", self._error)
            self._name, self._error, self._data, self._data_size = "", "", [], 0
            return event if event.data else None
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if field == "event":
            self._name = value
        elif field == "data":
            self._data.append(value)
            self._data_size += utf8_size(line)
        elif field == "error" and value:  # older llama.cpp
            self._error = value
        elif self._bare or line[0] in "{[":
            self._bare.append(line)
            self._data_size += utf8_size(line)
        return None
