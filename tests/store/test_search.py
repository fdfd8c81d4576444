import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatdesk.model import Attachment, Reasoning, Text
from chatdesk.store import branches, chats, index, search


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


@pytest.mark.parametrize(
    ("query", "text", "needle"),
    [
        ("猫", "我的猫很可爱", "猫"),
        ("缓存", "使用缓存可以减少", "缓存"),
        ("哈哈哈哈哈哈", "好哈哈哈哈哈哈", "哈哈哈哈"),
        ("python", "我用Python写的", "Python"),
        ("用py", "我用Python写的", "用Py"),
        ("カタ", "これはカタカナ", "カタ"),
        ("한국", "한국어를 배워요", "한국"),
        ("ภาษา", "ฉันเรียนภาษาไทย", "ภาษา"),
        ("हिन्दी", "मुझे हिन्दी पसंद है", "हिन्दी"),
        ("прив", "Привет, мир", "Прив"),
        ("s", "this string", "s"),
        ("strea", "upstream Streaming", "Strea"),
        ("c++", "C, then C++17", "C++"),
        ("C#", "C++ or c#?", "c#"),
        ("cafe", "au Café noir", "Café"),
        ("café", "a cafe", "cafe"),
        ("cafe", "au cafe\u0301 noir", "cafe\u0301"),
        ("viet", "Tiếng Việt", "Việt"),
        ("istanbul", "İstanbul", "İstanbul"),
        ('"hello', 'say "hello" twice', "hello"),
        ("don't", "I don’t know", "don’t"),
        ("snake_ca", "a snake_case name", "snake_ca"),
        ("NOT near", "not quite NEAR", "NEAR"),
        ("two one", "one\nand two", "two"),
        ("title:x*", "the title: xylophone", "title: x"),
    ],
)
def test_finds(store, query, text, needle):
    message = store.say("a", "!", text)
    (hit,) = store.found(query)
    assert (hit.chat_id, hit.message_id, hit.needle) == ("a", message.id, needle)
    assert needle in marked(hit)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("C++", "C and C#"),
        ("C#", "C++"),
        ("缓存", "存缓"),
        ("ream", "stream"),
        ("one two", "one"),
        ("*", "*"),
    ],
)
def test_does_not_find(store, query, text):
    store.say("a", text)
    assert store.read(search.search, query, 10) == []


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text(st.sampled_from("\"'*^:(){}[]\\-+#, \0\n\ud800\u0301・ßİ中a1") | st.characters()))
def test_no_query_is_an_error(store, query):
    store.read(search.search, query, 10)


def test_a_pasted_page_is_a_query_too(store):
    text = " ".join(f"word{n}" for n in range(5000))
    store.say("a", text)
    assert store.found(text)


def test_a_snippet_is_one_line_round_the_match(store):
    store.say("a", "before\n" * 500 + "the Needle,\n\nand a needle " + "after\n" * 500)
    (hit,) = store.found("needle")
    assert hit.snippet.startswith("…before before")
    assert hit.snippet.endswith("…")
    assert "the Needle, and a needle after" in hit.snippet
    assert len(hit.snippet) < 170
    assert marked(hit) == ["Needle", "needle"]


def test_a_snippet_shows_the_most_telling_word(store):
    store.say("a", "the " * 500 + "zebra")
    assert store.found("the zebra")[0].snippet.endswith("the zebra")


def test_only_word_beginnings_are_marked(store):
    store.say("a", "other then bathe theme, 中the")
    assert [start for start, _ in store.found("the")[0].marks] == [6, 17, 25]


def test_text_is_preferred_to_reasoning_and_file_names_are_found(store):
    store.say("a", [Reasoning("fox thought"), Text("fox said"), Attachment("budget.pdf", "application/pdf")])
    assert store.found("fox")[0].snippet == "fox said"
    assert store.found("budget")[0].snippet == "budget.pdf"


def test_titles_come_first_then_a_few_of_the_newest_messages_of_each_chat(store):
    store.say("a", "fox title")
    store.say("b", "other", *(f"fox {n}" for n in range(9)))
    hits = store.read(search.search, "fox", 50)
    assert [hit.snippet for hit in hits] == ["fox title", "fox 8", "fox 7", "fox 6", "fox title"]
    assert [hit.message_id is None for hit in hits] == [True, False, False, False, False]
    assert [store.read(search.search, "fox", limit) for limit in range(3)] == [[], hits[:1], hits[:2]]


def test_a_message_that_was_imported_last_is_listed_by_its_date(store):
    store.say("a", "fox today")
    store.sql("UPDATE messages SET created = 1 WHERE id = ?", store.say("b", "fox long ago").id)
    assert [hit.chat_id for hit in store.found("fox")] == ["a", "b"]


def test_a_long_chat_does_not_hide_the_others(store, monkeypatch):
    monkeypatch.setattr(search, "_CANDIDATES", 5)
    store.say("a", "fox")
    store.say("b", *["fox"] * 20)
    assert [hit.chat_id for hit in store.found("fox")] == ["b", "b", "b", "a"]


def test_other_versions_are_found_and_can_be_opened(store):
    store.say("a", "question", "old answer", "follow-up")
    store.say("a", "new answer", depth=1)
    assert store.write(branches.follow, "a", store.found("old")[0].message_id) == 1
    assert store.texts("a") == ["question", "old answer", "follow-up"]


def test_the_trash_is_not_searched(store):
    store.say("a", "fox")
    store.say("b", "other", "fox")
    store.write(chats.set_trashed, ["a"], True)
    deletion = store.write(branches.delete, "b", 1)
    assert store.read(search.search, "fox", 10) == []
    store.write(chats.set_trashed, ["a"], False)
    store.write(branches.undelete, deletion)
    assert len(store.read(search.search, "fox", 10)) == 3


def test_a_renamed_chat_is_found_by_its_new_title_only(store):
    store.say("a", "hello")
    store.write(chats.rename, "a", "Zebra")
    store.write(chats.rename, "a", "Yak")
    assert [len(store.read(search.search, word, 10)) for word in ("zebra", "yak")] == [0, 1]
    store.check()


def test_a_very_long_run_of_chinese_is_indexed_in_little_memory():
    text = "汉字" * 100_000
    tracemalloc.start()
    spaced = index.spaced(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert spaced.split() == list(text)
    assert peak < 20 * len(text)
