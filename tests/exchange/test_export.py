"""The four formats, and the files that they go to."""

import asyncio
import json
import random
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from chatdesk.chat import shelves
from chatdesk.exchange import exporter
from chatdesk.exchange.destination import safe_name
from chatdesk.files.writing import ExistsError
from chatdesk.model import (
    Attachment,
    Bookmark,
    CallState,
    Desk,
    Failure,
    Folder,
    Message,
    Outcome,
    Position,
    Reasoning,
    Remedy,
    Role,
    Settings,
    Target,
    Text,
    ToolCall,
    ToolResult,
    Usage,
    UserError,
)
from chatdesk.store import branches, chats, folders, messages, options, parts, requests, search, trash
from tests.exchange.home import EXPECTED, SAMPLES, chatgpt

TARGET = Target("local", "http://example.com/v1", "tiny")


def talk(db, chat_id, title, *said):
    chats.touch(db, chat_id, title)
    for place, content in enumerate(said):
        messages.add(db, chat_id, Role.ASSISTANT if place % 2 else Role.USER, content)


def everything(db):
    """A history that uses each column."""
    picture = Attachment("a.png", "image/png", parts.put_blob(db, random.Random(1).randbytes(500_000)))
    nothing = Attachment("empty.txt", "text/plain", parts.put_blob(db, b""))
    drafted = Attachment("b.pdf", "application/pdf", parts.put_blob(db, b"%PDF"), "1-2", 40)
    talk(db, "main", "Main", [Text(" Hi\u2028\r\n"), picture, nothing, Attachment("gone", "text/plain")])
    for word in ("first", "second"):
        reply = messages.begin_reply(db, "main", TARGET, 1)
        content = (
            Reasoning("Hm", 1.5),
            ToolCall("c", "add", "{}"),
            ToolResult("c", "3", CallState.FAILED, 0.2),
            Text(word),
        )
        state = (Outcome.ERROR, Failure("No credit", Remedy.CREDIT), "tiny", Usage(3, 4), 0.5)
        record = requests.Record(
            0, replace(TARGET, protocol="gemini"), "{}", Usage(3, 4, 1), 0.25, 0.5, tools="[]"
        )
        messages.finish_reply(
            db, Message(reply.id, Role.ASSISTANT, content, *state, notes="Not sent"), [record]
        )
        messages.set_pinned(db, reply.id, True)
        messages.set_ends_context(db, reply.id, True)
    db.execute("UPDATE parts SET maker = 'local', opaque = 'signed' WHERE kind = 'reasoning'")
    db.execute(
        "UPDATE requests SET system_hash = ?, settings = '{\"t\": 1}'", [parts.put_blob(db, b"Be brief")]
    )
    branches.choose_version(db, "main", 1, 1)
    talk(db, "main", "", [Text("deleted")], [Text("kept")])
    branches.delete(db, "main", 2)
    chats.save_desk(
        db, "main", Desk("draft", Bookmark(Position(1, 2, 3, 4), -5), 1, "put by", (drafted,), (picture,))
    )
    options.put(db, "main", options.Options(TARGET, Settings("Be brief", 0.5, 100, "low")))
    chats.set_folder(db, ["main"], folders.named(db, "Work"))
    chats.set_pinned(db, ["main"], True)
    chats.set_unread(db, ["main"], True)
    folders.update(db, Folder(folders.named(db, "Unused"), "Unused", collapsed=True))
    talk(db, "binned", "Binned", [Text("old")])
    chats.set_trashed(db, ["binned"], True)
    chats.save_desk(db, "blank", Desk("only a draft"))
    talk(db, "live", "Live", [Text("Go")])
    parts.extend(db, messages.begin_reply(db, "live", TARGET).id, [(0, Text("Once ")), (0, Text("upon"))])


