"""Times `chatdesk ask` from launch to exit, against a server that answers at once. Prints rows of a table."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.bench import replay_server
from tests.files.samples import pdf
from tests.server import FakeServer
from tests.tools.harness import Puppet, write_servers

RUNS = 5


def main(folder, server):
    def seconds(*arguments, answer=("Hi",), piped=b""):
        if "--allow-tool" in arguments:
            server.will_call("echo")
        server.will_stream().say(*answer).finish()
        ask = [sys.executable, "-m", "chatdesk", "ask", "--base-url", server.url, "--model", "mock", "Go"]
        began = time.perf_counter()
        subprocess.run([*ask, *arguments], input=piped, capture_output=True, check=True)
        return time.perf_counter() - began

    def row(work, *arguments, **options):
        print(f"| {work} | {statistics.median(seconds(*arguments, **options) for _ in range(RUNS)):.2f} |")

    os.environ["CHATDESK_DATA_DIR"] = str(folder)
    write_servers(folder, puppet=Puppet(folder / "puppet").entry)
    (folder / "book.pdf").write_bytes(pdf(*(f"The words of page {n}. " * 3 for n in range(500))))
    words = replay_server.mixed(30_000, random.Random(1)).split(" ")[:20_000]
    row("`ask`")
    row("With `--save`", "--save")
    row(f"With a reply of {len(words):,} deltas", answer=[f"{word} " for word in words])
    row("With 5 MB piped in", piped=b"A line of a log file, which goes on for a while.\n" * 100_000)
    row("With 500 pages of PDF", "--attach", folder / "book.pdf")
    row("With a call of an MCP tool", "--allow-tool", "echo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, closing(FakeServer()) as scripted:
        main(Path(name), scripted)
