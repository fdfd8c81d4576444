"""Times the features beyond plain chatting in the real window, and soaks it. Prints rows of a table."""

import asyncio
import itertools
import random
import sys
import threading
import time
from contextlib import asynccontextmanager

import psutil
from PIL import Image
from PySide6.QtWidgets import QApplication

from chatdesk.model import CallState, Outcome, Target, ToolChoice
from chatdesk.store import messages
from tests.bench import growth, replay_server
from tests.bench.growth import cpu, row, until
from tests.files.samples import pdf
from tests.tools.harness import Puppet, write_servers

SOAK_MINUTES = 30


class Features(growth.Bench):
    @asynccontextmanager
    async def timed(self, work):
        async with self.longest_block() as gaps:
            began = time.perf_counter()
            yield
            seconds = time.perf_counter() - began
        row(work, f"{seconds:.2f}", f"{max(gaps) * 1000:.0f}")

    async def close_dialog(self):
        QApplication.activeModalWidget().close()
        await asyncio.sleep(0.1)

    async def long_chat(self):
        window = self.window
        self.send("Hello")
        await self.settle()
        for chat, name in (("short", "10"), ("long", "10,000")):
            window.workspace.open_chat(chat)
            await asyncio.sleep(0.5)
            response = self.server.will_say("Hi")
            async with self.timed(f"Enter to request, in a chat of {name} messages"):
                self.send("Hello", self.server.url, chat)
                await asyncio.to_thread(response.asked.wait)
            await self.settle()
            async with self.timed("Show request there"):
                window.versions.show_request()
                await until(QApplication.activeModalWidget().content.toPlainText, 0.005)
            await self.close_dialog()
            async with self.timed("Its outline"):
                window.outline.open()
                await until(lambda: window.outline.results.lines, 0.005)
            window.outline.dismiss()

    async def dialogs(self):
        async with self.timed("Opening Settings for the first time"):
            self.window.show_settings()
        async with self.timed("Changing the font there"):
            self.window.preferences.set("text font", "DejaVu Serif")
        titles = QApplication.activeModalWidget().titles
        for page in range(titles.count()):
            titles.setCurrentRow(page)
        async with self.timed("Changing the theme, after visiting all its pages"):
            self.window.preferences.set("theme", "dark")
        await self.close_dialog()
        self.window.preferences.set("text font", "")
        async with self.timed("Opening Qt's own file chooser for the first time"):
            self.window.moving.choose_import(folder=False)
        await self.close_dialog()
        self.server.models = [f"vendor/model-{n}" for n in range(5000)]
        self.window.models.choose(Target("mock", self.server.url, "mock"))
        async with self.timed("Fetching and listing 5,000 models"):
            self.window.models.pick()
            await until(lambda: len(self.window.models.picker.results.lines) > 100, 0.005)
        self.window.models.picker.dismiss()

    async def files(self):
        folder, tray = self.window.workspace.shelf.db.folder, self.pane.composer.tray
        Image.effect_noise((4000, 3000), 20).convert("RGB").save(folder / "photo.jpg")
        (folder / "book.pdf").write_bytes(pdf(*(f"The words of page {n}. " * 3 for n in range(500))))
        (folder / "server.log").write_text("A line of a log file, which goes on for a while.\n" * 100_000)
        (folder / "notes.txt").write_text("流式输出时界面应当保持流畅。\n" * 120_000, encoding="utf-8")
        for name, what in (
            ("photo.jpg", "a 12-megapixel photo"),
            ("book.pdf", "500 pages of PDF"),
            ("server.log", "5 MB of text"),
            ("notes.txt", "5 MB of Chinese"),
        ):
            self.window.workspace.new_chat()
            async with self.timed(f"Attaching {what}"):
                tray.add_paths([folder / name])
                await tray.ready()
            self.pane.desk.clear()

    async def tools(self):
        folder = self.window.workspace.shelf.db.folder
        write_servers(folder, puppet=Puppet(folder / "puppet").entry)
        self.window.workspace.new_chat()
        async with self.timed("Opening the tool chooser for the first time"):
            self.window.options.edit_tools()
        await self.close_dialog()
        (shared := folder / "shared").mkdir()
        (shared / "long.log").write_text("A line of a log file, which goes on for a while.\n" * 1_000_000)
        self.window.options.change(tools=ToolChoice(("puppet",), str(shared)))
        async with self.timed("Loading MCP and starting a server"):
            kit = await self.window.toolbox.open(ToolChoice(("puppet",)))
        for work, rounds, name, arguments in (
            ("A reply with 20 rounds of tool calls", 20, "echo", {"text": "word " * 200}),
            ("A tool's answer of 16 MB", 1, "huge", {"size": 16_000_000}),
            ("A tool that reads a file of 49 MB", 1, "folder_read", {"path": "long.log"}),
        ):
            if name != "folder_read":
                await kit.always_allow(name)
            for _ in range(rounds):
                self.server.will_call(name, arguments)
            self.server.will_say("Done")
            async with self.timed(work):
                self.send("Go", self.server.url, self.pane.chat_id)
                await self.settle()
            assert self.view.branch.last(lambda _: True).parts[1].state is CallState.DONE

    async def long_replies(self):
        """Up to the limit, and sent as fast as they are taken."""
        text = replay_server.mixed(1000, random.Random(1)) + "\n\n"
        for megabytes in (2, 16):
            self.server.will_stream().say(*[text] * (megabytes * 10**6 // len(text.encode()))).finish()
            async with self.timed(f"A reply of {megabytes} MB"):
                self.send("Go", self.server.url)
                await self.settle()
            chat = self.pane.chat_id
            self.window.workspace.new_chat()
            async with self.timed("Opening its chat again"):
                self.window.workspace.open_chat(chat)
                await self.settle()

    async def comparing(self):
        costs = []
        for rivals in (0, 2):
            self.window.workspace.new_chat()
            for _ in range(rivals):
                self.window.options.rivals.take_on(Target("mock", self.replay_url, "mock"))
            before = cpu()
            self.send("replay typical", chat=self.pane.chat_id)
            await self.settle()
            costs.append(cpu() - before)
        print(f"\nComparing three models takes {costs[1] / costs[0]:.1f} times the CPU of one.")

    async def soak(self):
        """Five chats stream all the time, and the window turns from one to the next."""
        me, shelf, chats, replies = psutil.Process(), self.window.workspace.shelf, [], 0
        began, reported = time.monotonic(), 0
        for _ in range(5):
            self.send("replay typical")
            chats.append(self.pane.chat_id)
            await until(lambda: shelf.unsaved(chats[-1]))
        for chat in itertools.cycle(chats):
            if (minutes := (time.monotonic() - began) // 60) > reported:
                reported = minutes
                counts = (me.num_fds(), threading.active_count(), len(asyncio.all_tasks()))
                state = "{} files, {} threads, {} tasks".format(*counts)
                row(
                    f"Minute {minutes:.0f}: {replies} replies",
                    f"{me.memory_info().rss / 1e6:.0f} MB",
                    state,
                )
            if minutes >= SOAK_MINUTES:
                break
            self.window.workspace.open_chat(chat)
            if not shelf.is_busy(chat):
                self.send("replay typical", chat=chat)
                replies += 1
            await asyncio.sleep(0.5)
        await until(lambda: not any(map(shelf.is_busy, chats)))
        stored = [message for chat in chats for message in shelf.db.read(messages.page, chat)[1::2]]
        assert len(stored) == replies + 5
        assert {(message.outcome, message.text) for message in stored} == {(Outcome.COMPLETE, stored[0].text)}
        print(f"\nAll {len(stored)} replies are stored whole.")


if __name__ == "__main__":
    growth.main(Features, sys.argv[1:])
