"""Merges chats from elsewhere into the store, adding what is new and changing nothing that was done here."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from chatdesk.model import Attachment, Folder, Part
from chatdesk.store import branches, chats, folders, options, parts, requests
from chatdesk.store.portable import SYSTEM_KEY, Conversation, File, Node, Request, own_key

_OWN_KEY = re.compile(r"(\d{1,18})@.+")


@dataclass(frozen=True, slots=True)
class Slice:
    """A run of a chat's messages. A chat is readable after each, so an import can end between any two."""

    chat: Conversation
    nodes: Sequence[Node]
    data: Mapping[File, bytes]
    is_last: bool


def add_folders(db: sqlite3.Connection, wanted: Sequence[Folder]) -> None:
    known = {folder.name for folder in folders.listed(db)}
    for folder in wanted:
        if folder.name not in known:
            folders.update(db, replace(folder, id=folders.named(db, folder.name)))


def merge(db: sqlite3.Connection, piece: Slice) -> bool:
    """Whether anything was added."""
    chat = piece.chat
    query = "SELECT id, trashed FROM chats WHERE id = ? OR source_id = ?"
    known = db.execute(query, (chat.id, chat.source_id)).fetchone()
    chat_id, trashed = known or (_add_chat(db, chat), None)
    if trashed not in (None, chat.trashed):
        return False
    tree = _Tree(db, chat_id, piece.data)
    is_untouched, has_more_files = tree.is_untouched(), False
    for node in piece.nodes:
        if message_id := tree.find(node.key):
            has_more_files |= tree.supply_files(message_id, node)
        elif not (known and node.key == SYSTEM_KEY):
            tree.add(node)
    if tree.added:
        on_branch = [node.key for node in piece.nodes if node.key in chat.branch]
        tree.settle(on_branch[-1] if on_branch else None, is_untouched)
        query = "UPDATE chats SET updated = ?1 WHERE id = ?2 AND coalesce(updated < ?1, 1)"
        db.execute(query, (chat.updated, chat_id))
    if chat.desk and (not known or chat.editing in tree.added):
        files, put_by = (tuple(tree.attachment(file) for file in each) for each in chat.desk_files)
        desk = replace(chat.desk, editing=tree.find(chat.editing), files=files, put_by_files=put_by)
        if not known or chats.desk(db, chat_id).draft == desk.draft:
            chats.save_desk(db, chat_id, desk)
    return not known or bool(tree.added) or has_more_files


def _add_chat(db: sqlite3.Connection, chat: Conversation) -> str:
    chat_id = chat.id or chats.new_id()
    folder_id = None if chat.folder is None else folders.named(db, chat.folder)
    state = (chat.pinned, folder_id, chat.unread, chat.trashed)
    db.execute(
        "INSERT INTO chats (id, source_id, created, updated, pinned, folder_id, unread, trashed)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (chat_id, chat.source_id, chat.created, chat.updated, *state),
    )
    chats.rename(db, chat_id, chat.title, named=chat.named)
    if chat.settings or chat.target:
        options.put(db, chat_id, options.Options(chat.target, chat.settings))
    return chat_id


