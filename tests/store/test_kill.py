"""kill -9 at seeded moments. KILLS in the environment says how many, and KILL_SEED which."""

import itertools
import json
import os
import random
import sqlite3
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing

import pytest

from chatdesk.exchange.importer import import_path
from chatdesk.model import Outcome
from chatdesk.store import backups, messages, schema
from tests.server import FakeServer
from tests.store import victim
from tests.store.harness import child

KILLS, SEED = int(os.environ.get("KILLS", "4")), int(os.environ.get("KILL_SEED", "0"))
KILLS_PER_HISTORY = 4
CHATS, LENGTH = 200, 10

# What the victim says, and the range of seconds from that to the kill.
MOMENTS = [("opening", 0, 0.05), ("sent", 0, 0.1), ("opened", 0, 0.6), ("grew", 1.1, 2.0)]


def word(n):
    return f"word{n} "


def write_export(path):
    def node(n):
        content = {"content_type": "text", "parts": [f"Imported {n}"]}
        message = {"id": str(n), "author": {"role": ("user", "assistant")[n % 2]}, "content": content}
        return {"id": str(n), "parent": str(n - 1) if n else None, "message": message}

    mapping = {str(n): node(n) for n in range(LENGTH)}
    chat = {"title": path.stem, "create_time": 1e9, "mapping": mapping, "current_node": str(LENGTH - 1)}
    path.write_text(json.dumps([chat | {"id": f"{path.stem} {n}"} for n in range(CHATS)]))
    return path


def run_and_kill(export, migrations, cue, delay):
    """What the victim said, by kind, and when it was killed."""

    def drip(response):
        for n in itertools.count():
            if over.wait(0.02):
                return
            response.say(word(n))

    quick, slow, over, lines = FakeServer(), FakeServer(), threading.Event(), []
    for _ in range(1000):
        quick.will_say(word(0), word(1))
    threading.Thread(target=drip, args=[slow.will_stream()]).start()
    try:
        with child("-m", "tests.store.victim", quick.url, slow.url, export, migrations) as process:
            killer = threading.Timer(delay, process.kill)
            for line in process.stdout:
                lines.append(json.loads(line))
                if lines[-1][0] == cue and not killer.ident:
                    killer.start()
                    killed = time.time() + delay
            assert killer.finished.wait(10 * bool(killer.ident)), "The victim ended by itself"
            assert process.wait() == -9
    finally:
        over.set()
        quick.close()
        slow.close()
    said = defaultdict(list)
    for kind, *fields in lines:
        said[kind].append(fields)
    return said, killed


def check_replies(store, said, killed):
    assert not said["failed"]
    pages = {chat_id: store.read(messages.page, chat_id) for chat_id in {each[0] for each in said["sent"]}}
    for chat_id, depth in said["sent"]:
        question, reply = pages[chat_id][depth - 1 : depth + 1]
        assert question.text == f"Question {depth // 2}"
        assert reply.text == "".join(map(word, range(reply.text.count(" "))))
    for chat_id, depth, text in said["ended"]:
        assert (pages[chat_id][depth].text, pages[chat_id][depth].outcome) == (text, Outcome.COMPLETE)
    for chat_id, depth, length, when in said["grew"]:
        if when < killed - 1:
            assert len(pages[chat_id][depth].text) >= length


def check_import(store, said, export):
    query = "SELECT count(*) FROM chats c JOIN messages ON chat_id = c.id WHERE title = ? GROUP BY c.id"
    lengths = store.sql(query, export.stem)
    assert len(lengths) >= max(said["imported"], default=[0])[0]
    summary = store.run(import_path(store.db, export))
    assert (summary.imported, summary.unchanged) == (CHATS - len(lengths), len(lengths))
    assert store.sql(query, export.stem) == [(LENGTH,)] * CHATS
    return len(lengths)


@pytest.mark.skipif(os.name != "posix", reason="There is no signal 9")
@pytest.mark.parametrize("first", range(SEED, SEED + KILLS, KILLS_PER_HISTORY))
def test_nothing_that_was_stored_is_lost(store, first, tmp_path, monkeypatch):
    rng, earlier, met = random.Random(first), [], Counter()
    store.say("old", "From before")
    for n, (cue, *delays) in enumerate(rng.sample(MOMENTS, KILLS_PER_HISTORY), 1):
        store.db.close()
        export = write_export(tmp_path / f"export{n}.json")
        said, killed = run_and_kill(export, 3 * n, cue, rng.uniform(*delays))
        earlier.append((said, killed))

        with closing(sqlite3.connect(f"{store.db.path.as_uri()}?mode=ro", uri=True)) as raw:
            if (version := schema.version(raw)) > len(victim.migrations(0)):
                assert raw.execute("SELECT step FROM filler").fetchall() == [(version,)] * victim.ROWS
        monkeypatch.setattr(schema, "MIGRATIONS", victim.migrations(3 * n))
        store.reopen()
        store.check()
        assert store.texts("old") == ["From before"]
        assert all(map(backups.is_good, backups.listed(store.folder)))
        for each in earlier:
            check_replies(store, *each)
        imported = check_import(store, said, export)

        met["migrating"] += not said["opened"]
        met["importing"] += 0 < imported < CHATS
        met["sending"] += bool(said["sent"])
        met["streaming for over a second"] += any(each[-1] < killed - 1 for each in said["grew"])
    print("Killed while", dict(met))
