"""Takes a key out of a reply that echoes it, however the deltas cut it."""

from dataclasses import replace

from chatdesk.providers.events import Emit, Event, Finished, ReasoningDelta, TextDelta, ToolCallDelta

MASK = "[key]"
_SHOWN = 3  # a key's first characters may pass, or ordinary words that begin alike would be held back

Delta = TextDelta | ReasoningDelta | ToolCallDelta


class Censor:
    def __init__(self, emit: Emit, key: str) -> None:
        self._emit, self._key = emit, key
        self._matched = 0  # how much of the key the stream ends with
        self._last: Delta | None = None

    def take(self, event: Event) -> None:
        if not isinstance(event, Delta):
            self.flush()
            if isinstance(event, Finished) and self._key in event.replay:
                event = replace(event, replay="")
            return self._emit(event)
        if self._matched and (type(event), getattr(event, "index", 0)) != (
            type(self._last),
            getattr(self._last, "index", 0),
        ):
            self.flush()
        text = event.arguments if isinstance(event, ToolCallDelta) else event.text
        if not self._matched and self._key[0] not in text:
            return self._emit(event)
        key, passed, self._last = self._key, min(self._matched, _SHOWN), event
        text = key[: self._matched] + text
        if text.startswith(key):
            text = key[:passed] + MASK + text[len(key) :]
        text = text.replace(key, MASK)
        self._matched = _overlap(text, key)
        return self._say(text[passed : len(text) - max(self._matched - _SHOWN, 0)])

    def flush(self) -> None:
        held, self._matched = self._key[_SHOWN : self._matched], 0
        if held:
            self._say(held)

    def _say(self, text: str) -> None:
        if isinstance(self._last, ToolCallDelta):
            self._emit(replace(self._last, arguments=text))
        elif self._last and text:
            self._emit(type(self._last)(text))


def _overlap(text: str, key: str) -> int:
    """The length of the longest beginning of the key that the text ends with."""
    start = max(len(text) - len(key), -1)
    while (start := text.find(key[0], start + 1)) >= 0:
        if key.startswith(text[start:]):
            return len(text) - start
    return 0
