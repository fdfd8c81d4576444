"""JSON Lines of OpenAI messages, a chat a line, with the text of its current branch."""

import sqlite3
from collections.abc import Iterator, Sequence

from chatdesk.exchange.writers.lines import CHAT_END, one_line
from chatdesk.model import Text
from chatdesk.store import exporting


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
