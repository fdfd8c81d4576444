"""Damaged, odd and oversized files."""

import json
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from chatdesk.exchange import archive, importer, streams
from chatdesk.model import Reasoning, Text, ToolCall, ToolResult, UserError
from tests.exchange.home import KEY, SAMPLES, as_bytes, chatgpt, node

GOOD = [chatgpt("q1 a1", key=name, title=name) for name in ("One", "Two")]


@pytest.mark.parametrize(
    "content", [b"", b"hello", b"\x89PNG\0\xff", pytest.param(b"[" * 200_000, id="deep")]
)
def test_a_file_that_is_not_json_is_refused(home, content):
    with pytest.raises(UserError, match="not valid JSON"):
        home.bring(content)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("gbk", "今天天气怎么样？"), ("big5", "今天天氣怎麼樣？"), ("cp1252", "Crème brûlée")],
)
def test_a_file_in_a_code_page_is_refused_and_not_garbled(home, encoding, text):
    line = json.dumps({"messages": [{"role": "user", "content": text}]}, ensure_ascii=False) + "\n"
    with pytest.raises(UserError, match="save it as UTF-8"):
        home.bring((line * 2).encode(encoding))
    assert home.bring(line.encode()) == (1, 0, 0)
    assert home.texts() == [text]


def test_a_role_may_be_loosely_typed(home):
    assert home.bring([{"role": " User ", "content": "Hi"}, {"role": "AI", "content": "Hello"}]) == (1, 0, 0)
    assert home.rows("SELECT role FROM messages ORDER BY id") == [("user",), ("assistant",)]


def test_pythons_nan_is_no_value(home):
    chat = chatgpt("q1", title='a": NaN', create_time=float("nan"), update_time=float("-inf"))
    assert home.bring([chat]) == (1, 0, 0)
    assert home.rows("SELECT title, created FROM chats") == [('a": NaN', 1e9)]


@pytest.mark.parametrize("content", [b"[]", b"{}", b'{"a": 1}'])
def test_a_file_with_no_chats_is_refused(home, content):
    with pytest.raises(UserError, match="Found no chats"):
        home.bring(content)


def test_a_missing_file_and_a_cut_off_zip_are_refused(home):
    with pytest.raises(UserError, match="Could not read"):
        home.bring(home.new_path())
    with pytest.raises(UserError, match="damaged or incomplete"):
        home.bring((SAMPLES / "claude.zip").read_bytes()[:700])


def test_damaged_chats_fail_alone(home):
    assert home.bring([None, GOOD[0], {"title": "Bad", "mapping": 7}, "text", GOOD[1]]) == (2, 0, 3)
    assert [which for which, _ in home.summary.reasons] == ["Chat 1", "Bad", "Chat 4"]


def test_a_cut_off_file_keeps_the_chats_before_the_cut(home):
    assert home.bring(as_bytes(GOOD)[:-40]) == (1, 0, 1)
    assert "cut off" in home.summary.reasons[0][1]


def test_a_damaged_shard_spares_the_next(home):
    shards = {"conversations-000.json": as_bytes(GOOD[:1])[:-9], "conversations-001.json": GOOD[1:]}
    assert home.bring(home.zip(shards)) == (1, 0, 1)


def test_a_damaged_first_line_spares_the_others(home):
    assert home.bring('{"mess\n{"messages": [{"role": "user", "content": "Hi"}]}\n') == (1, 0, 1)


def test_reasons_are_bounded(home):
    assert home.bring([GOOD[0], *[{}] * 1000]) == (1, 0, 1000)
    assert len(home.summary.reasons) == importer.MOST_REASONS


@pytest.mark.parametrize("padding", [0, 65_530, 200_000])
def test_half_an_emoji_and_bad_bytes_are_replaced(home, padding):
    chat = chatgpt("q1", title="cut \ud83d")
    chat["mapping"]["q1"] = node(
        None, "user", "x" * padding + "\udc00 🍞 \ud83d中 \\ud83d BAD \0" + "🍞" * 30_000
    )
    home.bring(as_bytes([chat]).replace(b"BAD", b"\xff"))
    assert home.texts("cut \ufffd") == [
        "x" * padding + "\ufffd 🍞 \ufffd中 \\ud83d \ufffd \0" + "🍞" * 30_000
    ]


def test_a_loop_of_parents_is_opened(home):
    chat = chatgpt("q1 a1 q2")
    chat["mapping"]["q1"]["parent"] = "q2"
    home.bring([chat])
    assert home.texts() == ["q1", "a1", "q2"]


def test_a_deeply_nested_value_costs_only_its_chat(home):
    block = {"type": "tool_use", "input": "DEEP"}
    deep, good = ({"name": "C", "chat_messages": [{"text": "Hi", "content": each}]} for each in ([block], []))
    assert home.bring(as_bytes([deep, good]).replace(b'"DEEP"', b"[" * 100_000 + b"]" * 100_000)) == (1, 0, 1)


def test_text_is_the_same_wherever_the_chunks_end(home, monkeypatch):
    rng = random.Random(3)
    bits = ["\\", '"', "🍞", "中", "\ud83d", "\udf5e", "ud83d", "\n", "plain words"]
    texts = ["x" + "".join(rng.choices(bits, k=rng.randrange(200))) for _ in range(20)]
    path = home.file([{"role": "user", "content": text} for text in texts])
    for size in (1, 7, 50):
        monkeypatch.setattr(streams, "_CHUNK", size)
        home.write(lambda db: db.execute("DELETE FROM chats").close())
        home.bring(path)
        assert home.texts() == [
            each.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for each in texts
        ]


