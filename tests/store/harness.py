"""A real database that tests can use without awaiting."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from chatdesk.model import Role, Target, Text
from chatdesk.store import chats, index, messages, parts, search
from chatdesk.store.database import Database

TARGET = Target("local", "http://server.invalid/v1", "tiny")
ROOT = Path(__file__).parents[2]


class Store:
    def __init__(self, runner, folder):
        self.run, self.folder, self.db = runner.run, folder, Database(folder)

    def reopen(self):
        self.db.close()
        self.db = Database(self.folder)

    def read(self, job, *args):
        return self.db.read(job, *args)

    def write(self, job, *args, **kwargs):
        async def write():
            return await self.db.write(job, *args, **kwargs)

        return self.run(write())

    def sql(self, query, *values):
        return self.write(lambda db: db.execute(query, values).fetchall())

    def say(self, chat_id, *contents, depth=messages.END):
        """Add messages, each a text or a list of parts. Returns the last."""

        def add(db, content, at):
            content = [Text(content)] if isinstance(content, str) else content
            chats.touch(db, chat_id, chats.first_words(getattr(content[0], "text", "")))
            return messages.add(db, chat_id, Role.USER, content, at)

        return [self.write(add, content, depth + n) for n, content in enumerate(contents)][-1]

    def texts(self, chat_id):
        return [message.text for message in self.read(messages.page, chat_id)]

    def found(self, text, limit=50):
        """The hits in messages."""
        return [hit for hit in self.read(search.search, text, limit) if hit.message_id]

    def files_with(self, text):
        """Asked of another process, as closing a file here would drop SQLite's locks on it."""
        script = (
            "import sys, pathlib; text = sys.stdin.buffer.read()\n"
            "for p in pathlib.Path(sys.argv[1]).rglob('*'):\n"
            "    if p.is_file() and text in p.read_bytes(): print(p.name)"
        )
        command = [sys.executable, "-S", "-c", script, self.folder]
        return subprocess.check_output(command, input=text.encode()).decode().split()

    def check(self):
        self.write(check)


def check(db):
    """The file is sound, and the index holds exactly the words of the text."""
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    ids = db.execute("SELECT id FROM messages").fetchall()
    texts = {
        index.MESSAGES: [(key, parts.indexed_text(db, key)) for (key,) in ids],
        index.TITLES: db.execute("SELECT number, title FROM chats").fetchall(),
    }
    for table, rows in texts.items():
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
        with closing(sqlite3.connect(":memory:")) as fresh:
            fresh.execute(*db.execute("SELECT sql FROM sqlite_schema WHERE name = ?", (table,)).fetchone())
            for key, text in rows:
                index.add(fresh, table, key, text)
            assert _words(db, table) == _words(fresh, table)


def _words(db, table):
    db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{table}_ USING fts5vocab (main, {table}, instance)")
    return db.execute(f"SELECT * FROM {table}_").fetchall()


def damage(path):
    """Overwrite the pages of the table of parts, in a file that is closed."""
    with closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'parts'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


@contextmanager
def child(*arguments, **environment):
    """Another Python, with pipes both ways, which is killed at the end."""
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        env=os.environ | environment,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