def test_our_format_loses_nothing(home, other):
    home.write(everything)
    path = home.export("chatdesk")
    assert other.bring(path) == (4, 0, 0)
    home.write(parts.fold_leftovers)
    for table in ("chats", "desks", "branches", "parts", "requests", "blobs", "messages", "folders"):
        columns = [name for (name,) in home.rows("SELECT name FROM pragma_table_info(?)", table)]
        query = f"SELECT {', '.join(name for name in columns if not name.startswith('source_'))} FROM {table}"
        if table in ("chats", "folders"):
            query = (
                query.replace("number, ", "")
                .replace("folder_id, ", "")
                .replace("SELECT id, name", "SELECT name")
            )
        assert sorted(other.rows(query), key=str) == sorted(home.rows(query), key=str), table
    assert other.export("chatdesk").read_bytes() == path.read_bytes()
    assert [hit.chat_id for hit in other.db.read(search.search, "upon", 5)] == ["live"]
    assert home.bring(path) == other.bring(path) == (0, 4, 0)


def test_two_histories_take_each_others_additions(home, other):
    home.write(talk, "c", "C", [Text("one")])
    other.bring(home.export("chatdesk"))
    other.write(talk, "c", "", [Text("two")])
    assert home.bring(other.export("chatdesk")) == (1, 0, 0)
    assert other.bring(home.export("chatdesk")) == (0, 1, 0)
    assert home.texts() == other.texts() == ["one", "two"]


def test_imported_chats_stay_known_after_a_move(home, other):
    names = [name for name in EXPECTED if "error" not in EXPECTED[name]]
    count = sum(home.bring(SAMPLES / name)[0] for name in names)
    assert other.bring(home.export("chatdesk")) == (count, 0, 0)
    assert other.export("openai").read_bytes() == home.export("openai").read_bytes()
    assert sum(other.bring(SAMPLES / name)[0] for name in names) == 0


def test_a_chat_comes_back_from_an_export_after_the_trash_was_emptied(home):
    home.bring([chatgpt("q1 a1", "q1 a2", current_node="a1")])
    path = home.export("chatdesk")
    home.write(chats.set_trashed, [home.chat_id()], True)
    home.run(trash.empty(home.db))
    assert home.bring(path) == (1, 0, 0)
    assert home.texts() == ["q1", "a1"]


def test_a_temporary_chat_is_imported_as_one_that_is_kept(home, other):
    home.write(talk, shelves.new_id(temporary=True), "Passing", [Text("Hi")])
    path = home.export("chatdesk")
    assert [other.bring(path), other.bring(path)] == [(1, 0, 0), (0, 1, 0)]
    assert not shelves.is_temporary(other.chat_id())


def test_our_format_when_it_is_newer_damaged_or_cut_off(home, other):
    with pytest.raises(UserError, match="newer chatdesk"):
        other.bring('{"chatdesk": 2}\n')
    home.write(everything)
    lines = home.export("chatdesk").read_text("utf-8").splitlines()
    damaged = [line.replace('"text": "old"', '"text": 7') for line in lines[:-1] if line != lines[1]]
    assert other.bring("\n".join(damaged)) == (2, 0, 2)
    assert [which for which, _ in other.summary.reasons] == ["Binned", "The rest of file-1"]


def test_one_chat_tells_nothing_of_the_others(home):
    home.write(everything)
    text = home.export("chatdesk", ["live"]).read_text("utf-8")
    assert not any(word in text for word in ("Work", "Unused", '"blob"', "Main"))


def test_openai_has_only_the_text_of_listed_chats(home):
    home.write(everything)
    main, live = map(json.loads, home.export("openai").read_text("utf-8").splitlines())
    assert [each["content"] for each in main["messages"]] == ["Hi", "first", "kept"]
    assert live["messages"][1] == {"role": "assistant", "content": "Once upon"}
    with pytest.raises(UserError, match="no chat"):
        home.export("openai", ["binned"])


