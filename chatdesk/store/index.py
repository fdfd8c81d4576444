"""Keeps the search index in step with the text.

The index stores no text, so a row can only be removed by giving the very words that it was added with.
A change to `spaced` therefore needs a migration that rebuilds it.
"""

import re
import sqlite3

MESSAGES, TITLES = "message_words", "title_words"

_OWN_WORD = re.compile("[+#\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]")


def spaced(text: str) -> str:
    """Each CJK character, `+` and `#` becomes a word, so that a phrase finds any run of them."""
    return _OWN_WORD.sub(r" \g<0> ", text)


def add(db: sqlite3.Connection, table: str, key: int, text: str) -> None:
    if text.strip():
        db.execute(f"INSERT INTO {table} (rowid, text) VALUES (?, ?)", (key, spaced(text)))


def remove(db: sqlite3.Connection, table: str, key: int, text: str) -> None:
    if text.strip():
        db.execute(f"INSERT INTO {table} ({table}, rowid, text) VALUES ('delete', ?, ?)", (key, spaced(text)))
