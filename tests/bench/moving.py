"""Time and peak memory of the import and export commands: `python -m tests.bench.moving`."""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from chatdesk.exchange import importer
from chatdesk.model import Role, Text
from chatdesk.store import chats, messages
from chatdesk.store.database import Database
from tests.bench.replay_server import CHINESE, mixed, sentence

LENGTH = 20  # messages in a chat


def talks(count):
    """Each chat as its id and the (id, role, text) of its messages."""
    rng = random.Random(4)
    questions = [f"{sentence(rng)} {rng.choice(CHINESE)}" for _ in range(500)]
    answers = [mixed(rng.choice([160, 320, 640, 1280]), rng) for _ in range(500)]
    for number in range(count):
        turns = [("user", questions), ("assistant", answers)] * (LENGTH // 2)
        said = [(f"{rng.getrandbits(128):032x}", role, rng.choice(texts)) for role, texts in turns]
        yield f"chat-{number}", said


def joined(values, opening="[", closing="]"):
    yield opening
    for place, value in enumerate(values):
        yield "," * bool(place) + (value if isinstance(value, str) else json.dumps(value))
    yield closing


def chatgpt(count):
    def chat(key, said):
        mapping, parent = {}, None
        for own, role, text in said:
            message = {
                "id": own,
                "author": {"role": role, "name": None, "metadata": {}},
                "create_time": 1750000000.25,
                "content": {"content_type": "text", "parts": [text]},
                "status": "finished_successfully",
                "metadata": {"model_slug": "gpt-4o", "request_id": own, "content_references": []},
                "recipient": "all",
            }
            mapping[own], parent = {"id": own, "parent": parent, "message": message}, own
        return {"title": said[0][2][:40], "id": key, "mapping": mapping, "current_node": parent}

    return joined(chat(*talk) for talk in talks(count))


def cherry(count):
    yield '{"version": 5, "indexedDB": {"topics": '
    yield from joined(
        {"id": key, "messages": [{"id": own, "role": role, "blocks": [own]} for own, role, _ in said]}
        for key, said in talks(count)
    )
    yield ', "message_blocks": '
    yield from joined(
        {"id": own, "type": "main_text", "content": text} for _, said in talks(count) for own, _, text in said
    )
    yield "}}"


def chatbox(count):
    def session(key, said):
        own = [{"id": i, "role": role, "contentParts": [{"type": "text", "text": t}]} for i, role, t in said]
        return f'"session:{key}": ' + json.dumps({"id": key, "name": key, "messages": own})

    return joined((session(*talk) for talk in talks(count)), "{", "}")


SOURCES = {"ChatGPT": chatgpt, "Cherry Studio": cherry, "Chatbox": chatbox}


def pack(path, pieces):
    """Returns the megabytes unpacked."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        with packed.open("export.json", "w", force_zip64=True) as file:
            for piece in pieces:
                file.write(piece.encode())
        return packed.getinfo("export.json").file_size / 1e6


def measure(data, *arguments):
    """The seconds and peak megabytes of one command."""
    start = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "chatdesk", *map(str, arguments)],
        env=os.environ | {"CHATDESK_DATA_DIR": str(data)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, arguments
    return time.monotonic() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def compare(work, small, large):
    print(f"| {work} | {large[0]:.1f} s, {large[0] / small[0]:.1f}x a tenth of it | 13x |")
    print(f"| Its peak memory | {large[1]:.0f} MB, and {small[1]:.0f} MB for a tenth | 300 MB |", flush=True)


def imports(folder, name, count):
    """The tenth runs before and after the whole, to share any drift of the machine."""

    def run(data, archive):
        return measure(folder / data, "import", folder / archive)

    pack(folder / "tenth.zip", SOURCES[name](count // 10))
    megabytes = pack(folder / "in.zip", SOURCES[name](count))
    before, whole = run(f"{name}-{count // 10}", "tenth.zip"), run(f"{name}-{count}", "in.zip")
    tenth = list(map(statistics.mean, zip(before, run(f"{name}-after", "tenth.zip"), strict=True)))
    compare(f"Import {megabytes:.0f} MB from {name}, {count:,} chats", tenth, whole)
    again, _ = run(f"{name}-{count}", "in.zip")
    print(f"| The same again, with nothing new | {again:.1f} s | |", flush=True)


def exports(folder, name, count):
    """Of what the import from ChatGPT left."""
    results = []
    for size in (count // 10, count):
        with tempfile.TemporaryDirectory(dir=folder) as out:
            data = folder / f"ChatGPT-{size}"
            results.append(measure(data, "export", "--format", name, "--output", Path(out, "export")))
    compare(f"Export {count:,} chats as {name}", *results)


async def beside_an_import(folder, count):
    """What the window would feel: how late its loop runs, and how long a message takes to store."""

    def send(db):
        chats.touch(db, "mine", "Mine")
        messages.add(db, "mine", Role.USER, [Text("Hello")])

    async def times(step):
        found = []
        while not running.done():
            start = time.monotonic()
            await step()
            found.append((time.monotonic() - start) * 1000)
            await asyncio.sleep(0.1 * (step is not tick))
        return sorted(found)

    def tick():
        return asyncio.sleep(0.001)

    pack(folder / "in.zip", chatgpt(count))
    with closing(Database(folder / "beside")) as db:
        running = asyncio.create_task(importer.import_path(db, folder / "in.zip"))
        ticks, sends = await asyncio.gather(times(tick), times(lambda: db.write(send)))
    print(f"| Longest block of the event loop during an import | {ticks[-1]:.0f} ms | 50 ms |")
    print(
        f"| A message stored meanwhile | median {sends[len(sends) // 2]:.0f} ms, worst {sends[-1]:.0f} ms | |"
    )


def main():
    formats = ["chatdesk", "openai", "markdown", "html"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, default=12_500, help="the default is 500 MB from ChatGPT")
    parser.add_argument("--only", nargs="+", choices=[*SOURCES, *formats, "beside"], help="default: all")
    parser.add_argument("--folder", type=Path, help="keep the data here; exports need ChatGPT's from before")
    options = parser.parse_args()
    print("| Work | Measured | At most |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.only or [*SOURCES, *formats, "beside"]:
            if name == "beside":
                asyncio.run(beside_an_import(folder, options.chats // 10))
            else:
                (imports if name in SOURCES else exports)(folder, name, options.chats)


if __name__ == "__main__":
    main()
