"""JSON Lines of OpenAI messages, a chat a line, with the text of its current branch."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence

from chatdesk.exchange.writers import CHAT_END
from chatdesk.model import Text
from chatdesk.store import exporting

_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029]")


def write(db: sqlite3.Connection, chat_ids: Sequence[str]) -> Iterator[str]:
    for chat_id in chat_ids:
        yield f'{{"title": {one_line(exporting.chat(db, chat_id)["title"])}, "messages": ['
        comma = ""
        for message in exporting.branch(db, chat_id):
            texts = (part.text.strip() for part in message.parts if isinstance(part, Text))
            if content := "\n\n".join(filter(None, texts)):
                yield comma + one_line({"role": message.role, "content": content})
                comma = ", "
        yield CHAT_END


def one_line(value: object) -> str:
    """JSON with nothing that any reader takes for a line's end, or a terminal for a command."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
