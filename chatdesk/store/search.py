"""Finds chats by their titles and messages."""

import re
import sqlite3
from collections import Counter
from dataclasses import dataclass

from chatdesk.store.chats import LISTED
from chatdesk.store.query import Query

PER_CHAT = 3
_CANDIDATES = 3000  # the index is in order of storing, so this many of its matches are put in order of date
_BEFORE, _AFTER = 30, 130  # characters of a snippet, from the start of the match


@dataclass(frozen=True, slots=True)
class Hit:
    chat_id: str
    title: str
    message_id: int | None  # None for a hit in the title
    snippet: str
    marks: tuple[tuple[int, int], ...]  # the start and end of each match in the snippet
    needle: str  # the match as it stands in the message


def search(db: sqlite3.Connection, text: str, limit: int) -> list[Hit]:
    """Titles, then messages on any version, each newest first."""
    wanted = Query(text)
    if limit < 1 or not wanted.expression:
        return []
    titles = db.execute(
        "SELECT id, title FROM title_words CROSS JOIN chats ON number = title_words.rowid"
        f" WHERE title_words MATCH ? AND {LISTED} ORDER BY updated DESC LIMIT ?",
        (wanted.expression, limit),
    )
    hits = [Hit(chat_id, title, None, *_cut([title], wanted)) for chat_id, title in titles]
    for message_id, chat_id in _newest_messages(db, wanted.expression, limit - len(hits)):
        (title,) = db.execute("SELECT title FROM chats WHERE id = ?", (chat_id,)).fetchone()
        rows = db.execute(
            "SELECT kind, text || words FROM parts WHERE message_id = ? ORDER BY place", (message_id,)
        )
        texts = [text for _, text in sorted(rows, key=lambda row: row[0] != "text")]
        hits.append(Hit(chat_id, title, message_id, *_cut(texts, wanted)))
    return hits


def _newest_messages(db: sqlite3.Connection, expression: str, limit: int) -> list[tuple[int, str]]:
    if not limit:
        return []
    rows = db.execute(
        "SELECT m.created, m.id, chat_id FROM message_words"
        " CROSS JOIN messages m ON m.id = message_words.rowid CROSS JOIN chats c ON c.id = chat_id"
        f" WHERE message_words MATCH ? AND deleted ISNULL AND {LISTED} ORDER BY message_words.rowid DESC",
        (expression,),
    )
    found: list[tuple[float, int, str]] = []
    per_chat: Counter[str] = Counter()
    while len(found) < limit and (batch := rows.fetchmany(_CANDIDATES)):
        for row in sorted(batch, reverse=True):
            if per_chat[row[-1]] < PER_CHAT:
                per_chat[row[-1]] += 1
                found.append(row)
    rows.close()
    return [row[1:] for row in sorted(found, reverse=True)[:limit]]


def _cut(texts: list[str], wanted: Query) -> tuple[str, tuple[tuple[int, int], ...], str]:
    """The snippet round a match in the first text that has one, its marks, and that match."""
    matches = ((text, *span) for text in texts if (span := wanted.find(text)))
    text, start, end = next(matches, ("".join(texts[:1]), 0, 0))
    first, last = max(start - _BEFORE, 0), start + _AFTER
    lead = text[first:start]
    if first:
        lead = "…" + re.sub(r"^[A-Za-z]+", "", lead).lstrip()
    snippet = " ".join((lead + text[start:last]).split()) + "…" * (last < len(text))
    return snippet, wanted.find_all(snippet), text[start:end]
