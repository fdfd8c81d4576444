"""Whatever the user does, in any order, against a server that stalls, resets, errs and drips:
the screen, the store and the next request agree, and nothing is left running.

`WALKS=200 pytest tests/stories/test_any_order.py` tries more seeds.
"""

import asyncio
import os
import random
from dataclasses import dataclass, field

import psutil
import pytest

from chatdesk.model import Outcome, Role
from chatdesk.store import messages

STEPS = 40


@dataclass(eq=False)
class Node:
    """A message as the user knows it."""

    text: str
    parent: Node | None = None
    role: Role = Role.USER
    outcome: Outcome | None = None
    children: list = field(default_factory=list)

    def add(self, text, role, outcome=None):
        self.children.append(Node(text, self, role, outcome))
        return self.children[-1]

    def newest(self):
        return self.children[-1].newest() if self.children else self

    def path(self):
        return [*self.parent.path(), self] if self.parent else []


@dataclass
class Chat:
    leaf: Node = field(default_factory=lambda: Node(""))
    draft: str = ""
    response: object = None  # of the reply that is streaming
    live: Node | None = None


class Walk:
    def __init__(self, user, server, seed):
        self.user, self.server, self.random = user, server, random.Random(seed)
        self.chats, self.responses, self.count = {}, [], 0

    @property
    def chat(self):
        return self.chats.setdefault(self.user.pane.chat_id, Chat())

    def word(self):
        self.count += 1
        return f"w{self.count}{self.random.choice(['', ' 缓存', ' é'])}"

    def step(self):
        chat, steps = self.chat, [self.send, self.send, self.type, self.switch]
        steps += [self.drip, self.drip, self.finish, self.finish, self.stop, self.reset] * bool(chat.live)
        steps += [self.edit, self.regenerate, self.turn, self.delete, self.discard] * bool(chat.leaf.parent)
        step = self.restart if self.random.random() < 0.05 else self.random.choice(steps)
        print(step.__name__)
        step()
        self.check()

    def ask(self, above, act):
        """`act` makes the app ask for a reply below `above`, which the server streams or refuses."""
        chat, fails = self.chat, self.random.random() < 0.2
        self.end(chat, Outcome.STOPPED)
        response = self.server.will_fail(400, "No") if fails else self.server.will_stream()
        act()
        self.user.waits_until(response.asked.is_set)
        assert self.server.requests[-1].turns == joined(above.path())
        chat.leaf = above.add("", Role.ASSISTANT, Outcome.ERROR if fails else None)
        if not fails:
            chat.live, chat.response = chat.leaf, response

    def end(self, chat, outcome):
        if chat.live:
            chat.live.outcome, chat.live = outcome, None
            self.responses += [chat.response] * (outcome is Outcome.STOPPED)

    def type(self):
        self.user.types(word := self.word())
        self.chat.draft += word

    def send(self):
        self.type()
        question, self.chat.draft = self.chat.leaf.add(self.chat.draft, Role.USER), ""
        self.ask(question, lambda: self.user.presses("Return"))

    def drip(self):
        self.chat.response.say(*(text := f"{self.word()} "))
        self.chat.live.text += text
        self.user.waits_until(lambda: self.live_text() == self.chat.live.text)

    def live_text(self):
        (reply,) = self.user.window.workspace.shelf.unsaved(self.user.pane.chat_id).values()
        return reply.message().text

    def finish(self):
        self.drip()
        self.chat.response.finish()
        self.end(self.chat, Outcome.COMPLETE)

    def reset(self):
        self.drip()
        self.chat.response.reset()
        self.end(self.chat, Outcome.INTERRUPTED)

    def stop(self):
        self.user.presses("Esc")
        self.end(self.chat, Outcome.STOPPED)

    def visit(self, role=None):
        path = self.chat.leaf.path()
        node = self.random.choice([each for each in path if role in (None, each.role)] or [None])
        if node:
            self.user.pane.keyboard.visit(path.index(node))
        return node

    def edit(self):
        if node := self.visit(Role.USER):
            self.user.presses("E")
            self.user.types(word := self.word())
            self.ask(node.parent.add(node.text + word, Role.USER), lambda: self.user.presses("Return"))

    def regenerate(self):
        if (node := self.visit(Role.ASSISTANT)) and joined(node.parent.path()):
            self.ask(node.parent, lambda: self.user.presses("R"))

    def turn(self):
        node, by = self.visit(), self.random.choice([-1, 1])
        self.user.presses("Right" if by > 0 else "Left")
        if 0 <= (place := node.parent.children.index(node) + by) < len(node.parent.children):
            self.chat.leaf = node.parent.children[place].newest()

    def delete(self):
        """And take it back."""
        before = self.ids()
        self.visit()
        self.user.presses("Delete")
        self.end(self.chat, Outcome.STOPPED)
        self.user.waits_until(lambda: self.ids() != before and self.user.window.undo.notice.isVisible())
        self.user.presses("Ctrl+Z")

    def discard(self):
        """Delete the chat, and take that back."""
        chat, chat_id = self.chat, self.user.pane.chat_id
        self.user.presses("Ctrl+Shift+Backspace")
        self.end(chat, Outcome.STOPPED)
        self.user.waits_until(lambda: self.user.pane.chat_id != chat_id)
        self.user.window.undo.notice.act()
        self.user.waits_until(lambda: self.user.pane.chat_id == chat_id)

    def switch(self):
        self.user.presses("Ctrl+N" if len(self.chats) < 3 else "Ctrl+Tab")

    def restart(self):
        self.user.quits()
        for chat in self.chats.values():
            self.end(chat, Outcome.STOPPED)
        self.check_nothing_is_left()
        self.user.opens_the_app(self.server)

    def stored(self):
        return self.user.db.read(messages.page, self.user.pane.chat_id)

    def ids(self):
        return [message.id for message in self.stored()]

    def check(self):
        user, chat = self.user, self.chat
        path = chat.leaf.path()

        def agree():
            stored = self.stored()
            assert [(m.role, m.version, m.versions) for m in stored] == [
                (n.role, n.parent.children.index(n) + 1, len(n.parent.children)) for n in path
            ]
            for message, node in zip(stored, path, strict=True):
                assert node is chat.live or (message.text, message.outcome) == (node.text, node.outcome)
            assert user.view.branch.count == len(path)
            for depth in {placed.bubble.message.depth for placed in user.view.stack.placed}:
                rows = [p.row for p in user.view.stack.placed if p.bubble.message.depth == depth]
                shown = "".join(cell.box.text for row in rows if row.piece for cell in row.cells)
                assert shown == path[depth].text.strip() or (len(rows) < 3 and not shown)
            assert (user.draft(), user.pane.composer.stop.isVisible()) == (chat.draft, bool(chat.live))
            assert all(response.hung_up.is_set() for response in self.responses)

        user.qtbot.waitUntil(agree, timeout=10_000)
        user.pane.composer.setFocus()

    def check_nothing_is_left(self):
        def sockets():
            return [
                c for c in psutil.Process().net_connections() if c.raddr[1:] == (self.server.server_port,)
            ]

        self.user.waits_until(lambda: not asyncio.all_tasks() and not sockets())


def joined(path):
    """The texts that a request holds: an empty reply is left out, and two in a row become one."""
    turns, last = [], None
    for node in (each for each in path if each.text):
        if node.role is last is Role.ASSISTANT:
            turns[-1] += f"\n\n{node.text}"
        else:
            turns.append(node.text)
        last = node.role
    return turns


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 5))))
def test_the_screen_the_store_and_the_next_request_agree(user, server, seed):
    walk = Walk(user, server, seed)
    for _ in range(STEPS):
        walk.step()
    user.quits()
    walk.check_nothing_is_left()
