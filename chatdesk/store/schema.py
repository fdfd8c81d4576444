"""The database's format, as a list of migrations. Released ones never change; new ones are appended."""

import sqlite3
from pathlib import Path

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.store import copies

_FIRST = """
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    collapsed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE chats (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL DEFAULT '',
    named INTEGER NOT NULL DEFAULT 0,  -- 0 while the title is only the first words, which a model may improve
    created REAL NOT NULL,
    updated REAL,  -- when the last message was added; NULL while there is only a draft
    pinned INTEGER NOT NULL DEFAULT 0,
    folder_id INTEGER REFERENCES folders ON DELETE SET NULL,
    unread INTEGER NOT NULL DEFAULT 0,
    trashed REAL,
    source_leaf INTEGER,  -- the message at which the last import left the branch
    source_id TEXT UNIQUE  -- of an imported chat: its source's name, and its id or hash there
) STRICT;
CREATE INDEX chats_by_place ON chats (trashed, pinned, folder_id, updated);
CREATE INDEX chats_by_update ON chats (updated);
CREATE INDEX chats_by_folder ON chats (folder_id) WHERE folder_id NOTNULL;

-- Where the user left off in a chat.
CREATE TABLE desks (
    chat_id TEXT PRIMARY KEY REFERENCES chats (id) ON DELETE CASCADE,
    draft TEXT NOT NULL DEFAULT '',
    bookmark TEXT,  -- JSON; NULL for the end
    editing INTEGER,  -- the message that the draft is a new version of
    put_by TEXT NOT NULL DEFAULT ''  -- the draft from before that edit began
) STRICT;

-- A tree for each chat. Another version of a message is a sibling; nothing is overwritten.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    parent_id INTEGER REFERENCES messages,
    role TEXT NOT NULL,
    created REAL NOT NULL,
    outcome TEXT,
    error TEXT,
    remedy TEXT,
    deleted REAL,  -- its children have then moved to its parent
    source_id TEXT,
    erased INTEGER NOT NULL DEFAULT 0  -- deleted, and the trash emptied: only this row is left
) STRICT;
CREATE INDEX messages_by_parent ON messages (parent_id, chat_id);
CREATE UNIQUE INDEX messages_by_source ON messages (chat_id, source_id);
CREATE INDEX messages_in_trash ON messages (deleted) WHERE deleted NOTNULL AND NOT erased;

-- The path from the root to each chat's current leaf, so that any page of it is one range read.
CREATE TABLE branches (
    chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    depth INTEGER NOT NULL,
    message_id INTEGER NOT NULL UNIQUE REFERENCES messages,
    top INTEGER NOT NULL,  -- the estimated lines of all messages above, for the scroll bar
    PRIMARY KEY (chat_id, depth)
) STRICT, WITHOUT ROWID;
CREATE INDEX branches_by_top ON branches (chat_id, top);

CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL) STRICT;

CREATE TABLE parts (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    place INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- text, reasoning, tool_call, tool_result or attachment
    details TEXT,  -- JSON: the kind's other fields
    blob_hash TEXT REFERENCES blobs,
    maker TEXT,  -- the provider that made `opaque`, and the only one that gets it back
    opaque TEXT,
    text TEXT NOT NULL,
    PRIMARY KEY (message_id, place)
) STRICT;
CREATE INDEX parts_by_blob ON parts (blob_hash) WHERE blob_hash NOTNULL;

-- A growing part's text is its row in `parts` followed by these, in order of id.
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL,
    place INTEGER NOT NULL,
    text TEXT NOT NULL,
    FOREIGN KEY (message_id, place) REFERENCES parts ON DELETE CASCADE
) STRICT;
CREATE INDEX chunks_by_part ON chunks (message_id, place);

-- What was asked to get a reply: the path from `first_id` down to the reply's parent.
CREATE TABLE requests (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    round INTEGER NOT NULL DEFAULT 0,
    provider TEXT NOT NULL,
    base_url TEXT NOT NULL,
    model TEXT NOT NULL,
    settings TEXT NOT NULL DEFAULT '{}',
    system_hash TEXT REFERENCES blobs,
    tools_hash TEXT REFERENCES blobs,
    first_id INTEGER,
    input_tokens INTEGER,
    output_tokens INTEGER,
    waited_seconds REAL,  -- until the first output
    output_seconds REAL,  -- from the first output to the last
    PRIMARY KEY (message_id, round)
) STRICT, WITHOUT ROWID;
CREATE INDEX requests_by_system ON requests (system_hash) WHERE system_hash NOTNULL;
CREATE INDEX requests_by_tools ON requests (tools_hash) WHERE tools_hash NOTNULL;

-- The words of each message by its id, and of each title by its chat's number. See index.py.
CREATE VIRTUAL TABLE message_words USING fts5 (
    text, content='', prefix='1 2', tokenize="unicode61 remove_diacritics 2 tokenchars '+#'"
);
CREATE VIRTUAL TABLE title_words USING fts5 (
    text, content='', prefix='1 2', tokenize="unicode61 remove_diacritics 2 tokenchars '+#'"
);

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
"""

_SECOND = """
-- JSON. Tools, and presets, which hold some, are not exported: a file must not grant any.
ALTER TABLE chats ADD COLUMN settings TEXT;
ALTER TABLE chats ADD COLUMN target TEXT;
ALTER TABLE chats ADD COLUMN tools TEXT;
ALTER TABLE chats ADD COLUMN preset TEXT;
ALTER TABLE desks ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE desks ADD COLUMN put_by_files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE messages ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN ends_context INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN notes TEXT NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN words TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN protocol TEXT NOT NULL DEFAULT 'openai';
ALTER TABLE requests ADD COLUMN cached_tokens INTEGER;
CREATE INDEX desks_with_files ON desks (chat_id) WHERE files != '[]' OR put_by_files != '[]';
CREATE VIEW desk_blobs AS SELECT chat_id, value AS hash
    FROM desks, json_tree('[' || files || ',' || put_by_files || ']')
    WHERE (files != '[]' OR put_by_files != '[]') AND key = 'hash' AND value NOTNULL;
"""

MIGRATIONS: tuple[str, ...] = (_FIRST, _SECOND)


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def refuse_newer(db: sqlite3.Connection, path: Path) -> None:
    if version(db) > len(MIGRATIONS):
        raise UserError(
            tr("{} was written by a newer chatdesk. Upgrade to open it; it is unchanged.").format(path)
        )


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Bring the file up to date, after copying it. Another process may be doing the same."""
    if not 0 < version(db) < len(MIGRATIONS):
        upgrade(db)
        return
    with copies.locked(path.parent):
        if version(db) < len(MIGRATIONS):
            copy = copies.make(db, path.parent, copies.Kind.BEFORE_UPGRADE)
            for older in copies.listed(path.parent):  # or an upgrade that keeps failing would fill the disk
                if older.kind is copy.kind and older != copy:
                    older.path.unlink()
            upgrade(db)


def upgrade(db: sqlite3.Connection) -> None:
    """Run the migrations that are due, each in a transaction."""
    found = version(db)
    for number, script in enumerate(MIGRATIONS[found:], found + 1):
        with db:
            db.execute("BEGIN IMMEDIATE")
            if version(db) < number:
                for statement in script.split(";\n"):  # executescript() would commit first
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {number}")
