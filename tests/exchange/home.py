"""A data folder to import into and export from, and small exports to feed it."""

import asyncio
import json
import zipfile
from itertools import count
from pathlib import Path

from chatdesk.exchange import exporter, importer
from chatdesk.store import messages
from chatdesk.store.database import Database

SAMPLES = Path(__file__).parents[1] / "cases" / "imports"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8"))
KEY = "FAKE-KEY-DO-NOT-IMPORT"


class Home:
    def __init__(self, folder):
        self.folder, self.db = folder, Database(folder / "data")
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._numbers = count()

    def close(self):
        self._runner.close()
        self.db.close()

    def run(self, coroutine):
        return self._runner.run(coroutine)

    def new_path(self):
        return self.folder / f"file-{next(self._numbers)}"

    def file(self, content):
        path = self.new_path()
        path.write_bytes(as_bytes(content))
        return path

    def zip(self, files):
        with zipfile.ZipFile(path := self.new_path(), "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in files.items():
                packed.writestr(name, as_bytes(content))
        return path

    def bring(self, source):
        """Import a path, or else a file with this content. Returns the three counts."""
        path = source if isinstance(source, Path) else self.file(source)
        self.summary = self.run(importer.import_path(self.db, path))
        return self.summary.imported, self.summary.unchanged, self.summary.skipped

    def export(self, format_name, chat_ids=None, output=None, **options):
        output = output or self.new_path()
        self.run(exporter.export(self.db, format_name, output, chat_ids, **options))
        return output

    def write(self, job, *arguments):
        async def write():
            return await self.db.write(job, *arguments)

        return self.run(write())

    def rows(self, query, *values):
        return self.db.read(lambda db: db.execute(query, values).fetchall())

    def chat_id(self, title="%"):
        ((chat_id,),) = self.rows("SELECT id FROM chats WHERE title LIKE ?", title)
        return chat_id

    def branch(self, title="%"):
        return self.db.read(messages.page, self.chat_id(title))

    def texts(self, title="%"):
        return [message.text for message in self.branch(title)]


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def chatgpt(*paths, key="c", title="Chat", **fields):
    """A chat whose tree has these paths, such as "q1 a1". A word is id and text; the last is current."""
    mapping = {}
    for path in paths:
        parent = None
        for word in path.split():
            mapping.setdefault(
                word, node(parent, "user" if word[0] == "q" else "assistant", word, len(mapping))
            )
            parent = word
    times = {"create_time": 1e9, "update_time": 1e9 + len(mapping)}
    return {"id": key, "title": title, "mapping": mapping, "current_node": parent, **times, **fields}


def node(parent, role, text, second=0, **fields):
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "create_time": 1e9 + second, "content": content}
    return {"parent": parent, "message": message | fields}