def test_markdown_closes_a_fence_that_a_reply_left_open(home):
    home.write(
        talk, "c", "A *title*", [Text("Hi")], [Reasoning("a\n\nb"), Text("```py\nx = 1")], [Text("More")]
    )
    title, _, rest = home.export("markdown").read_text("utf-8").split("\n\n", 2)
    assert title == r"# A \*title\*"
    assert rest == (
        "## You\n\nHi\n\n## Assistant\n\n> **Reasoning**\n>\n> a\n>\n> b\n\n"
        "```py\nx = 1\n```\n\n## You\n\nMore\n"
    )


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_html_is_inert_and_self_contained(home):
    trap = '"></pre></title><script>x()</script><iframe src="//example.com" onload="x()">'
    math = r"$\frac{a}{b}$ $\href{javascript:x()}{y}$ $\text{<script>}$ $\style{color:red}{z}$ $\nosuch$"
    digest = home.write(parts.put_blob, b"<svg/>")
    files = [Attachment(trap, kind, digest) for kind in ("image/png", "image/svg+xml", trap)]
    reply = Text(f"{trap}\n\n![p](https://example.com/p.png) [l](javascript:x()) {math}")
    home.write(talk, "c", trap, [Text(trap), *files], [Reasoning(trap), ToolCall(trap, trap, trap), reply])
    page = Page(home.export("html"))
    assert {"mfrac", "img"} <= page.tags
    assert not {"script", "iframe", "link", "svg"} & page.tags
    assert not [name for name, _ in page.attributes if name.startswith("on") or name == "style"]
    assert [value[:15] for name, value in page.attributes if name == "src"] == ["data:image/png;"]
    links = [value for name, value in page.attributes if name == "href"]
    assert all(each.startswith(("https://", "data:application/octet-stream;")) for each in links)
    assert page.text.count(trap) >= 7
    assert r"\nosuch" in page.text


def test_html_keeps_the_backslashes_of_a_formula_that_was_stopped(home):
    formula = r"\(\int f\,d"
    home.write(talk, "c", "Title", [Text("Go")])
    reply = home.write(messages.add, "c", Role.ASSISTANT, [])
    content = (Reasoning(formula), Text(formula))
    home.write(messages.finish_reply, replace(reply, parts=content, outcome=Outcome.STOPPED))
    assert Page(home.export("html")).text.count(formula) == 2


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("../../etc/passwd", "etc passwd"),
        ("a\\b: c?\n", "a b c"),
        ("NUL.txt", "_NUL.txt"),
        ("...", "Chat"),
        ("-rf. ", "rf"),
        ("灯" * 100, "灯" * 40),
    ],
)
def test_safe_names(title, name):
    assert safe_name(title) == name


def test_a_folder_gets_numbered_names_and_loses_no_file(home):
    for key, title in enumerate(["Notes", "notes", "Notes (2)"]):
        home.write(talk, str(key), title, [Text("Hi")])
    folder = home.export("markdown")
    home.export("markdown", ["0"], folder, overwrite=True)
    assert len(list(folder.iterdir())) == 4
    assert {"Notes.md", "notes (2).md"} <= {path.name for path in folder.iterdir()}


def test_a_file_is_replaced_only_when_asked(home):
    path = home.file("mine")
    with pytest.raises(ExistsError):
        home.export("openai", output=path)
    assert path.read_text() == "mine"
    assert home.export("openai", output=path, overwrite=True).read_text() == ""


@pytest.mark.parametrize("name", exporter.FORMATS)
def test_a_cancelled_export_leaves_nothing(home, tmp_path, name):
    home.write(lambda db: [talk(db, str(n), "T", *[[Text("Hi")]] * 10) for n in range(400)])
    (folder := tmp_path / "out").mkdir()

    async def cancel_midway():
        task = asyncio.create_task(exporter.export(home.db, name, folder / "export"))
        while not any(path.is_file() for path in folder.rglob("*")):  # noqa: ASYNC110
            await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    home.run(cancel_midway())
    assert not list(folder.iterdir())
