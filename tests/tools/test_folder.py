"""The folder tools show what is in the folder, and nothing else."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import threading

import docx
import pytest
from PIL import Image

from chatdesk.model import ToolChoice
from tests.tools.harness import call, until

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


async def use(rig, folder, tool, **arguments):
    kit = await rig.toolbox.open(ToolChoice(folder=str(folder)))
    assert not kit.needs_approval(f"folder_{tool}")
    return await kit.run(call(f"folder_{tool}", **arguments))


async def assert_out_of_reach(rig, folder, *paths):
    assert "SECRET" not in (await use(rig, folder, "search", pattern="secret")).text
    for path in paths:
        for tool, more in (("read", {}), ("list", {}), ("search", {"pattern": "."})):
            result = await use(rig, folder, tool, path=path, **more)
            assert result.is_error and "SECRET" not in result.text, (tool, path)


async def test_list_search_and_read(rig, top):
    write(
        top,
        {
            "a.txt": "one\r\nTwo two\r\n\r\ntwo",
            "src/deep/b.py": "二 two\n".encode("utf-16"),
            "c.bin": bytes(99),
        },
    )
    assert (await use(rig, top, "list")).text.split() == ["a.txt", "c.bin", "src/", "src/deep/"]
    assert (await use(rig, top, "list", glob="*.py", depth=None)).text == "src/deep/b.py"
    assert (await use(rig, top, "search", pattern="two$")).text.splitlines() == [
        *("a.txt:2: Two two", "a.txt:4: two", "src/deep/b.py:1: 二 two"),
        "[Not searched, as not plain text or over 8 MiB: c.bin]",
    ]
    assert (await use(rig, top, "read", path=".\\src\\deep/b.py")).text == "二 two\n"
    assert (await use(rig, top, "read", path="a.txt", line="4")).text == "two"


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("read", {}, '"path" is missing'),
        ("read", {"path": "a", "line": "x"}, "whole number"),
        ("read", {"path": "a", "line": 9}, "only 1 lines"),
        ("read", {"path": "."}, "is a folder"),
        ("read", {"path": "a\0"}, "There is no"),
        ("list", {"fence": 1}, 'no argument "fence"'),
        ("search", {"pattern": "("}, "not a valid RE2"),
    ],
)
async def test_bad_arguments_are_explained(rig, top, tool, arguments, reason):
    write(top, {"a": "text"})
    result = await use(rig, top, tool, **arguments)
    assert result.is_error and reason in result.text


async def test_following_the_pages_gives_the_whole_file(rig, top):
    text = "".join(f"line {number} 😀\n" for number in range(9000)) + "y" * 60_000 + "\nend"
    write(top, {"long": text})
    seen, place = "", {}
    while True:
        page, _, footer = (await use(rig, top, "read", path="long", **place)).text.partition(
            "\n[The file has"
        )
        seen += page
        if not (place := dict(re.findall(r"(\w+)=(\d+)", footer))):
            break
    assert seen == text


async def test_documents_and_images_are_read(rig, top):
    document = docx.Document()
    document.add_paragraph("Minutes of the meeting")
    document.save(top / "a.docx")
    Image.new("RGB", (9, 9), "red").save(top / "a.png")
    assert "Minutes of the meeting" in (await use(rig, top, "read", path="a.docx")).text
    assert len((await use(rig, top, "read", path="a.png")).images) == 1


@on_posix
async def test_nothing_leads_out_or_to_what_is_hidden(rig, top):
    write(top.parent, {"outside": "SECRET", "project-2/a": "SECRET"})
    write(
        top,
        {".env": "SECRET", ".ssh/key": "SECRET", ".gitignore": "*.key", "a.key": "SECRET", "sub/ok": "fine"},
    )
    links = {
        "out": "../outside",
        "up": "..",
        "near": "../project-2",
        "env": ".env",
        "ssh": ".ssh",
        "key": "a.key",
    }
    for name, target in (links | {"loop": "loop", "good": "sub/ok", "again": ".", ".alias": "sub"}).items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "pipe")
    await assert_out_of_reach(
        *(
            rig,
            top,
            *links,
            "loop",
            "pipe",
            "../outside",
            "sub/../../outside",
            "..\\outside",
            str(top / "sub/ok"),
        ),
        *(
            "C:x",
            "up/outside",
            "near/a",
            "ssh/key",
            ".env",
            ".ENV",
            "again/.env",
            "again/a.key",
            "A.KEY",
            ".alias/ok",
        ),
    )
    assert (await use(rig, top, "list", depth=9)).text.split() == ["again/", "good", "sub/", "sub/ok"]
    assert (await use(rig, top, "read", path="again/good")).text == "fine"


@needs_git
async def test_what_git_ignores_is_left_out(rig, top):
    subprocess.run(["git", "init", "-q", top], check=True)  # noqa: ASYNC221
    write(top.parent, {".gitconfig": "[core]\nexcludesFile = ~/mine", "mine": "*.global"})
    write(
        top,
        {
            ".git/info/exclude": "*.local",
            ".gitignore": "\ufeff*.log\r\n/app/anchored\r\nbuild/\r\n!\r\n[b-a]\r\n",
        },
    )
    write(top, {"app/sub/.gitignore": "!keep.log\nnested\n!build/", "app/build/.gitignore": "!*"})
    hidden = ("a.global", "a.local", "a.log", "anchored", "build/a", "sub/nested", "sub/build/a.log")
    write(top / "app", dict.fromkeys(hidden, "SECRET") | dict.fromkeys(("nested", "sub/keep.log"), "fine"))
    await assert_out_of_reach(rig, top / "app", *hidden)
    listed = (await use(rig, top / "app", "list", depth=9)).text.split()
    assert listed == ["nested", "sub/", "sub/build/", "sub/keep.log"]


async def test_rules_ignore_case_where_the_disk_does(rig, top):
    write(top, {".gitignore": "secrets.txt", ".GITIGNORE": "secrets.txt", "Secrets.TXT": "SECRET"})
    await assert_out_of_reach(rig, top, "Secrets.TXT", "secrets.txt")


async def test_output_is_bounded_and_no_pattern_runs_away(rig, top):
    write(top, {f"f{number}": "a" * 2000 + "!" for number in range(510)})
    assert (await use(rig, top, "list")).text.count("\n") == 500
    found = (await use(rig, top, "search", pattern="a")).text
    assert found.endswith("Narrow the search.]") and len(found) < 50_000
    assert (await use(rig, top, "search", pattern="(a+)+$", glob="f1?")).text == "No matches."


async def test_stop_ends_a_listing(rig, top, monkeypatch):
    def scandir(path):
        entered.append(path)
        go_on.wait()
        return real(path)

    entered, go_on, real = [], threading.Event(), os.scandir
    write(top, {"a/1": "", "b/2": ""})
    monkeypatch.setattr(os, "scandir", scandir)
    listing = asyncio.create_task(use(rig, top, "list"))
    await until(lambda: entered)
    listing.cancel()
    await asyncio.wait([listing])
    go_on.set()
    await asyncio.get_running_loop().shutdown_default_executor()
    assert entered == [top]


async def test_a_long_text_is_not_decoded_beside_the_window(rig, top, monkeypatch):
    write(top, {"long": ("今天天气很好，我们一起去公园散步吧。\n" * 30_000 + "再见\n").encode("gbk")})
    monkeypatch.setitem(sys.modules, "chardet", None)
    assert (await use(rig, top, "read", path="long", line=30_001)).text == "再见\n"
    assert (await use(rig, top, "search", pattern="再见")).text == "long:30001: 再见"
    assert "only 30,001 lines" in (await use(rig, top, "read", path="long", line=40_000)).text


async def test_a_folder_that_is_gone(rig, top):
    kit = await rig.toolbox.open(ToolChoice(folder=str(top)))
    top.rmdir()
    assert (await kit.run(call("folder_list"))).is_error
    assert "is gone" in (await rig.toolbox.open(ToolChoice(folder=str(top)))).problems[0]
