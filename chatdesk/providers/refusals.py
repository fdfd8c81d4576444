"""Tells from a server's words what it has refused: the chat's length, a setting, or an extra of ours."""

import re
from collections.abc import Mapping
from typing import Any

from chatdesk.model import Remedy, Settings
from chatdesk.providers.body import as_dict

_TOO_LONG = (
    r"(?<!less than the .)context.(length|window|size|limit)"
    r"|(prompt|input) is too long|maximum (prompt|model) length"
    r"|input token count|input tokens exceed|model token limit|range of input length|prompt exceeds max"
    r"|reduce the length of the messages|chat is longer than"
)
_WINDOW = (
    r"(?:n_ctx|(?:context|prompt|model) length (?:is|of(?: only)?)|context size|tokens allowed|token limit"
    r"|configured limit of|input length should be \[1,|longer than the|\d(?: tokens)? >)[ :(]*(\d[\d,]{2,12})"
    r"|(\d{3,12}) maximum context"
)
_CANNOT_SEE = "variant .image_url|image.{0,30} (not|only) supported|support (image|vision)|not a multimodal"
_SETTINGS = {
    Remedy.TEMPERATURE: "temperature",
    Remedy.REPLY_LIMIT: "max.?(completion|output|new)?.?tokens",
    Remedy.EFFORT: "effort|reasoning|think|budget",
}


def words_of(message: str, document: Mapping[str, Any]) -> str:
    """The message, and the fields in which some servers name the fault."""
    error = as_dict(document.get("error")) or document
    fields = [(name, error.get(name)) for name in ("param", "code", "type", "n_ctx")]
    return " ".join(
        [message, *(f"{name}: {value}" for name, value in fields if isinstance(value, str | int))]
    )


def is_too_long(words: str) -> bool:
    return bool(re.search(_TOO_LONG, words, re.I))


def is_lasting(words: str) -> bool:
    """Local servers report these faults of a request as failures of their own."""
    return bool(re.search(f"{_TOO_LONG}|{_CANNOT_SEE}|must alternate", words, re.I))


def extras_named(words: str, extras: Mapping[str, str]) -> list[str]:
    return [name for name, pattern in extras.items() if re.search(pattern, words, re.I)]


def explain(words: str, settings: Settings) -> tuple[Remedy | None, int | None]:
    """What the user can change, if the words say; and the model's window, if it is too small and named."""
    if re.search(_CANNOT_SEE, words, re.I):
        return Remedy.SIGHT, None
    if not is_too_long(words):
        if words.startswith("HTTP 413"):
            return Remedy.SIZE, None
        suspects = [each for each in _SETTINGS if getattr(settings, each.value) not in (None, "")]
        return next((each for each in suspects if re.search(_SETTINGS[each], words, re.I)), None), None
    found = re.search(_WINDOW, words, re.I)
    window = int((found[1] or found[2]).replace(",", "")) if found else None
    if window and (settings.reply_limit or 0) >= window:  # no chat would be short enough
        return Remedy.REPLY_LIMIT, None
    return Remedy.CONTEXT, window or None
