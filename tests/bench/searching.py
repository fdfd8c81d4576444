"""Times search, a backup and emptying the trash in 10,000 chats with 200,000 messages.

python -m tests.bench.searching [FOLDER]    a history in FOLDER is made once and used again
"""

import asyncio
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median

from chatdesk.model import Role, Text
from chatdesk.store import backups, chats, messages, search, trash
from chatdesk.store.database import FILE_NAME, Database

CHATS, LENGTH, WORDS, HITS = 10_000, 20, 100_000, 50


class Language:
    """Words drawn by Zipf's law, the commonest first."""

    def __init__(self, words, space, stop):
        self.words, self._space, self._stop = list(dict.fromkeys(words)), space, stop
        self._weights = zipf(len(self.words))

    def text(self, rng, length):
        words = rng.choices(self.words, cum_weights=self._weights, k=length)
        return "".join(self._space.join(words[at : at + 12]) + self._stop for at in range(0, length, 12))


def zipf(count):
    return list(accumulate(1 / rank for rank in range(2, count + 2)))


def languages():
    """English is the words of Python's manual, then blends of them. Chinese is words of 3,755 characters."""
    rng = random.Random(1)
    real = [
        word for word, _ in Counter(re.findall("[a-z]+", " ".join(topics.values()).lower())).most_common()
    ]
    blends = (rng.choice(real)[:5] + rng.choice(real)[-4:] for _ in range(WORDS))
    characters = [bytes([0xB0 + n // 94, 0xA1 + n % 94]).decode("gb2312") for n in range(3755)]
    rng.shuffle(characters)
    weights = zipf(len(characters))
    runs = (
        rng.choices(characters, cum_weights=weights, k=rng.choice([1, 2, 2, 2, 3, 4])) for _ in range(WORDS)
    )
    english = [*real[:500], "C++", "C#", "café", *real[500:], *blends]
    return Language(english, " ", ". "), Language(map("".join, runs), "", "。")


def fill(db, numbers, english, chinese):
    for number in numbers:
        rng, language = random.Random(number), chinese if number % 3 == 0 else english
        chats.touch(db, f"chat{number}", language.text(rng, 5))
        for _ in range(LENGTH // 2):
            for role, lengths in ((Role.USER, [8, 16, 50]), (Role.ASSISTANT, [50, 100, 200, 400])):
                messages.add(db, f"chat{number}", role, [Text(language.text(rng, rng.choice(lengths)))])


def queries(english, chinese):
    def typed(texts):
        return [text[:end] for text in texts for end in range(1, len(text) + 1)]

    common, characters = english.words, list(dict.fromkeys("".join(chinese.words[:40])))
    return {
        "one letter": list("abcdefghijklmnopqrstuvwxyz"),
        "English, key by key": typed([*common[:20], *common[100::5000], "the context of a class instance"]),
        "Chinese, key by key": typed([*chinese.words[:20], *chinese.words[100::5000]]),
        "`C++`, quotes and accents": typed(["C++", "C#", '"cafe" (the', "café"]),
        "only the commonest words": [
            *(" ".join(common[:count]) for count in (2, 4, 8, 30)),
            *("-".join(common[:count]) for count in (2, 4, 8, 30)),
            *("".join(characters[:count]) for count in (2, 4, 8, 30)),
            *(characters[0] * count for count in (2, 4, 8, 30)),
        ],
    }


def seconds(call, *args, **kwargs):
    began = time.perf_counter()
    call(*args, **kwargs)
    return time.perf_counter() - began


def row(work, measured, limit=""):
    print(f"| {work} | {measured} | {limit} |", flush=True)


def time_searches(db, texts):
    """In milliseconds. Titles can fill the list, so each is also timed with none to find."""

    def times():
        return [1000 * median(seconds(search.search, db, text, HITS) for _ in range(3)) for text in texts]

    with_titles = times()
    db.execute("INSERT INTO title_words (title_words) VALUES ('delete-all')")
    without = times()
    db.rollback()
    return list(map(max, with_titles, without, strict=True))


def search_from_shell(folder, text):
    command = [sys.executable, "-m", "chatdesk", "search", "--json", text]
    environment = os.environ | {"CHATDESK_DATA_DIR": str(folder)}
    runs = (
        seconds(subprocess.run, command, env=environment, capture_output=True, check=True) for _ in range(5)
    )
    return median(runs)


async def beside_sends(db, work, job, slowing=1.0):
    """Work that gives way to Sends needs ever longer gaps, which also bring one into each of its steps."""
    began, task, waits, gap = time.perf_counter(), asyncio.create_task(job), [], 0.05
    while not task.done():
        sent = time.perf_counter()
        await db.write(messages.add, "chat1", Role.USER, [Text("Hello")])
        waits.append(time.perf_counter() - sent)
        await asyncio.wait([task], timeout=(gap := gap * slowing))
    await task
    took = f"{time.perf_counter() - began:.1f} s"
    row(work, f"{took}; the slowest of {len(waits)} Sends waits {max(waits) * 1000:.0f} ms")


async def measure(source, folder):
    english, chinese = languages()
    if not (source / FILE_NAME).exists():
        with closing(Database(source)) as db:
            for first in range(0, CHATS, 20):
                await db.write(fill, range(first, first + 20), english, chinese)
    shutil.copytree(source, folder)
    print("| Work | Measured | At most |\n|---|---|---|")
    with closing(Database(folder)) as db:
        for name, texts in queries(english, chinese).items():
            times = await db.write(time_searches, texts)
            row(f"Search: {name}", f"median {median(times):.0f} ms, worst {max(times):.0f} ms", "100 ms")
        for name, text in (("one letter", "t"), ("a Chinese word", chinese.words[5])):
            full, none = (search_from_shell(each, text) for each in (folder, folder.with_name("none")))
            row(f"`chatdesk search`, {name}", f"{full * 1000:.0f} ms; {none * 1000:.0f} ms with no history")
        await beside_sends(db, f"A backup of {db.path.stat().st_size / 1e6:.0f} MB", backups.make(db))
        began = time.perf_counter()
        await backups.make_if_due(db)
        row("Asking for a backup that is not due", f"{(time.perf_counter() - began) * 1000:.1f} ms")
        await db.write(chats.set_trashed, [f"chat{number}" for number in range(0, CHATS, 100)], True)
        began = time.perf_counter()
        await trash.empty(db)
        row("Emptying a trash of 100 chats", f"{time.perf_counter() - began:.1f} s")
        await db.write(chats.set_trashed, [f"chat{number}" for number in range(2, CHATS, 100)], True)
        await beside_sends(db, "The same, until Sends leave it a long enough pause", trash.empty(db), 1.1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(
            measure(Path(sys.argv[1]) if sys.argv[1:] else Path(scratch, "made"), Path(scratch, "data"))
        )
