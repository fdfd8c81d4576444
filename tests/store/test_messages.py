from dataclasses import replace
from itertools import permutations

import pytest

from chatdesk.model import (
    Attachment,
    Failure,
    Outcome,
    Reasoning,
    Remedy,
    Role,
    Text,
    ToolCall,
    ToolResult,
    Usage,
)
from chatdesk.store import branches, chats, messages, parts, requests, sizing
from tests.store.harness import TARGET


def test_every_kind_of_part_comes_back(store):
    digest = store.write(parts.put_blob, b"\0\1")
    content = (
        Reasoning("hm", 1.5),
        Text("a\0b 中"),
        ToolCall("1", "f", "{}"),
        ToolResult("1", "done"),
        Attachment("a.png", "image/png", digest),
        Attachment("lost.png", "image/png"),
    )
    store.say("a", content)
    assert store.read(messages.page, "a")[0].parts == content
    assert store.read(parts.blob, digest) == b"\0\1"
    store.check()


def test_a_page_is_a_stretch_of_the_branch(store):
    store.say("a", *"012345")
    page = store.read(messages.page, "a", 2, 4)
    assert [(message.depth, message.text) for message in page] == [(2, "2"), (3, "3")]
    assert store.read(branches.depth_at, "a", page[1].top + 0.5) == 3
    assert [message.text for message in store.read(messages.for_request, [1, 2])] == ["0", "1"]


def test_versions_keep_what_follows_them(store):
    store.say("a", "q", "first", "more")
    store.say("a", "second", depth=1)
    assert [(m.version, m.versions) for m in store.read(messages.page, "a")] == [(1, 1), (2, 2)]
    store.write(branches.choose_version, "a", 1, 1)
    assert store.texts("a") == ["q", "first", "more"]
    store.write(branches.choose_version, "a", 1, 3)
    assert store.texts("a") == ["q", "first", "more"]


def test_deleting_the_last_message_shows_its_other_version(store):
    store.say("a", "q", "first")
    store.say("a", "second", depth=1)
    deletion = store.write(branches.delete, "a", 1)
    assert store.texts("a") == ["q", "first"]
    store.write(branches.undelete, deletion)
    assert store.texts("a") == ["q", "second"]


@pytest.mark.parametrize("deleted", list(permutations("123")), ids="".join)
def test_deletions_undone_in_any_order_end_as_before(store, deleted):
    store.say("a", *"01234")
    for order in permutations(range(3)):
        deletions = [store.write(branches.delete, "a", store.texts("a").index(text)) for text in deleted]
        assert store.texts("a") == ["0", "4"]
        for n in order:
            store.write(branches.undelete, deletions[n])
        assert store.texts("a") == list("01234"), order


def test_a_growing_reply_reads_whole_before_and_after_folding(store):
    store.say("a", "q")
    reply = store.write(messages.begin_reply, "a", TARGET)
    store.write(parts.extend, reply.id, [(0, Reasoning("thin", 1.0))])
    store.write(parts.extend, reply.id, [(0, Reasoning("king", 2.0)), (1, Text("ele"))])
    grown = store.read(messages.page, "a")[1]
    assert (grown.parts, grown.outcome) == ((Reasoning("thinking", 2.0), Text("ele")), Outcome.INTERRUPTED)

    store.write(parts.fold_leftovers)
    assert store.read(messages.page, "a")[1] == grown
    assert store.found("thinking")

    store.write(parts.extend, reply.id, [(1, Text("phant")), (2, ToolCall("1", "f", "{"))])
    assert store.texts("a") == ["q", "elephant"]
    store.write(messages.finish_reply, store.read(messages.page, "a")[1])
    assert store.found("elephant")
    assert store.sql("SELECT * FROM chunks") == []
    store.check()


def test_a_fork_copies_the_branch_and_leaves_the_original(store):
    store.say("a", "q")
    reply = replace(
        store.write(messages.begin_reply, "a", TARGET),
        parts=(Reasoning("hm"), Text("partly")),
        outcome=Outcome.ERROR,
        failure=Failure("No credit", Remedy.CREDIT),
        usage=Usage(3, 4),
        seconds=2.0,
    )
    store.write(messages.finish_reply, reply, [requests.Record(0, TARGET, "{}", Usage(3, 4), 0.5, 2.0)])
    store.sql("UPDATE parts SET maker = 'local', opaque = 'signed' WHERE kind = 'reasoning'")
    store.say("a", "later")
    store.write(chats.touch, "b", "Fork")
    store.write(messages.fork, "a", 1, "b")

    question, copy = store.read(messages.page, "b")
    assert replace(copy, id=reply.id) == reply == store.read(messages.page, "a")[1]
    assert store.sql("SELECT first_id FROM requests WHERE message_id = ?", copy.id) == [(question.id,)]
    assert store.sql("SELECT maker, opaque FROM parts WHERE kind = 'reasoning'") == [("local", "signed")] * 2
    assert store.texts("a") == ["q", "partly", "later"]
    store.check()


def test_a_growing_reply_is_sized_as_it_will_be_once_stored(store):
    image = Attachment("a.png", "image/png", store.write(parts.put_blob, b"\0"), tokens=700)
    content = (
        Reasoning("hm " * 99),
        Text("中文" * 50),
        ToolCall("1", "f", "{}" * 9),
        ToolResult("1", "x" * 70),
        image,
    )
    store.write(chats.touch, "c", "")
    store.write(messages.add, "c", Role.ASSISTANT, content)
    (stored,) = store.read(sizing.sizes, "c", 1)
    assert sizing.Size.of(content) == stored._replace(id=0)
    assert (stored.tokens, stored.result_tokens) == (811, 20)
