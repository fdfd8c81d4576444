"""Measures, from inside the real window, what must not grow with the work. Prints rows of a table."""

import asyncio
import gc
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, asynccontextmanager, closing
from itertools import pairwise
from pathlib import Path

import psutil

import chatdesk.ui  # noqa: F401 (it loads Qt as the app does)

# isort: split
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from chatdesk import markup
from chatdesk.chat.directory import Directory
from chatdesk.exchange import exporter
from chatdesk.model import Model, Target
from chatdesk.providers.transport import Transport
from chatdesk.store import settings
from chatdesk.store.database import Database
from chatdesk.ui.conversation import titler
from chatdesk.ui.loop import make_loop
from chatdesk.ui.theme import Theme
from chatdesk.ui.window import Window
from tests.bench import history, replay_server
from tests.hostile import HOSTILE
from tests.server import FakeServer

CHATS = {f"chat {n}": 20 for n in range(200)} | {"short": 10, "long": 10_000}


def row(work, found, target):
    print(f"| {work} | {found} | {target} |", flush=True)


def cpu():
    """Ours and the formula process's, but not the server's."""
    ours = (child for child in psutil.Process().children() if replay_server.__file__ not in child.cmdline())
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in ours)


async def until(condition, every=0.05):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(every)


class Bench:
    def __init__(self, window, directory, replay_url, server):
        self.window, self.pane, self.view = window, window.pane, window.pane.view
        self.directory, self.replay_url, self.server = directory, replay_url, server

    def send(self, text, url=None, chat=None, model="mock"):
        self.window.workspace.open_chat(chat) if chat else self.window.workspace.new_chat()
        self.window.models.choose(Target("mock", url or self.replay_url, model))
        self.pane.composer.editor.set_text(text)
        self.window.workspace.send()

    async def settle(self):
        await until(lambda: self.pane.composer.send.isVisible() and not self.view.stack.rows.unsettled)

    async def memory(self):
        me = psutil.Process()
        self.send("replay short")
        await self.settle()
        first = me.memory_full_info().pss
        for chat in list(CHATS)[:200]:
            self.window.workspace.open_chat(chat)
            await asyncio.sleep(0.01)
        for _ in range(100):
            self.send("replay short")
            await self.settle()
        last = me.memory_full_info().pss
        row("Memory after 200 chats and 100 replies, against the first", f"{last / first:.2f}x", "1.3x")

    async def shapes(self):
        def size():
            branch = self.view.branch
            return sum(section.size for section in branch.bubble(1).sections) if branch.count else 0

        async def cost(start):
            await until(lambda: size() >= start * replay_server.DELTA_CHARS)
            before, had = cpu(), size()
            await asyncio.sleep(1.4)
            return (cpu() - before) / (size() - had)

        async def ratio(shape):
            self.send(f"replay {shape}{replay_server.LONG}")
            early, late = await cost(1500), await cost(26_500)
            await self.settle()
            return late / early

        for shape in replay_server.SHAPES:
            found = statistics.median([await ratio(shape) for _ in range(3)])
            row(f"CPU per delta, ten times as far into a reply: {shape}", f"{found:.2f}x", "1.2x")

    async def long_chat(self):
        async def timed(chat, action):
            self.window.workspace.open_chat("chat 0")
            await asyncio.sleep(0.03)
            if action is not open_chat:
                open_chat(chat)
                self.view.go_to(None)
                await asyncio.sleep(0.03)
            began = time.perf_counter()
            action(chat)
            self.view.viewport().repaint()
            seconds = time.perf_counter() - began
            self.view.go_to(None)
            return seconds

        def resize(chat):
            widths[chat] += 7  # never one that is cached
            self.window.resize(widths[chat], self.window.height())

        def jump(chat):
            bar, shares[chat] = self.view.verticalScrollBar(), shares[chat] + 1 / 30  # places differ in cost
            bar.setValue(int(bar.maximum() * shares[chat]))

        open_chat, widths = self.window.workspace.open_chat, {"short": 900, "long": 903}
        shares = dict.fromkeys(widths, 0)
        for name, action in (("Opening", open_chat), ("Resizing", resize), ("Jumping in", jump)):
            pairs = [(await timed("short", action), await timed("long", action)) for _ in range(15)]
            short, long = map(statistics.median, zip(*pairs, strict=True))
            row(
                f"{name} a chat of 10,000 messages, against 10",
                f"{long / short:.2f}x ({long * 1000:.0f} ms)",
                "1.5x",
            )

    async def long_chat_streaming(self):
        """From Enter on. A model that names no context is sent all 4 MB of the chat."""

        async def cost(chat, model):
            before = cpu()
            self.send("replay typical", chat=chat, model=model)
            await self.settle()
            return cpu() - before

        profile = self.directory.profiles.of(Target("mock", self.replay_url, "mock"))
        await self.directory.lists.put(profile, [Model("bounded", context=200_000)])
        for model, which in (("bounded", "a context of 200,000 tokens"), ("mock", "no limit to its context")):
            found = statistics.median([await cost("long", model) / await cost(None, model) for _ in range(5)])
            row(f"CPU to stream in that chat, against an empty one, with {which}", f"{found:.2f}x", "1.2x")

    async def stop(self):
        async def timed(response):
            self.send("Go", self.server.url)
            await until(response.asked.is_set)
            await asyncio.sleep(0.1)
            began = time.perf_counter()
            self.window.workspace.stop()
            await asyncio.to_thread(response.hung_up.wait)
            return time.perf_counter() - began

        worst = max([await timed(self.server.will_stream().say(*["word "] * n)) for n in (0, 1, 5000) * 3])
        row("Stop to socket closed, at worst", f"{worst * 1000:.0f} ms", "50 ms")

    @asynccontextmanager
    async def longest_block(self, work=""):
        def tick():
            ticks.append(time.perf_counter())

        gaps, ticks, timer = [], [], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)  # like a key, it needs one turn of the loop, where a task needs two
        timer.start()
        await asyncio.sleep(0.05)
        tick()
        yield gaps
        await asyncio.sleep(0.3)
        timer.stop()
        tick()
        gaps += [after - before for before, after in pairwise(ticks)]
        if work:
            row(f"Longest block of the window: {work}", f"{max(gaps) * 1000:.0f} ms", "50 ms")

    async def blocks(self):
        clipboard, control = QApplication.clipboard(), Qt.KeyboardModifier.ControlModifier
        async with self.longest_block("opening that chat, then sending in it"):
            self.window.workspace.open_chat("long")
            await asyncio.sleep(0.1)
            self.send("Hello", chat="long")
            await self.settle()
        async with self.longest_block("finding in it"):
            self.pane.finder.query.setText("latency")
            self.pane.finder.open()
            await until(lambda: self.view.marks.hits)
            self.pane.finder.dismiss()
        async with self.longest_block("copying all of it"):
            clipboard.clear()
            QTest.keyClick(self.view, Qt.Key.Key_A, control)
            QTest.keyClick(self.view, Qt.Key.Key_C, control)
            await until(lambda: clipboard.mimeData() and clipboard.mimeData().hasText())
        async with self.longest_block("changing theme and zoom"):
            for theme, zoom in (("dark", 1), ("light", 0)):
                self.window.preferences.set("theme", theme)
                await asyncio.sleep(0.1)
                self.window.appearance.zoom(zoom)
                await asyncio.sleep(0.1)
        for name, source in HOSTILE.items():
            self.server.will_say(source)
            async with self.longest_block(f"a hostile reply, {name}"):
                self.send("Go", self.server.url)
                await self.settle()
                self.view.scroll_by(-900)
        async with self.longest_block("searching all chats"):
            self.window.search.begin()
            for key in "latency":
                QTest.keyClick(self.window.search.query, key)
                await asyncio.sleep(0.08)
            self.window.search.dismiss()
        db = self.window.workspace.shelf.db
        path = db.folder / "chats.jsonl"
        async with self.longest_block("exporting 14,000 messages"):
            await exporter.export(db, "openai", path)
        async with self.longest_block("importing them"):
            self.window.moving.import_paths([path])
            await until(lambda: "imported" in self.window.job.text.text())
        clipboard.setText("A line of a log file, which goes on for a while.\n" * 100_000)
        async with self.longest_block("pasting 5 MB"):
            self.pane.composer.editor.paste()


async def measure(db, folder, replay_url, server, bench, names):
    await db.write(history.fill, CHATS)
    await db.write(settings.put, titler.SETTING, False)  # its requests would take the scripted answers
    directory = Directory(db, Transport(), [], {}, folder)
    window = Window(
        db, directory, Theme(QApplication.instance(), "light"), Target("mock", replay_url, "mock")
    )
    window.show()
    await directory.transport.warm_up()
    markup.warm_up()
    gc.freeze()  # as the app does
    for name in names:
        await getattr(bench(window, directory, replay_url, server), name)()
    await window.aclose()
    await directory.aclose()


def main(bench, names):
    app = QApplication(["chatdesk", "-style", "fusion"])
    app.setQuitOnLastWindowClosed(False)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        replay = stack.enter_context(
            subprocess.Popen([sys.executable, replay_server.__file__], stdout=subprocess.PIPE, text=True)
        )
        stack.callback(replay.terminate)
        loop, db, server = (
            stack.enter_context(closing(each)) for each in (make_loop(app), Database(folder), FakeServer())
        )
        loop.run_until_complete(measure(db, folder, replay.stdout.readline().strip(), server, bench, names))


if __name__ == "__main__":
    main(Bench, sys.argv[1:])
