"""Migrates, sends, streams and imports until it is killed, and prints what it is told is stored.

python -m tests.store.victim QUICK_URL SLOW_URL EXPORT MIGRATIONS
"""

import asyncio
import itertools
import json
import os
import sys
import time
from pathlib import Path

from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Link
from chatdesk.chat.order import Draft, Order
from chatdesk.exchange.importer import import_path
from chatdesk.launches import data_folder
from chatdesk.model import Model, Target
from chatdesk.providers.events import Endpoint
from chatdesk.providers.server import Server
from chatdesk.providers.transport import Transport
from chatdesk.store import backups, parts, schema
from chatdesk.store.database import Database

ROWS = 20_000
_RELEASED = schema.MIGRATIONS


def migrations(count):
    """The real ones, then steps that each take a while and are plain to see if half done."""
    step = (
        "DROP TABLE IF EXISTS filler;\nCREATE TABLE filler (step);\n"
        f"WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {ROWS})"
        " INSERT INTO filler SELECT {} FROM n"
    )
    return (*_RELEASED, *(step.format(len(_RELEASED) + n + 1) for n in range(count)))


def tell(*fields):
    os.write(1, json.dumps(fields).encode() + b"\n")


class Witness:
    def __init__(self):
        self.replies = {}

    def began(self, chat_id, reply):
        self.replies[chat_id] = reply
        tell("sent", chat_id, reply.stored.depth)

    def grew(self, chat_id):
        reply = self.replies[chat_id]
        tell("grew", chat_id, reply.stored.depth, len(reply.message().text), time.time())

    def ended(self, chat_id):
        reply = self.replies[chat_id]
        tell("ended", chat_id, reply.stored.depth, reply.message().text)

    def not_saved(self, chat_id, error, unsent):
        tell("failed", str(error))


async def main(quick, slow, export):
    async def connect(target):
        endpoint = Endpoint(target.base_url)
        return Link(Server(transport, endpoint), endpoint, Model(target.model))

    async def chat(chat_id, url):
        for n in itertools.count():
            await conversations.send(chat_id, Draft(f"Question {n}"), Order(Target("test", url, "tiny")))

    async def bring_in():
        summary = await import_path(db, export, lambda _, summary: tell("imported", summary.imported))
        tell("imported", summary.imported)
        await backups.make(db)

    transport = Transport()
    await transport.warm_up()
    tell("opening")
    db = Database(data_folder())
    tell("opened")
    conversations = Conversations(db, connect, Witness())
    await db.write(parts.fold_leftovers)
    await asyncio.gather(chat(f"short {export.stem}", quick), chat(f"long {export.stem}", slow), bring_in())


if __name__ == "__main__":
    schema.MIGRATIONS = migrations(int(sys.argv[4]))
    asyncio.run(main(*sys.argv[1:3], Path(sys.argv[3])))
