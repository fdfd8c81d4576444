"""The sidebar's folders."""

import sqlite3

from chatdesk.model import Folder, UserError
from chatdesk.phrases import tr


def listed(db: sqlite3.Connection) -> list[Folder]:
    rows = db.execute("SELECT id, name, collapsed FROM folders ORDER BY name COLLATE NOCASE")
    return [Folder(key, name, bool(collapsed)) for key, name, collapsed in rows]


def awaiting(db: sqlite3.Connection, chat_id: str) -> str | None:
    """The name of the folder that a chat will be in, while it has no message."""
    unsent = "SELECT folder_id FROM chats WHERE id = ? AND updated ISNULL"
    row = db.execute(f"SELECT name FROM folders WHERE id = ({unsent})", (chat_id,)).fetchone()
    return str(row[0]) if row else None


def named(db: sqlite3.Connection, name: str) -> int:
    """The id of the folder with this name, which is made if there is none."""
    row = db.execute("SELECT id FROM folders WHERE name = ?", (name,)).fetchone()
    return int(
        (row or db.execute("INSERT INTO folders (name) VALUES (?) RETURNING id", (name,)).fetchone())[0]
    )


def update(db: sqlite3.Connection, folder: Folder) -> None:
    if db.execute("SELECT 1 FROM folders WHERE name = ? AND id != ?", (folder.name, folder.id)).fetchone():
        raise UserError(tr("There is a folder “{}” already.").format(folder.name))
    query = "UPDATE folders SET name = ?, collapsed = ? WHERE id = ?"
    db.execute(query, (folder.name, folder.collapsed, folder.id))


def remove(db: sqlite3.Connection, folder_id: int) -> None:
    """Its chats stay."""
    db.execute("DELETE FROM folders WHERE id = ?", (folder_id,))