class _Tree:
    """One stored chat, with its messages addressed by key."""

    def __init__(self, db: sqlite3.Connection, chat_id: str, data: Mapping[File, bytes]) -> None:
        self._db, self._chat_id, self._data = db, chat_id, data
        self._last_child: dict[int | None, int] = {}
        self.added: dict[str, int] = {}

    def is_untouched(self) -> bool:
        """Whether the user has neither written in this chat nor moved to another version."""
        query = "SELECT 1 FROM messages WHERE chat_id = ? AND source_id ISNULL"
        has_written = self._db.execute(query, (self._chat_id,)).fetchone()
        query = "SELECT source_leaf FROM chats WHERE id = ?"
        (left_at,) = self._db.execute(query, (self._chat_id,)).fetchone()
        return not has_written and branches.leaf(self._db, self._chat_id) == left_at

    def find(self, key: str | None) -> int | None:
        if key is None:
            return None
        if key in self.added:
            return self.added[key]
        query = "SELECT id FROM messages WHERE chat_id = ? AND source_id = ?"
        if row := self._db.execute(query, (self._chat_id, key)).fetchone():
            return int(row[0])
        if own := _OWN_KEY.fullmatch(key):
            query = "SELECT id, created FROM messages WHERE id = ? AND chat_id = ?"
            row = self._db.execute(query, (int(own[1]), self._chat_id)).fetchone()
        return int(row[0]) if row and own_key(*row) == key else None

    def add(self, node: Node) -> None:
        parent_id, failure = self._living(self.find(node.parent)), node.failure
        state = (
            node.outcome,
            failure and failure.message,
            failure and failure.remedy,
            node.deleted,
            node.erased,
            node.pinned,
            node.ends_context,
            node.notes,
        )
        message_id = self._db.execute(
            "INSERT INTO messages (chat_id, parent_id, source_id, role, created, outcome, error, remedy,"
            " deleted, erased, pinned, ends_context, notes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (self._chat_id, parent_id, node.key, node.role, node.created, *state),
        ).lastrowid
        assert message_id
        self.added[node.key] = message_id
        if node.deleted is None:
            self._last_child[parent_id] = message_id
        parts.insert(self._db, message_id, [self._stored(part) for part in node.parts])
        for place, (maker, opaque) in node.opaque.items():
            query = "UPDATE parts SET maker = ?, opaque = ? WHERE message_id = ? AND place = ?"
            self._db.execute(query, (maker, opaque, message_id, place))
        for request in node.requests:
            self._add_request(message_id, request)

    def supply_files(self, message_id: int, node: Node) -> bool:
        """Give a known message the attachments whose bytes an earlier import lacked."""
        lacks = "message_id = ? AND place = ? AND kind = 'attachment' AND blob_hash ISNULL"
        is_supplied = False
        for place, part in enumerate(node.parts):
            where = (message_id, place)
            if (
                isinstance(part, File)
                and part in self._data
                and self._db.execute(f"SELECT 1 FROM parts WHERE {lacks}", where).fetchone()
            ):
                self._db.execute(f"UPDATE parts SET blob_hash = ? WHERE {lacks}", (self._hash(part), *where))
                is_supplied = True
        return is_supplied

    def attachment(self, file: File) -> Attachment:
        return Attachment(file.name, file.media_type, self._hash(file), file.pages, file.tokens, file.call_id)

    def settle(self, tip: str | None, is_untouched: bool) -> None:
        """An untouched chat goes where its source went. Any other only grows at its end."""
        db, chat_id = self._db, self._chat_id
        if is_untouched and tip in self.added:
            branches.lay(db, chat_id, branches.follow(db, chat_id, self.added[tip]) + 1, ())
        elif below := self._last_child.get(branches.leaf(db, chat_id)):
            branches.follow(db, chat_id, below)
        if is_untouched:
            db.execute("UPDATE chats SET source_leaf = ? WHERE id = ?", (branches.leaf(db, chat_id), chat_id))

    def _living(self, message_id: int | None) -> int | None:
        """The message itself or, if it was deleted, the one that took its children."""
        query = "SELECT parent_id FROM messages WHERE id = ? AND deleted NOTNULL"
        while row := self._db.execute(query, (message_id,)).fetchone():
            (message_id,) = row
        return message_id

    def _add_request(self, message_id: int, request: Request) -> None:
        row = {name: getattr(request, name) for name in requests.COLUMNS} | {
            "message_id": message_id,
            "first_id": self.find(request.first),
            "system_hash": self._hash(request.system),
            "tools_hash": self._hash(request.tools),
        }
        query = f"INSERT OR IGNORE INTO requests ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self._db.execute(query, tuple(row.values()))

    def _stored(self, part: Part | File) -> Part:
        return self.attachment(part) if isinstance(part, File) else part

    def _hash(self, file: File | None) -> str | None:
        return parts.put_blob(self._db, self._data[file]) if file and file in self._data else None
