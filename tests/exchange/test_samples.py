"""The sample of each format, however it is packed or encoded."""

import json
import random
import tempfile
import zipfile
from contextlib import suppress

import pytest

from chatdesk.model import Attachment, Outcome, Reasoning, Text, ToolCall, ToolResult, UserError
from chatdesk.store import chats, parts, search
from tests.exchange.home import EXPECTED, KEY, SAMPLES

READABLE = [name for name, expected in EXPECTED.items() if "error" not in expected]
ZIPS = [name for name in READABLE if name.endswith(".zip")]


def check(home, path, name):
    expected = EXPECTED[name]
    assert home.bring(path) == (expected["count"], 0, expected["skipped"])
    assert len(home.summary.reasons) == expected["skipped"]
    wanted = []
    for chat in expected["conversations"]:
        system = [{"role": "system", "content": chat["system"]}] if chat["system"] else []
        said = [{"role": each["role"], "content": each["text"]} for each in chat["messages"]]
        title = chat["title"] or chats.first_words(said[0]["content"].partition("\n\n")[0])
        wanted.append({"title": title, "messages": system + said})
    found = map(json.loads, home.export("openai").read_text("utf-8").splitlines())
    assert sorted(found, key=str) == sorted(wanted, key=str)


def contents(name):
    with zipfile.ZipFile(SAMPLES / name) as packed:
        return {each: packed.read(each) for each in packed.namelist() if not each.endswith("/")}


@pytest.mark.parametrize("name", READABLE)
def test_a_sample_imports_once_and_leaves_no_key(home, name, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(home.folder))
    check(home, SAMPLES / name, name)
    assert home.bring(SAMPLES / name) == (0, EXPECTED[name]["count"], EXPECTED[name]["skipped"])
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert KEY.encode() not in stored
    assert b"nobody@example.com" not in stored
    assert not list(home.folder.glob("tmp*"))


@pytest.mark.parametrize("name", ZIPS)
def test_an_unpacked_folder(home, name, tmp_path):
    with zipfile.ZipFile(SAMPLES / name) as packed:
        packed.extractall(tmp_path / "unpacked" / "export")
    check(home, tmp_path / "unpacked", name)


@pytest.mark.parametrize("name", ZIPS)
def test_a_zip_inside_a_zip(home, name):
    check(home, home.zip({"parts/part-1.zip": (SAMPLES / name).read_bytes(), "report.txt": ""}), name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["chatbox.json", "open-webui.json", "openai-messages.jsonl"])
def test_other_encodings_under_any_name(home, name, encoding):
    text = (SAMPLES / name).read_text("utf-8-sig").replace("\n", "\r\n")
    check(home, home.file(text.encode(encoding)), name)


def test_a_backup_that_cannot_be_read_is_named(home):
    with pytest.raises(UserError, match="Cherry Studio backup of a kind that cannot be read"):
        home.bring(SAMPLES / "cherry-studio-v6.zip")


def test_chatgpt_keeps_versions_steps_files_and_dates(home):
    home.bring(SAMPLES / "chatgpt-classic.zip")
    assert [(each.version, each.versions) for each in home.branch("Sourdough%")] == [
        (1, 1),
        (1, 1),
        (2, 2),
        (2, 3),
    ]
    assert home.rows("SELECT created, updated, named FROM chats LIMIT 1") == [
        (1750000000.25, 1750000900.5, 1)
    ]
    _, reply = home.branch("Ferry%")
    assert [type(part) for part in reply.parts] == [
        Reasoning,
        ToolCall,
        ToolResult,
        ToolCall,
        ToolResult,
        Text,
    ]
    assert (reply.parts[1].name, reply.parts[1].id, reply.model) == (
        "web.run",
        reply.parts[2].call_id,
        "gpt-4o",
    )
    question, reply = home.branch("这是%")
    assert (question.parts[0].name, reply.outcome) == ("leaf.png", Outcome.STOPPED)
    assert (
        home.db.read(parts.blob, question.parts[0].hash)
        == contents("chatgpt-classic.zip")["file-Leaf01-leaf.png"]
    )
    assert [hit.title for hit in home.db.read(search.search, "freezer", 5)] == ["Sourdough timing"]


def test_a_file_that_is_not_in_the_archive_keeps_its_name(home):
    home.bring(SAMPLES / "chatgpt-split.zip")
    wall, door, _ = home.branch("Paint%")[0].parts
    assert (wall.name, bool(wall.hash), door) == ("wall.png", True, Attachment("door.png", "image/png"))


def test_claude_keeps_thinking_tools_and_extracted_text(home):
    home.bring(SAMPLES / "claude.zip")
    question, reply, edited, _ = home.branch("Allotment%")
    assert home.db.read(parts.blob, question.parts[0].hash) == b"beans north, kale eas"
    assert reply.parts[0] == Reasoning("Frost dates matter here.", 1.0)
    assert reply.parts[3] == ToolResult(reply.parts[2].id, "Late April.")
    assert edited.versions == 2


def test_open_webui_keeps_pins_reasoning_pictures_and_errors(home):
    home.bring(SAMPLES / "open-webui.json")
    assert [chat.title for chat in home.db.read(chats.pinned)] == ["🚲 Tyre pressure"]
    _, question, reply, *_ = home.branch("%Tyre%")
    assert home.db.read(parts.blob, question.parts[0].hash).startswith(b"\x89PNG")
    assert (reply.parts[0], reply.versions) == (Reasoning("It looks like a touring tyre.", 2), 2)
    assert home.branch("Egg%")[-1].failure.message == "Model not found"


def test_chatbox_keeps_forks_in_order_and_pictures(home):
    home.bring(SAMPLES / "chatbox.json")
    home.bring(SAMPLES / "chatbox-v2.zip")
    assert (home.branch("Rice")[-1].version, home.branch("Rice")[-1].versions) == (2, 2)
    assert home.branch("Moss%")[0].parts[1].hash


def test_cherry_studio_keeps_alternatives_and_uploads(home):
    home.bring(home.zip(contents("cherry-studio-v5.zip") | {"Data/Files/f1.png": b"picture"}))
    _, question, reply, *_ = home.branch("泡茶%")
    assert (question.parts[1].name, home.db.read(parts.blob, question.parts[1].hash)) == (
        "tea.png",
        b"picture",
    )
    assert (reply.version, reply.versions, reply.model) == (2, 3, "deepseek-reasoner")
    assert home.branch("Knots")[-1].failure.message == "Timed out"


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", [name for name in READABLE if "v7" not in name and "jsonl" not in name])
def test_no_value_of_another_type_ends_the_import(home, name):
    rng = random.Random(name)
    files = contents(name) if name in ZIPS else {name: (SAMPLES / name).read_bytes()}
    for _ in range(25):
        parsed = {key: json.loads(data) for key, data in files.items() if key.endswith(".json")}
        for holder, key in rng.sample([*places(list(parsed.values()))], 6):
            holder[key] = rng.choice(
                [None, True, -1, 10**30, 1.5, "", "\ud83d", [], [None], [[]], {}, {"a": {}}]
            )
        home.write(lambda db: db.execute("DELETE FROM chats").close())
        with suppress(UserError):
            home.bring(home.zip(files | parsed))
        home.export("chatdesk")
