"""Prints the tables of docs/performance.md. Linux, as root: python -m tests.bench [--peers DIR]"""

import argparse
import asyncio
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from chatdesk.store import settings
from chatdesk.store.database import Database
from tests.bench import chart, history
from tests.bench.replay_server import SHAPES

HERE = Path(__file__).parent
OFFLINE = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
PEERS = {"llama": "llama.cpp UI", "pygpt": "PyGPT", "openwebui": "Open WebUI"}
SCENARIOS = ("typical", "fast", "code")
# Each figure's title, where it stands in blackbox's summary, and how many times better it should be.
FIGURES = (
    ("Launch to first typed character, s", ("start_s",), 2),
    ("Enter to request, s", ("typical", "request_s"), 3),
    ("Memory idle, MB", ("idle_pss_mb",), 4),
    ("Memory after fast, MB", ("fast", "pss_after_mb"), 5),
    *((f"CPU {name}, s", (name, "cpu_s"), times) for name, times in zip(SCENARIOS, (10, 6, 8), strict=True)),
    *((f"Key to screen (p95) {name}, ms", (name, "echo_p95_ms"), 4) for name in SCENARIOS),
    ("Last delta to screen, fast, s", ("fast", "lag_s"), 4),
    *((f"Paints a second, {name}", (name, "paints_per_s"), None) for name in SCENARIOS),
    ("CPU idle, % of a core", ("idle_cpu_pct",), None),
)


def summary(command):
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)["median"]


def ours(*options):
    rectangles = json.loads((HERE / "rectangles.json").read_text())
    where = [f"--{name}={','.join(map(str, rectangle))}" for name, rectangle in rectangles.items()]
    app = [sys.executable, "-m", "chatdesk", "--base-url", "{url}", "--model", "mock"]
    return summary([*OFFLINE, sys.executable, HERE / "blackbox.py", *where, *options, "--", *app])


def figure(results, path):
    return results.get(path[0], {}).get(path[1]) if path[1:] else results.get(path[0])


def table(*rows):
    print(
        *(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])),
        sep="\n",
        flush=True,
    )


def text(value):
    return "" if value is None else f"{value:.3g}" if value < 100 else f"{value:.0f}"


def beside_peers(options, common):
    common = [*common, f"--runs={options.runs}"]
    results = {"chatdesk": ours(*common)}
    for name in options.only.split(",") if options.peers else ():
        once = [] if name == "llama" else ["--runs=1"]  # the other two are slow, and seldom the best
        results[PEERS[name]] = summary([HERE / "peers" / "run.sh", options.peers, name, *common, *once])
    rows, bars = [], []
    for title, path, wanted in FIGURES:
        own, *others = (figure(each, path) for each in results.values())
        best = min(filter(None, others), default=None) if wanted and own else None
        rows.append(
            [
                title,
                *map(text, [own, *others]),
                f"{best / own:.1f}x" if best else "",
                f"{wanted}x" if wanted else "",
            ]
        )
        bars += [(title, own, best)] if best else []
    table(["", *results, "Best peer ÷ ours", "Target"], *rows)
    if options.chart:
        options.chart.write_text(chart.draw(bars), encoding="utf-8")


def shapes(options, common):
    results = ours(*common, "--runs=1", "--settle=1", "--idle=1", f"--scenarios={','.join(SHAPES)}")
    keys = {"cpu_s": "CPU, s", "echo_p95_ms": "Key to screen (p95), ms", "lag_s": "Last delta, s"}
    table(
        ["Shape", *keys.values()],
        *([name, *(text(results[name].get(key)) for key in keys)] for name in SHAPES),
    )


def growth(options, common):
    async def fill(home):
        with closing(Database(home / ".local" / "share" / "chatdesk")) as db:
            await db.write(history.fill, {f"chat {n}": 20 for n in range(10_000)})
            await db.write(settings.put, "open chat", "chat 9999")

    table(["Work", "Measured", "At most"])
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(fill(Path(home)))
        brief = [*common, "--runs=1", "--settle=1", "--idle=0.1", "--scenarios=short", "--start-step=0.02"]
        pairs = [
            (ours(*brief), ours(*brief, f"--home={home}")) for _ in range(9)
        ]  # in turn, to share any drift
    for what, key in (("Launch time", "start_s"), ("Memory", "idle_pss_mb")):
        ratio = statistics.median(full[key] / empty[key] for empty, full in pairs)
        print(f"| {what} with 10,000 chats and 200,000 messages | {ratio:.2f}x | 1.2x |", flush=True)
    inside("growth", "memory", "shapes", "long_chat", "long_chat_streaming", "stop")
    thrice("growth", "blocks")


def features(options, common):
    table(["Work", "Time, s", "Longest block, ms"])
    thrice("features", "long_chat", "dialogs", "files", "tools", "long_replies")
    inside("features", "comparing")


def commands(options, common):
    table(["Command", "Time, s"])
    subprocess.run([*OFFLINE, sys.executable, "-m", "tests.bench.commands"], check=True)


def inside(module, *names, **options):
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x900x24"]
    command = [*OFFLINE, *screen, sys.executable, "-m", f"tests.bench.{module}", *names]
    return subprocess.run(command, check=True, **options).stdout


def thrice(module, *names):
    """Of three processes, the middle figure in each cell: one pause of the machine can double a block."""
    runs = [inside(module, *names, stdout=subprocess.PIPE, text=True).splitlines() for _ in range(3)]
    for rows in zip(*runs, strict=True):
        works, *columns = zip(*(row.strip("| ").split(" | ") for row in rows), strict=True)
        middles = [sorted(cells, key=lambda cell: float(cell.split()[0]))[1] for cells in columns]
        print(f"| {' | '.join([works[0], *middles])} |", flush=True)


def main():
    parts = {"peers": beside_peers} | {each.__name__: each for each in (shapes, growth, features, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(parts), help=f"some of: {' '.join(parts)} soak")
    parser.add_argument("--peers", metavar="DIR", help="where peers/install.sh put them")
    parser.add_argument("--only", default=",".join(PEERS), metavar="A,B", help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    parser.add_argument("--out", default="build/bench", metavar="DIR", help="for screenshots and logs")
    options = parser.parse_args()
    os.environ["PYTHON"] = sys.executable  # for peers/run.sh
    compileall.compile_dir(HERE.parents[1] / "chatdesk", quiet=1)
    parts["soak"] = lambda *_: inside("features", "soak")
    for name in options.tables:
        parts[name](options, [f"--out={options.out}"])
        print()


if __name__ == "__main__":
    main()
