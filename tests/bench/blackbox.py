"""Measure a chat client from outside: pixels, keystrokes and /proc. Prints JSON. Linux only.

Needs Xvfb, openbox, psutil, pillow, numpy and python-xlib. Chat clients phone home, so it
runs only in a network namespace that has nothing but loopback:

    unshare -n sh -c 'ip link set lo up && exec "$@"' - python blackbox.py \\
        --composer X,Y,W,H --transcript X,Y,W,H -- COMMAND ARG...

In COMMAND, {url} becomes the mock's base URL (ending in /v1), {origin} the same without /v1,
and {home} the launch's own new HOME. Each scenario of each run gets a new launch. To find the
rectangles, guess and give a short --timeout: a failed run leaves a screenshot too. The tool
cannot read, so check in each screenshot that the reply ends with "END OF REPLY".
"""

import argparse
import ctypes
import itertools
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import monotonic as now
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray
from PIL import Image
from replay_server import SCENARIOS, ReplayServer
from Xlib import XK, X, display
from Xlib.ext import xtest

Rect = tuple[int, ...]  # x, y, width, height
Figures = dict[str, Any]

WIDTH, HEIGHT = 1280, 900
POLL_S = 0.004
SAME_FRAME_S = 0.008  # changes closer together than this are one frame, caught half drawn
KEY_GAP_S = (0.3, 0.5)  # random, so that typing cannot lock on to an app's paint timer
QUIET_S, QUIET_CPU = 2.0, 0.10  # quiet: no pixel changed, and CPU within 10% of a core of idle
PR_SET_CHILD_SUBREAPER = 36
OPENBOX_RC = """<openbox_config xmlns="http://openbox.org/3.4/rc"><applications>
<application type="normal"><decor>no</decor><maximized>yes</maximized></application>
</applications></openbox_config>"""


class Desktop:
    """Xvfb and openbox. Pixels come from Xvfb's mapped framebuffer, input goes in by XTEST."""

    def __init__(self, stack: ExitStack) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="blackbox-")))
        free = (n for n in itertools.count(200) if not Path(f"/tmp/.X11-unix/X{n}").exists())
        self.name = f":{next(free)}"
        self.pids: set[int] = set()
        screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", str(folder), "-displayfd", "1"]
        xvfb = self._spawn(stack, "Xvfb", self.name, *screen, "-nocursor", "-noreset", "-nolisten", "tcp")
        if not (xvfb.stdout and xvfb.stdout.readline()):
            raise SystemExit("Xvfb did not start")
        self.x = display.Display(self.name)
        (folder / "rc.xml").write_text(OPENBOX_RC)
        self._spawn(stack, "openbox", "--config-file", str(folder / "rc.xml"))
        time.sleep(1)
        xwd = np.memmap(folder / "Xvfb_screen0", np.uint8, "r")  # a header, then BGRX rows
        self.pixels = np.asarray(xwd[-WIDTH * HEIGHT * 4 :]).reshape(HEIGHT, WIDTH, 4)

    def _spawn(self, stack: ExitStack, *command: str) -> subprocess.Popen[bytes]:
        env = {**os.environ, "DISPLAY": self.name}
        child = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        stack.enter_context(child)
        stack.callback(child.terminate)
        self.pids.add(child.pid)
        return child

    def grab(self, rect: Rect, step: int = 1) -> NDArray[np.uint8]:
        """The green channel of a rectangle, which stands in for brightness."""
        x, y, w, h = rect
        return self.pixels[y : y + h : step, x : x + w : step, 1].copy()

    def screenshot(self, path: Path) -> str:
        Image.fromarray(self.pixels[:, :, 2::-1].copy()).save(path)
        return str(path)

    def click(self, x: int, y: int) -> None:
        xtest.fake_input(self.x, X.MotionNotify, x=x, y=y)
        xtest.fake_input(self.x, X.ButtonPress, 1)
        xtest.fake_input(self.x, X.ButtonRelease, 1)
        self.x.sync()

    def press(self, *chord: str) -> None:
        codes = [self.x.keysym_to_keycode(XK.string_to_keysym(name)) for name in chord]
        for code in codes:
            xtest.fake_input(self.x, X.KeyPress, code)
        for code in reversed(codes):
            xtest.fake_input(self.x, X.KeyRelease, code)
        self.x.sync()

    def count_typed(self, line: Rect) -> int:
        """How many capital H's a line shows, or 0 if it shows anything else but a caret.

        Seen column by column, an H in any sans-serif font is stem, bar, stem. So a blinking
        caret, a placeholder or a window that is still loading never passes for an echo.
        """
        area = self.grab(line).astype(np.int16)
        contrast = np.abs(area - int(np.median(area)))
        ink = (contrast > max(40, contrast.max() * 0.4)).sum(axis=0)
        columns = np.array(list(" -?|"))[np.digitize(ink, [1, 4, 7])]
        shape = "".join(kind for kind, _ in itertools.groupby(columns.tolist()))
        bars = shape.count("-")
        return bars if "?" not in shape and shape.count("|-") == shape.count("-|") == bars else 0


