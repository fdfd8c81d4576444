"""Our own format, which loses nothing: JSON Lines of a header, then each chat after its blobs."""

import base64
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from chatdesk.exchange.writers.lines import CHAT_END, one_line
from chatdesk.model import Desk
from chatdesk.store import chats, exporting, folders

VERSION = 1

_PIECE = 3 * 2**16


def write(db: sqlite3.Connection, chat_ids: Sequence[str]) -> Iterator[str]:
    yield one_line({"chatdesk": VERSION, "chats": len(chat_ids), "folders": _folders(db, chat_ids)}) + "\n"
    written: set[str] = set()
    for chat_id in chat_ids:
        for digest in sorted(set(exporting.blob_hashes(db, chat_id)) - written):
            written.add(digest)
            for piece in exporting.blob_pieces(db, digest, _PIECE):
                yield f'{{"blob": "{digest}", "data": "{base64.b64encode(piece).decode()}"}}\n'
        chat = exporting.chat(db, chat_id) | {"desk": _desk(db, chat_id)}
        yield f'{{"chat": {one_line(chat)}, "messages": ['
        for place, message in enumerate(exporting.tree(db, chat_id)):
            yield ", " * bool(place) + one_line(message)
        yield CHAT_END


def _folders(db: sqlite3.Connection, chat_ids: Sequence[str]) -> list[exporting.Row]:
    """An export of some chats tells of no folders but theirs."""
    listed = folders.listed(db)
    if len(chat_ids) < len(exporting.chosen(db, None, everything=True)):
        used = {exporting.chat(db, chat_id)["folder"] for chat_id in chat_ids}
        listed = [folder for folder in listed if folder.name in used]
    return [{"name": folder.name, "collapsed": folder.collapsed} for folder in listed]


def _desk(db: sqlite3.Connection, chat_id: str) -> exporting.Row | None:
    desk = chats.desk(db, chat_id)
    return None if desk == Desk() else asdict(desk) | {"editing": exporting.key_of(db, desk.editing)}