def test_a_very_deep_chat(home):
    words = [f"{kind}{n}" for n in range(1500) for kind in "qa"]
    home.bring({"conversations": [chatgpt(" ".join(words))]})
    assert home.texts() == words


def test_too_much_unpacked_is_refused_before_anything_is_read(home):
    with zipfile.ZipFile(path := home.new_path(), "w") as packed:
        packed.writestr("conversations.json", as_bytes(GOOD))
        packed.writestr("big.dat", "")
        packed.getinfo("big.dat").file_size = archive.UNPACKED_LIMIT
    with pytest.raises(UserError, match="limit of 8 GiB"):
        home.bring(path)
    assert not home.rows("SELECT * FROM chats")


def with_upload(file_id):
    chat = chatgpt("q1")
    chat["mapping"]["q1"]["message"]["metadata"] = {"attachments": [{"id": file_id, "name": "a.txt"}]}
    return [chat]


def test_an_attachment_over_the_limit_keeps_only_its_name(home, monkeypatch):
    monkeypatch.setattr(archive, "ATTACHMENT_LIMIT", 4)
    home.bring(home.zip({"conversations.json": with_upload("file-A"), "file-A.dat": "12345"}))
    assert home.branch()[0].parts[0].hash is None


def test_names_in_a_zip_are_never_paths(home, tmp_path):
    outside = tmp_path / "outside"
    files = {"../conversations.json": with_upload("file-A"), f"{outside}/file-A.dat": "bytes"}
    assert home.bring(home.zip(files)) == (1, 0, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_link_in_a_folder_is_not_followed(home, tmp_path):
    (folder := tmp_path / "export").mkdir()
    (folder / "conversations.json").write_bytes(as_bytes(with_upload("file-A")))
    (folder / "file-A.dat").symlink_to(home.file("private"))
    home.bring(folder)
    assert not home.rows("SELECT * FROM blobs")


def test_an_uploaded_json_file_is_not_a_chat(home):
    upload = [{"role": "user", "content": "Hi"}]
    assert home.bring(home.zip({"conversations.json": GOOD, "file-A-sample.json": upload})) == (2, 0, 0)


def test_claudes_list_of_links_says_what_to_get(home):
    links = {"data_files": [{"export_url": "https://example.com/" + "x" * 200}]}
    with pytest.raises(UserError, match="Download the conversations zip"):
        home.bring(links)
    downloads = {"manifest-1.json": links, "conversations-000.zip": (SAMPLES / "claude.zip").read_bytes()}
    assert home.bring(home.zip(downloads))[0] == 2


def test_a_key_that_an_error_quotes_is_not_stored(home):
    said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "error": f"Incorrect API key: {KEY}."}]
    home.bring({"chat-sessions": [{"id": "s", "messages": said}]})
    assert home.branch()[1].failure.message == "Incorrect API key: …."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("See \ue200url\ue202this\ue202https://example.com\ue201.", "See [this](https://example.com)."),
        ('\ue200genui\ue202{"math_block_widget": {"content": "y=x"}}\ue201', "$$y=x$$"),
        ("Cut \ue200cite\ue202turn0", "Cut"),
        (':::writing{id="1"}\nDear all\n:::\nDone', "Dear all\nDone"),
    ],
)
def test_chatgpts_markers(home, source, text):
    chat = chatgpt("q1 a1")
    chat["mapping"]["a1"] = node("q1", "assistant", source)
    home.bring([chat])
    assert home.texts()[1] == text


def test_replies_that_share_a_thought_each_get_it(home):
    chat = chatgpt("q1 t a1", "q1 t a2")
    chat["mapping"]["t"]["message"]["content"] = {"content_type": "thoughts", "thoughts": [{"content": "Hm"}]}
    home.bring([chat])
    _, reply = home.branch()
    assert (reply.parts, reply.versions) == ((Reasoning("Hm"), Text("a2")), 2)


def test_open_webui_tool_calls_are_taken_from_the_text_but_not_from_code(home):
    quoted = '```html\n<details type="reasoning">x</details>\n```'
    call = '<details type="tool_calls" id="c" name="add" arguments="&quot;{}&quot;" result="3">\n</details>'
    reply = {"role": "assistant", "content": f"{call}\n{quoted}"}
    home.bring({"messages": [], "history": {"messages": {"a": reply}}})
    assert home.branch()[0].parts == (ToolCall("c", "add", "{}"), ToolResult("c", "3"), Text(quoted))


@pytest.mark.parametrize("shape", ["indented", "array", "lines of messages"])
def test_other_shapes_of_openai_messages(home, shape):
    said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    home.bring(
        {
            "indented": json.dumps({"model": "m", "messages": said}, indent=0),
            "array": f"[\n{json.dumps({'messages': said})}\n]",
            "lines of messages": "\n".join(map(json.dumps, said)),
        }[shape]
    )
    assert home.texts() == ["Hi", "Hello"]


def test_a_cherry_studio_database_in_wal_mode_with_a_damaged_row(home):
    with zipfile.ZipFile(SAMPLES / "cherry-studio-v7.zip") as packed:
        metadata, path = packed.read("metadata.json"), home.file(packed.read("Data/cherrystudio.sqlite"))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "PRAGMA page_size = 8192; VACUUM; PRAGMA journal_mode = WAL;"
            " UPDATE topic SET deleted_at = NULL; UPDATE message SET data = '{' WHERE id = 'u9'"
        )
    assert home.bring(home.zip({"metadata.json": metadata, "cherrystudio.sqlite": path.read_bytes()})) == (
        1,
        0,
        2,
    )
    assert ("Deleted topic", "It is damaged.") in home.summary.reasons
