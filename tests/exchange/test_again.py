"""Importing again adds what is new, and undoes nothing that was done here."""

import asyncio

import pytest

from chatdesk.exchange import importer
from chatdesk.model import Role, Text
from chatdesk.store import branches, chats, messages, parts, trash
from tests.exchange.home import chatgpt


@pytest.fixture
def chat_id(home):
    home.bring([chatgpt("q1 a1 q2 a2x", "q1 a1 q2 a2")])
    return home.chat_id()


LONGER = [chatgpt("q1 a1 q2 a2x", "q1 a1 q2 a2 q3 a3")]
EDITED = [chatgpt("q1 a1 q2 a2x", "q1 a1 q2 a2", "q1 a1 q4 a4")]


def test_new_messages_join_a_known_chat(home, chat_id):
    assert home.bring([*LONGER, chatgpt("q1", key="new", title="New")]) == (2, 0, 0)
    assert home.texts("Chat") == ["q1", "a1", "q2", "a2", "q3", "a3"]
    assert home.db.read(chats.get, chat_id).updated == LONGER[0]["update_time"]


def test_an_untouched_chat_follows_its_source_but_not_back(home, chat_id):
    home.bring(EDITED)
    assert home.bring([chatgpt("q1 a1 q2 a2")]) == (0, 1, 0)
    assert home.texts() == ["q1", "a1", "q4", "a4"]


def test_a_name_and_a_pin_stay(home, chat_id):
    home.write(chats.rename, chat_id, "Mine")
    home.bring([LONGER[0] | {"is_starred": True}])
    assert home.rows("SELECT title, pinned FROM chats") == [("Mine", 0)]


def test_what_was_written_here_stays_current(home, chat_id):
    home.write(messages.add, chat_id, Role.USER, [Text("mine")])
    assert home.bring(LONGER) == (1, 0, 0)
    assert (home.texts()[-1], home.branch()[-1].versions) == ("mine", 2)


def test_a_chosen_version_stays_current_and_may_grow(home, chat_id):
    home.write(branches.choose_version, chat_id, 3, 1)
    home.bring(EDITED)
    assert home.texts() == ["q1", "a1", "q2", "a2x"]
    home.bring([chatgpt("q1 a1 q2 a2x q5", "q1 a1 q4 a4 q6")])
    assert home.texts() == ["q1", "a1", "q2", "a2x", "q5"]


def test_a_trashed_chat_is_left_alone(home, chat_id):
    home.write(chats.set_trashed, [chat_id], True)
    assert home.bring(LONGER) == (0, 1, 0)
    assert len(home.db.read(chats.trashed)) == 1


@pytest.mark.parametrize("is_emptied", [False, True])
def test_deleted_messages_stay_deleted(home, is_emptied):
    home.bring([chatgpt("q1 a1 q2 a2")])
    for depth in (3, 1):
        home.write(branches.delete, home.chat_id(), depth)
    if is_emptied:
        home.run(trash.empty(home.db))
    assert home.bring([chatgpt("q1 a1 q2 a2")]) == (0, 1, 0)
    home.bring([chatgpt("q1 a1 q2 a2 q3")])
    assert home.texts() == ["q1", "q2", "q3"]


def test_the_zip_supplies_the_files_that_its_json_alone_lacked(home):
    chat = chatgpt("q1 a1")
    chat["mapping"]["q1"]["message"]["metadata"] = {"attachments": [{"id": "file-A1", "name": "a.txt"}]}
    home.bring([chat])
    whole = home.zip({"conversations.json": [chat], "file-A1-a.txt": "notes"})
    assert [home.bring(whole), home.bring(whole)] == [(1, 0, 0), (0, 1, 0)]
    assert home.db.read(parts.blob, home.branch()[0].parts[0].hash) == b"notes"


def test_a_chatbox_thread_is_the_same_chat_once_it_is_put_away(home):
    first, second = ([{"id": word, "role": "user", "content": word}] for word in ("one", "two"))
    home.bring({"session:s": {"id": "s", "name": "S", "messages": first}})
    threads = [{"id": "t", "name": "S", "messages": first}]
    assert home.bring({"session:s": {"id": "s", "messages": second, "threads": threads}}) == (1, 1, 0)


def test_a_cancelled_import_counts_what_it_kept_and_resumes(home, other):
    long = " ".join(f"q{n} a{n}" for n in range(150))
    path = home.file([chatgpt("q0 ax", long, "q0 ay", key=str(n), current_node="a149") for n in range(12)])
    summary = importer.Summary()

    async def cancel_midway():
        task = asyncio.create_task(importer.import_path(home.db, path, summary=summary))
        while not await home.db.write(chats.recent, 1):
            pass
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    home.run(cancel_midway())
    assert 0 < summary.imported == len(home.db.read(chats.recent, 99)) < 12
    home.bring(path)
    other.bring(path)
    assert home.export("openai").read_bytes() == other.export("openai").read_bytes()
    assert home.rows("SELECT count(*) FROM branches") == [(12 * 300,)]


def test_progress_ends_at_one(home):
    seen = []
    home.run(
        importer.import_path(home.db, home.file(LONGER), lambda done, so_far: seen.append((done, so_far)))
    )
    assert seen[-1] == (1.0, importer.Summary(imported=1))
