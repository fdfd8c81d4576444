"""Values out of other programs' JSON, where any field may be missing or of another type."""

import base64
import hashlib
import json
import mimetypes
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from chatdesk.exchange.archive import Member
from chatdesk.files.reading import ATTACHMENT_LIMIT
from chatdesk.providers.output import mend_surrogates
from chatdesk.store.portable import File

Table = dict[str, Any]

_KEY_LIKE = re.compile(r"\bsk-[\w-]{8,}|[\w-]{32,}|(?=[\w-]{0,31}[A-Z]{2})[\w-]{20,}", re.ASCII)
LAST_SECOND = 2**35  # in the year 3058; a larger time is in milliseconds


def text(value: Any) -> str:
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else mend_surrogates(value)


def key(value: Any) -> str:
    """An id, which older files have as a number."""
    return str(value) if isinstance(value, int) else text(value)


def table(value: Any) -> Table:
    return value if isinstance(value, dict) else {}


def array(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def tables(value: Any) -> list[Table]:
    return [item for item in array(value) if isinstance(item, dict)]


def messages(value: Any) -> list[Table]:
    """Unlike other fields, these must be there: a chat without them is damaged, not empty."""
    if not isinstance(value, list):
        raise TypeError("no messages")
    return tables(value)


def number(value: Any) -> float:
    """Zero for anything but a sensible amount."""
    try:
        return float(value) if 0 < float(value) < 2**53 else 0.0
    except TypeError, ValueError, OverflowError:
        return 0.0


def when(value: Any) -> float | None:
    """From seconds, milliseconds or ISO 8601."""
    if not (seconds := number(value)):
        try:
            moment = datetime.fromisoformat(text(value))
        except ValueError:
            return None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    while seconds > LAST_SECOND:
        seconds /= 1000
    return seconds if seconds > 0 else None


def written(value: Any) -> str:
    """A tool's arguments or result, as text."""
    if value is None or isinstance(value, str):
        return text(value)
    return text(json.dumps(value, ensure_ascii=False, default=float))


def result(value: Any) -> str:
    """What a tool gave: its text, where it is a list of text blocks."""
    blocks = tables(value)
    if blocks and all(isinstance(block.get("text"), str) for block in blocks):
        return "\n\n".join(text(block["text"]) for block in blocks)
    return written(value or None)


def error(value: Any) -> str:
    """Only its message, less whatever looks like a key: errors quote the requests that failed."""
    message = text(value) or text(table(value).get("message"))
    return _KEY_LIKE.sub("…", message) or ("The reply failed." if value else "")


def digest(*values: Any) -> str:
    """An id for what came without one."""
    hasher = hashlib.sha256()
    for value in values:
        hasher.update(json.dumps(value, sort_keys=True, default=float).encode())
    return hasher.hexdigest()[:32]


def packed_file(name: str, media_type: str, member: Member | None) -> File:
    return _file(name, media_type, member.read if member else lambda: None)


def text_file(name: str, content: str) -> File:
    """An upload of which only the extracted text was kept."""
    return _file(name or "text.txt", "text/plain", lambda: content.encode() or None)


def linked_file(name: str, url: str, media_type: str = "") -> File:
    """Only a data URL brings its bytes. No other address is fetched, or kept: it may hold a token."""
    header, is_data, payload = url.partition(";base64,") if url.startswith("data:") else ("", "", "")

    def read() -> bytes | None:
        if not is_data or len(payload) * 3 // 4 > ATTACHMENT_LIMIT:
            return None
        code = payload.replace("\n", "").replace("\r", "")
        try:  # in pieces, as no other thread runs during one
            return b"".join(
                base64.b64decode(code[at : at + 2**20] + "==") for at in range(0, len(code), 2**20)
            )
        except ValueError:
            return None

    return _file(name, header[5:].partition(";")[0] if is_data else media_type, read)


def _file(name: str, media_type: str, read: Callable[[], bytes | None]) -> File:
    if "/" not in media_type:
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    stem = "image" if media_type.startswith("image/") else "file"
    return File(name or stem + (mimetypes.guess_extension(media_type) or ""), media_type, read)
