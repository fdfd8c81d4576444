from chatdesk.model import Bookmark, Desk, Folder, Position
from chatdesk.store import chats, folders, settings


def ids(found):
    return "".join(chat.id for chat in found)


def test_a_chat_is_listed_in_one_place(store):
    for chat_id in "abcde":
        store.say(chat_id, "hello")
    work = store.write(folders.named, "Work")
    store.write(chats.set_folder, "ab", work)
    store.write(chats.set_pinned, "b", True)
    store.write(chats.set_trashed, "c", True)
    assert ids(store.read(chats.recent, 3)) == "edb"
    assert ids(store.read(chats.pinned)) == "b"
    assert ids(store.read(chats.in_folder, work, 9)) == "a"
    assert ids(store.read(chats.in_folder, None, 9)) == "ed"
    assert ids(store.read(chats.trashed)) == "c"
    assert store.read(chats.get, "c") is None


def test_removing_a_folder_keeps_its_chats(store):
    store.say("a", "hello")
    work, art = (store.write(folders.named, name) for name in ("Work", "art"))
    assert store.write(folders.named, "Work") == work
    store.write(folders.update, Folder(work, "Job", collapsed=True))
    assert store.read(folders.listed) == [Folder(art, "art"), Folder(work, "Job", collapsed=True)]
    store.write(chats.set_folder, "a", work)
    store.write(folders.remove, work)
    assert ids(store.read(chats.in_folder, None, 9)) == "a"


def test_a_title_is_the_first_words_until_it_is_named(store):
    store.say("a", "  one\ntwo " + "x" * 99, "second")
    assert store.read(chats.get, "a").title == "one two " + "x" * 51 + "…"
    assert store.read(chats.wants_title, "a")
    store.write(chats.rename, "a", "Mine")
    assert not store.read(chats.wants_title, "a")


def test_a_draft_comes_back_with_its_unlisted_chat(store):
    desk = Desk("draft", Bookmark(Position(1, 2, 3, 4), -5), 7, "earlier")
    store.write(chats.save_desk, "a", desk)
    store.reopen()
    assert store.read(chats.recent, 9) == []
    assert store.read(chats.desk, store.read(chats.blank)) == desk


def test_settings_are_json(store):
    store.write(settings.put, "name", {"a": [1]})
    assert [store.read(settings.get, name) for name in ("name", "other")] == [{"a": [1]}, None]
