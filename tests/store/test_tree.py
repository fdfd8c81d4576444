"""Any series of changes leaves the tree as a plain model of it says."""

import sqlite3
from itertools import accumulate

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from chatdesk.model import Role, Text, estimate_lines
from chatdesk.store import branches, chats, erasing, messages, schema
from tests.store.harness import check

picks = st.integers(0, 99)


class Tree(RuleBasedStateMachine):
    """The model never moves a message: it looks through deleted ones to the nearest that is not."""

    def __init__(self):
        super().__init__()
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.execute("PRAGMA foreign_keys = ON")
        schema.upgrade(self.db)
        for chat_id in ("other", "a"):
            chats.touch(self.db, chat_id, "Title")
        messages.add(self.db, "other", Role.USER, [Text("untouched")])
        self.parents, self.texts, self.deleted, self.undoable, self.path = {}, {}, set(), [], []

    def parent(self, key):
        above = self.parents[key]
        return self.parent(above) if above in self.deleted else above

    def children(self, above):
        return [key for key in self.parents if key not in self.deleted and self.parent(key) == above]

    def through(self, key):
        path = [key]
        while path[0]:
            path.insert(0, self.parent(path[0]))
        while below := self.children(path[-1]):
            path.append(below[-1])
        return path[1:]

    @initialize(length=st.integers(0, 8))
    def begin(self, length):
        for _ in range(length):
            self.add(0, "a")

    @rule(back=st.sampled_from([0, 0, 0, 1, 2, 5]), text=st.text("ab 中\n+", max_size=8))
    def add(self, back, text):
        depth = max(len(self.path) - back, 0)
        key = messages.add(self.db, "a", Role.USER, [Text(text)], depth).id
        self.parents[key], self.texts[key] = self.path[depth - 1] if depth else None, text
        self.path[depth:] = [key]

    @precondition(lambda self: self.path)
    @rule(pick=picks, version=picks)
    def choose_version(self, pick, version):
        depth = pick % len(self.path)
        siblings = self.children(self.parent(self.path[depth]))
        branches.choose_version(self.db, "a", depth, version % len(siblings) + 1)
        self.follow_in_model(siblings[version % len(siblings)])

    @precondition(lambda self: self.path)
    @rule(pick=picks)
    def follow(self, pick):
        live = [key for key in self.parents if key not in self.deleted]
        key = live[pick % len(live)]
        self.follow_in_model(key)
        assert branches.follow(self.db, "a", key) == self.path.index(key)

    def follow_in_model(self, key):
        if key not in self.path:
            self.path = self.through(key)

    @precondition(lambda self: self.path)
    @rule(pick=picks)
    def delete(self, pick):
        depth = pick % len(self.path)
        self.undoable.append((branches.delete(self.db, "a", depth), self.path[-1]))
        self.deleted.add(key := self.path.pop(depth))
        if depth == len(self.path):
            self.path = self.through(self.parent(key))

    @precondition(lambda self: self.undoable)
    @rule()
    def undelete(self):
        deletion, leaf = self.undoable.pop()
        branches.undelete(self.db, deletion)
        self.deleted.remove(deletion.message_id)
        self.path = self.through(deletion.message_id if leaf in self.deleted else leaf)

    @precondition(lambda self: len(self.undoable) > 1)
    @rule()
    def erase(self):
        erasing.erase_waiting(self.db, erasing.waiting(self.db))
        while self.undoable:
            branches.undelete(self.db, self.undoable.pop()[0])

    @invariant()
    def the_page_is_the_path(self):
        tops = accumulate((estimate_lines(self.texts[key]) for key in self.path), initial=0)
        expected = []
        for key, top in zip(self.path, tops, strict=False):
            siblings = self.children(self.parent(key))
            expected.append((key, self.texts[key], top, siblings.index(key) + 1, len(siblings)))
        page = messages.page(self.db, "a")
        assert [(m.id, m.text, m.top, m.version, m.versions) for m in page] == expected
        assert branches.count(self.db, "a") == len(expected)

    def teardown(self):
        assert [(m.text, m.versions) for m in messages.page(self.db, "other")] == [("untouched", 1)]
        check(self.db)
        self.db.close()


TestTree = Tree.TestCase
TestTree.settings = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, stateful_step_count=50
)
