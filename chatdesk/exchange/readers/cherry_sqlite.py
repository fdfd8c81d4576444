"""Cherry Studio's backups from version 6 on, which are copies of its databases. SQLite came with 7."""

import io
import os
import posixpath
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member, UnreadableError
from chatdesk.exchange.fields import Table, table, tables, text, when, written
from chatdesk.exchange.readers import cherry
from chatdesk.exchange.tree import Entry, Said, SkipError
from chatdesk.model import Outcome, Part, Reasoning, Text, ToolCall, ToolResult, UserError
from chatdesk.phrases import tr
from chatdesk.store.portable import Conversation, File

NAME = cherry.NAME
SIGN = "appName=Cherry Studio"


def read(file: Member, sign: str) -> Generator[Entry]:
    if file.beside("data.json"):
        return
    found = [each for each in file.archive.members.values() if each.name == "cherrystudio.sqlite"]
    if not found:
        raise UserError(
            tr(
                "This is a Cherry Studio backup of a kind that cannot be read: it has its chats only "
                "in a browser's database. Update Cherry Studio to version 2, back up again, and "
                "import that."
            )
        )
    uploads, meter = cherry.uploads_of(file), file.archive.meter
    meter.total += found[0].size
    try:
        with _opened(found[0]) as db:
            db.row_factory = sqlite3.Row
            rows = defaultdict(list)
            for row, topic_id in db.execute("SELECT rowid, topic_id FROM message"):
                rows[topic_id].append(row)
            prompts = {each.get("id"): text(each.get("prompt")) for each in _table(db, "assistant")}
            pinned = {each.get("entity_id") for each in _table(db, "pin")}
            for topic in _select(db, "SELECT * FROM topic"):
                topic["prompt"] = text(topic.get("prompt")) or prompts.get(topic.get("assistant_id"))
                topic["is_pinned"] = topic.get("is_pinned") or topic.get("id") in pinned
                own = rows.get(topic.get("id"), [])
                meter.advance(found[0].size // max(1, len(rows)))
                yield Entry(text(topic.get("name")), partial(_conversation, db, topic, own, uploads))
    except sqlite3.Error as error:
        raise UnreadableError(tr("Could not read this Cherry Studio backup: {}.").format(error)) from error


@contextmanager
def _opened(member: Member) -> Iterator[sqlite3.Connection]:
    """The database holds keys, so its copy loses its name before a byte is written, or stays in memory."""
    if os.name == "posix":
        with tempfile.NamedTemporaryFile(delete=False) as copy:
            path = Path(copy.name)
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&nolock=1", uri=True)) as db:
                path.unlink()
                _copy(member, copy)
                yield db
    else:
        _copy(member, memory := io.BytesIO())
        with closing(sqlite3.connect(":memory:")) as db:
            db.deserialize(memory.getbuffer())
            yield db


def _copy(member: Member, target: IO[bytes]) -> None:
    member.copy_to(target)
    target.seek(18)
    target.write(b"\1\1")  # out of WAL mode, which needs a file with a name
    target.flush()


def _select(db: sqlite3.Connection, query: str, *values: Any) -> Iterator[Table]:
    return map(dict, db.execute(query, values))


def _table(db: sqlite3.Connection, name: str) -> Iterator[Table]:
    """One that only some versions have."""
    if db.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (name,)).fetchone():
        yield from _select(db, f"SELECT * FROM {name}")


def _conversation(
    db: sqlite3.Connection, topic: Table, rows: list[int], uploads: cherry.Uploads
) -> Conversation:
    if topic.get("deleted_at"):
        raise SkipError(tr("It was deleted."))
    messages = (each for row in rows for each in _select(db, "SELECT * FROM message WHERE rowid = ?", row))
    return tree.conversation(
        f"cherry-studio:{fields.key(topic.get('id'))}",
        text(topic.get("name")),
        sorted((_said(message, uploads) for message in messages), key=lambda each: each.created or 0),
        leaf=fields.key(topic.get("active_node_id")),
        system=text(topic.get("prompt")),
        created=when(topic.get("created_at")),
        pinned=bool(topic["is_pinned"]),
    )


def _said(message: Table, uploads: cherry.Uploads) -> Said:
    role, created = tree.role(message.get("role")), when(message.get("created_at"))
    said = Said(fields.key(message.get("id")), fields.key(message.get("parent_id")), role, created=created)
    if message.get("role") == "root" or message.get("deleted_at"):
        return said
    data = table(streams.loads(message["data"]))
    parts = tables(data.get("parts"))
    said.parts = [
        *(each for part in parts for each in _parts(part, uploads)),
        *(each for block in tables(data.get("blocks")) for each in cherry.parts_of(block, uploads)),
    ]
    said.model = text(message.get("model_id")).rpartition("::")[2]
    said.error = fields.error(next((p.get("data") for p in parts if p.get("type") == "data-error"), None))
    said.outcome = cherry.ENDINGS.get(text(message.get("status")), Outcome.COMPLETE)
    return said


def _parts(part: Table, uploads: cherry.Uploads) -> Iterator[Part | File]:
    kind = text(part.get("type"))
    if kind == "text":
        yield Text(text(part.get("text")))
    elif kind == "reasoning":
        yield Reasoning(text(part.get("text")))
    elif kind == "file":
        name, url, media_type = (text(part.get(field)) for field in ("filename", "url", "mediaType"))
        file_id = text(table(table(part.get("providerMetadata")).get("cherry")).get("fileEntryId"))
        member = uploads.get(file_id or posixpath.splitext(posixpath.basename(url))[0])
        yield (
            fields.packed_file(name, media_type, member)
            if member
            else fields.linked_file(name, url, media_type)
        )
    elif kind == "dynamic-tool" or kind.startswith("tool-"):
        call_id, name = text(part.get("toolCallId")), text(part.get("toolName")) or kind.removeprefix("tool-")
        yield ToolCall(call_id, name, written(part.get("input")))
        if (result := part.get("output", part.get("errorText"))) is not None:
            yield ToolResult(call_id, fields.result(result))