class Tree:
    """Every process that the command started. This tool adopts orphans, so none gets away."""

    def __init__(self, desktop: Desktop) -> None:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.not_ours = desktop.pids

    def processes(self) -> list[psutil.Process]:
        roots = [p for p in psutil.Process().children() if p.pid not in self.not_ours]
        return roots + [p for root in roots for p in root.children(recursive=True)]

    def cpu_s(self) -> float:
        total = 0.0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # its own, and its dead children's
        return total

    def pss_mb(self) -> float:
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    def kill(self) -> None:
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(processes, timeout=1)


class Bench:
    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.options = options
        self.desktop = Desktop(stack)
        self.tree = Tree(self.desktop)
        self.server = stack.enter_context(ReplayServer(options.port, options.static))
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        stack.callback(self.server.shutdown)

    @contextmanager
    def launch(self, tag: str) -> Iterator[float]:
        """Run the command in a new HOME and a bare environment; yields the time of exec."""
        with tempfile.TemporaryDirectory(prefix="blackbox-home-") as home:
            if self.options.home:
                shutil.copytree(self.options.home, home, symlinks=True, dirs_exist_ok=True)
            origin, command = self.server.origin, self.options.command
            for name, value in {"{url}": f"{origin}/v1", "{origin}": origin, "{home}": home}.items():
                command = [word.replace(name, value) for word in command]
            env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "DISPLAY": self.desktop.name}
            env |= {"HOME": home, "OPENAI_BASE_URL": f"{origin}/v1", "OPENAI_API_KEY": "sk-mock"}
            with (self.options.out / f"{tag}.log").open("wb") as log:
                began = now()
                child = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            try:
                yield began
            finally:
                self.tree.kill()
                child.poll()

    def focus(self, line: Rect, point: Rect | None = None) -> None:
        self.desktop.click(*(point or (line[0] + line[2] // 2, line[1] + line[3] // 2)))

    def start(self, began: float) -> Figures:
        """Click and type over and over until a character shows, then empty the composer."""
        line, due = self.options.composer, 0.0
        while not self.desktop.count_typed(line):
            if now() - began > self.options.timeout:
                raise TimeoutError("no typed character appeared in --composer")
            if now() >= due:
                self.focus(line, self.options.click)
                self.desktop.press("Shift_L", "h")
                due = now() + self.options.start_step
            time.sleep(POLL_S)
        figures = {"start_s": now() - began}
        time.sleep(1)
        self.desktop.press("Control_L", "a")
        self.desktop.press("BackSpace")
        return figures

    def idle(self) -> Figures:
        time.sleep(self.options.settle)
        cpu, began = self.tree.cpu_s(), now()
        time.sleep(self.options.idle)
        percent = 100 * (self.tree.cpu_s() - cpu) / (now() - began)
        return {"idle_cpu_pct": percent, "idle_pss_mb": self.tree.pss_mb()}

    def stream(self, scenario: str, idle_cpu: float) -> Figures:
        """Send the prompt, type on a schedule while the reply streams, and watch until quiet."""
        desktop, options, rng = self.desktop, self.options, random.Random(1)
        line = options.composer_after or options.composer
        for char in f"replay {scenario}":
            desktop.press("space" if char == " " else char)
            time.sleep(0.03)
        time.sleep(1)
        self.server.replay = None
        frame = desktop.grab(options.transcript, 2)
        paints: list[float] = []
        keys: list[float] = []
        echoes: list[float] = []
        usage = [(now(), self.tree.cpu_s())]
        entered, key_due, quiet = now(), 0.0, False
        desktop.press("Return")
        while not quiet:
            time.sleep(POLL_S)
            t, replay = now(), self.server.replay
            previous, frame = frame, desktop.grab(options.transcript, 2)
            if not np.array_equal(previous, frame) and (not paints or t - paints[-1] > SAME_FRAME_S):
                paints.append(t)
            if len(echoes) < len(keys):
                echoes += [t - sent for sent in keys[len(echoes) : desktop.count_typed(line)]]
            if replay is None:
                if t - entered > options.timeout:
                    raise TimeoutError("the server was never asked for the scenario")
            elif replay.ended is None:
                if t - replay.began > 20 + options.timeout:
                    raise TimeoutError("the app stopped reading the stream")
                if options.typing and not key_due and t > replay.began + 0.7:
                    self.focus(line, None if options.composer_after else options.click)
                    key_due = t + 0.3
                elif key_due and t >= key_due:  # never waits for an echo: a freeze counts in full
                    keys.append(now())
                    desktop.press("Shift_L", "h")
                    key_due = t + rng.uniform(*KEY_GAP_S)
            elif t - replay.ended > options.timeout:
                break
            elif t - usage[-1][0] > 0.5:
                usage.append((t, self.tree.cpu_s()))
                then, cpu = next((u for u in reversed(usage) if t - u[0] >= QUIET_S), usage[0])
                calm = (usage[-1][1] - cpu) / (t - then) < idle_cpu + QUIET_CPU
                quiet = calm and then >= max([replay.ended, *paints[-1:]])
        assert replay and replay.ended
        during = [p for p in paints if replay.began <= p <= replay.ended]
        last = max([replay.ended, *paints[-1:]])
        marks = [replay.began, *(p for p in paints if p > replay.began), last]
        figures: Figures = {
            "quiet": quiet,  # false: cut off at --timeout, so cpu_s and lag_s are lower bounds
            "dropped": replay.dropped,
            "deltas": replay.sent,
            "request_s": replay.began - entered,
            "send_s": replay.ended - replay.began,  # over the schedule if the app read too slowly
            "cpu_s": self.tree.cpu_s() - usage[0][1],
            "lag_s": last - replay.ended,
            "paints_per_s": len(during) / (replay.ended - replay.began),
            "longest_still_s": float(np.diff(marks).max()),
            "keys_typed": len(keys),
            "keys_echoed": len(echoes),
            "pss_after_mb": self.tree.pss_mb(),
        }
        if echoes and len(echoes) == len(keys):  # with a key lost, echoes cannot be paired
            figures |= {f"echo_p{p}_ms": 1000 * float(np.percentile(echoes, p)) for p in (50, 95)}
        return figures

    def measure(self, scenario: str, tag: str) -> Figures:
        figures: Figures = {"scenario": scenario, "load_before": os.getloadavg()[0]}
        with self.launch(tag) as began:
            try:
                figures |= self.start(began)
                figures |= self.idle()
                before = self.other_cpu_s()
                figures |= self.stream(scenario, figures["idle_cpu_pct"] / 100)
                figures["tool_cpu_s"], figures["others_cpu_s"] = (
                    (self.other_cpu_s() - before).clip(0).tolist()
                )
            except TimeoutError as error:
                figures["error"] = str(error)
            figures["screenshot"] = self.desktop.screenshot(self.options.out / f"{tag}.png")
        figures["load_after"] = os.getloadavg()[0]
        return {key: round(v, 2) if isinstance(v, float) else v for key, v in figures.items()}

    def other_cpu_s(self) -> NDArray[np.float64]:
        """CPU seconds so far of this tool with its desktop, and of the rest of the machine."""
        ours = sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in (os.getpid(), *self.desktop.pids))
        return np.array([ours, sum(psutil.cpu_times()[:3]) - ours - self.tree.cpu_s()])


def medians(rows: list[Figures], only: tuple[str, ...] = ()) -> Figures:
    keys = only or dict.fromkeys(k for row in rows for k, v in row.items() if type(v) in (int, float))
    values = {key: [row[key] for row in rows if key in row] for key in keys}
    return {key: round(statistics.median(found), 2) for key, found in values.items() if found}


def parse_options() -> argparse.Namespace:
    def numbers(text: str) -> Rect:
        return tuple(int(part) for part in text.split(","))

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("command", nargs="+")
    add("--composer", type=numbers, required=True, help="X,Y,W,H of its first line: 50 H's wide, no border")
    add("--composer-after", type=numbers, help="X,Y,W,H of that line, if it moves after sending")
    add("--transcript", type=numbers, required=True, help="X,Y,W,H where the reply shows, and no caret")
    add("--click", type=numbers, metavar="X,Y", help="focuses the composer (default: its middle)")
    add("--scenarios", type=lambda text: text.split(","), default=["typical", "fast", "code"], metavar="A,B")
    add("--runs", type=int, default=3)
    add("--start-step", type=float, default=0.1, help="seconds between tries to type, at launch")
    add("--settle", type=float, default=8, help="seconds between start and the idle reading")
    add("--idle", type=float, default=5, help="seconds that the idle reading lasts")
    add("--timeout", type=float, default=60, help="seconds to wait for start, or for quiet")
    add("--no-typing", dest="typing", action="store_false", help="do not type during the stream")
    add("--home", type=Path, help="a folder copied to be each launch's HOME")
    add("--static", type=Path, help="a folder that the mock serves at {origin}/")
    add("--port", type=int, default=0, help="the mock's port, for apps that keep it in a file")
    add("--label", default="app")
    add("--out", type=Path, default=Path("blackbox-out"), help="for screenshots and the app's logs")
    options = parser.parse_args()
    if not set(options.scenarios) <= set(SCENARIOS):
        parser.error(f"the scenarios are {', '.join(SCENARIOS)}")
    if [name for name, nic in psutil.net_if_stats().items() if nic.isup] != ["lo"]:
        parser.error("run it in a network namespace with only loopback up (see --help)")
    return options


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl+C
    options.out.mkdir(parents=True, exist_ok=True)
    rows: list[Figures] = []
    with ExitStack() as stack:
        bench = Bench(options, stack)
        for run, scenario in itertools.product(range(1, options.runs + 1), options.scenarios):
            rows.append(bench.measure(scenario, f"{options.label}-{scenario}-{run}"))
            print(json.dumps(rows[-1]), file=sys.stderr, flush=True)
    summary = medians(rows, ("start_s", "idle_pss_mb", "idle_cpu_pct"))
    summary |= {name: medians([r for r in rows if r["scenario"] == name]) for name in options.scenarios}
    print(json.dumps({"label": options.label, "median": summary, "runs": rows}, indent=1))
    return int(any("error" in row for row in rows))


if __name__ == "__main__":
    sys.exit(main())
