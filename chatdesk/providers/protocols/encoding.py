"""Writes a request's JSON in small steps, as one long call would keep the window from running."""

import json
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from itertools import batched
from typing import Any

from chatdesk.model import Media

Json = dict[str, Any]
Dialect = Mapping[str, Any]

_STEP = 3 * 2**16  # whole groups of Base64
_BATCH = 32  # short messages in one step
_DEEPEST = 8  # media lie no deeper than this, and what does is written in one step
_write = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Base64:
    """Stands for a string in a body until that is written."""

    data: bytes
    prefix: str = ""


def data_url(media: Media) -> Base64:
    return Base64(media.data, f"data:{media.media_type};base64,")


def given(**fields: Any) -> Json:
    """Without the fields that are None or empty. Zero and False are values."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def merged(body: Any, extra: Any) -> Any:
    """A JSON merge patch: objects merge, null removes, and anything else replaces."""
    if not isinstance(extra, Mapping):
        return extra
    result = dict(body) if isinstance(body, Mapping) else {}
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merged(result.get(name), value)
    return result


def to_bytes(body: Json) -> bytes:
    written = BytesIO()  # which, unlike a bytearray, gives its bytes without copying them
    for piece in _pieces(body, 0):
        written.write(piece.encode(errors="replace"))
    return written.getvalue()


def _pieces(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, Base64):
        yield _write(value.prefix)[:-1]
        yield from (
            b64encode(value.data[at : at + _STEP]).decode() for at in range(0, len(value.data), _STEP)
        )
        yield '"'
    elif isinstance(value, str) and len(value) > _STEP:
        yield '"'
        yield from (_write(value[at : at + _STEP])[1:-1] for at in range(0, len(value), _STEP))
        yield '"'
    elif _is_short(value):
        yield _write(value)
    elif isinstance(value, dict) and value and depth < _DEEPEST:
        for place, (name, item) in enumerate(value.items()):
            yield f"{',' if place else '{'}{_write(name)}:"
            yield from _pieces(item, depth + 1)
        yield "}"
    elif isinstance(value, list) and value and depth < _DEEPEST:
        for place, batch in enumerate(batched(value, _BATCH, strict=False)):
            if all(map(_is_short, batch)):
                yield ("," if place else "[") + _write(batch)[1:-1]
                continue
            for number, item in enumerate(batch):
                yield "," if place or number else "["
                yield from _pieces(item, depth + 1)
        yield "]"
    else:
        yield _write(value)


def _is_short(value: Any) -> bool:
    """Most messages are."""
    return type(value) is dict and all(
        type(item) is str and len(item) < _STEP // _BATCH for item in value.values()
    )
