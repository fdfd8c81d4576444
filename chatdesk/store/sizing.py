"""How much of a model's context each message of a chat's branch would take."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple, Self

from chatdesk.model import (
    Attachment,
    Part,
    Role,
    Text,
    ToolCall,
    ToolResult,
    estimate_tokens,
    source_of,
)
from chatdesk.store.long_text import SIZE

_UNKNOWN_FILE = 1000  # tokens, for an imported file that is not text


class Size(NamedTuple):
    role: str
    tokens: int
    has_files: bool
    pinned: bool
    ends_context: bool
    id: int = 0
    result_tokens: int = 0  # the part of `tokens` that tools returned

    @classmethod
    def of(cls, reply: Sequence[Part]) -> Self:
        """Of a reply that is still growing, by the rule of `sizes`."""

        def tokens(*kinds: type) -> int:
            return estimate_tokens(sum(len(source_of(p).encode()) for p in reply if isinstance(p, kinds)))

        files = sum(part.tokens for part in reply if isinstance(part, Attachment))
        total = tokens(Text, ToolCall, ToolResult) + files
        return cls(Role.ASSISTANT, total, False, False, False, result_tokens=tokens(ToolResult))


def sizes(db: sqlite3.Connection, chat_id: str, stop: int) -> list[Size]:
    """By depth. Reasoning is not counted, as few providers read it again."""
    rows = db.execute(
        f"SELECT role, total({SIZE}) FILTER (WHERE blob_hash ISNULL), total(CASE"
        "  WHEN blob_hash ISNULL THEN 0"
        "  WHEN details ->> 'tokens' THEN details ->> 'tokens'"
        "  WHEN details ->> 'media_type' LIKE 'text/%'"
        "   THEN (SELECT length(data) / 3 FROM blobs WHERE hash = blob_hash)"
        f"  ELSE {_UNKNOWN_FILE} END), pinned, ends_context, id,"
        f" total({SIZE}) FILTER (WHERE kind = 'tool_result')"
        " FROM branches b JOIN messages ON id = b.message_id"
        " LEFT JOIN parts p ON p.message_id = id AND kind != 'reasoning'"
        " WHERE b.chat_id = ? AND depth < ? GROUP BY depth ORDER BY depth",
        (chat_id, stop),
    )
    sizes = []
    for role, text, files, pinned, ends_context, key, results in rows:
        tokens, has_files = estimate_tokens(text) + int(files), bool(files) and role == Role.USER
        sizes.append(Size(role, tokens, has_files, pinned, ends_context, key, estimate_tokens(results)))
    return sizes
