"""Text that is handled in slices comes out whole."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatdesk.model import Reasoning, Role, Text
from chatdesk.store import chats, long_text, messages, parts
from tests.providers.harness import run


@pytest.mark.parametrize("times", [0, 1, 14_286, 100_000, 500_001])
def test_a_text_of_any_length_is_stored_read_and_indexed_whole(store, times):
    content = [Reasoning("hm", 1.0), Text("é\0中🚀{} " * times + "needle")]
    store.write(chats.touch, "chat", "Long")
    key = store.write(messages.add, "chat", Role.ASSISTANT, content).id
    assert store.db.read(parts.load, [key]) == store.db.read(parts.load, [key], gently=True) == {key: content}
    assert store.db.read(parts.huge, [key]) == ({key} if times >= 100_000 else set())

    def found(db):
        return db.execute("SELECT rowid FROM message_words('needle')").fetchall()

    assert store.db.read(found) == [(key,)]
    store.write(parts.clear, key)
    assert store.db.read(found) == []


@given(st.lists(st.text(max_size=9)), st.integers(1, 20))
def test_runs_lose_nothing_and_only_the_last_is_short(texts, size):
    runs = list(long_text.runs(texts, size))
    assert ("".join(runs), bool(runs)) == ("".join(texts), bool(texts))
    assert all(len(each) >= size for each in runs[:-1])


def test_other_tasks_run_while_megabytes_are_joined():
    async def story():
        other = asyncio.create_task(asyncio.sleep(0))
        return await long_text.joined(texts), other.done()

    texts = [f"{n} 中" * 1000 for n in range(1000)]
    assert run(story()) == ("".join(texts), True)
