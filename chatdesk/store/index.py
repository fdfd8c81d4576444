"""Keeps the search index in step with the text.

The index stores no text, so a row can only be removed by giving the very words that it was added with.
A change to `spaced` therefore needs a migration that rebuilds it.
"""

import re
import sqlite3
from itertools import groupby
from operator import itemgetter

from chatdesk.store import long_text

MESSAGES, TITLES = "message_words", "title_words"

OWN_WORDS = "+#\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"

# Compiled on first use, as that takes milliseconds. Spacing a run takes 80 bytes a character, so it is short.
_OWN_WORDS = f"[{OWN_WORDS}][{OWN_WORDS}]{{0,999}}"  # a pattern that starts with a repeat is slow to search
_TEXTS = {
    MESSAGES: "SELECT message_id, text || words FROM parts ORDER BY message_id, place",
    TITLES: "SELECT number, title FROM chats ORDER BY number",
}
_MOST_LEVELS = 1500  # in SQLite 3.40 each `optimize` adds two, and an index with 2,000 reads as corrupt


def spaced(text: str) -> str:
    """Each CJK, Thai or Lao character, `+` and `#` becomes a word, so that a phrase finds any run of them."""
    return re.sub(_OWN_WORDS, lambda run: f" {' '.join(run[0])} ", text)


def add(db: sqlite3.Connection, table: str, key: int, text: str) -> None:
    _enter(db, f"INSERT INTO {table} (rowid, text) VALUES (?, {{}})", key, text)


def remove(db: sqlite3.Connection, table: str, key: int, text: str) -> None:
    _enter(db, f"INSERT INTO {table} ({table}, rowid, text) VALUES ('delete', ?, {{}})", key, text)


def purge(db: sqlite3.Connection) -> None:
    """Drop the words of removed rows, which FTS5 otherwise keeps as marks of their removal."""
    for table in _TEXTS:
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        (levels,) = db.execute(f"SELECT block FROM {table}_data WHERE id = 10").fetchone()
        # An empty level is two zero bytes. The marks are only dropped by a merge into the last level.
        if levels.endswith(b"\0\0") or len(levels) > 2 * _MOST_LEVELS:
            _rebuild(db, table)


def _enter(db: sqlite3.Connection, query: str, key: int, text: str) -> None:
    if text and not text.isspace():
        long_text.write(db, query, [key], map(spaced, long_text.slices(text)))


def _rebuild(db: sqlite3.Connection, table: str) -> None:
    db.execute(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
    for key, rows in groupby(db.execute(_TEXTS[table]), itemgetter(0)):
        add(db, table, key, "\n".join(text for _, text in rows))
