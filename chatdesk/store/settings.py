"""Small named values, stored as JSON."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any


def get(db: sqlite3.Connection, name: str) -> Any:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else None


def get_many(db: sqlite3.Connection, names: Sequence[str]) -> dict[str, Any]:
    """Those of them that are stored."""
    rows = db.execute(f"SELECT name, value FROM settings WHERE name IN ({','.join('?' * len(names))})", names)
    return {name: json.loads(value) for name, value in rows}


def put(db: sqlite3.Connection, name: str, value: Any) -> None:
    db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
