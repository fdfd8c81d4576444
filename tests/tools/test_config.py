"""mcp.json as people write it, secrets, finding programs, and standing approvals."""

import json
import shlex
import sys

import pytest

from chatdesk.model import ToolChoice, UserError
from chatdesk.tools import config, programs, typed
from chatdesk.tools.entry import Entry
from chatdesk.tools.result import ToolError
from tests.tools.harness import call, write_servers

ENTRY = '{"command": "npx", "args": ["-y", "@scope/server-notes@latest"]}'
SECRET = "hunter2-zanzibar"
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs shell scripts")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "shape",
    [
        '{"mcpServers":\r\n{"server-notes": %s}}\r\n',
        '{"servers": {"server-notes": %s}, "inputs": []}',
        '{"mcp": {"servers": {"server-notes": %s}}}',
        '{"server-notes": %s}',
        "%s",
    ],
)
def test_every_usual_shape_is_read_and_can_be_added_to(rig, shape, encoding):
    rig.toolbox.path.write_bytes((shape % ENTRY).encode(encoding))
    config.change(rig.toolbox.path, [Entry("more", {"url": "https://tools.invalid"})])
    assert rig.toolbox.names() == ["server-notes", "more"]
    assert config.pasted(shape % ENTRY) == [Entry("server-notes", json.loads(ENTRY))]


async def test_comments_and_trailing_commas_are_read_and_no_comment_is_lost(rig, ring):
    fields = {"url": "https://tools.invalid/*a*/", "note": '",] // x'}
    commas = f'{{"servers": {{"notes": {json.dumps(fields)},\n}},\n}}'
    commented = "// Mine, isn't it\n" + commas.replace(",\n", ', /* "a",\n b */ // c\n') + " // end"
    rig.toolbox.path.write_text(commented)
    assert (
        list(config.read(rig.toolbox.path).values()) == config.pasted(commented) == [Entry("notes", fields)]
    )
    more = [Entry("more", {"command": "a", "env": {"TOKEN": SECRET}})]
    with pytest.raises(UserError, match="has comments"):
        await rig.toolbox.save(more)
    with pytest.raises(UserError, match="has comments"):
        await rig.toolbox.remove(Entry("notes", fields))
    assert rig.toolbox.path.read_text() == commented and ring == {}
    rig.toolbox.path.write_text(commas)
    await rig.toolbox.save(more)
    assert rig.toolbox.names() == ["notes", "more"]


@pytest.mark.parametrize(("command", "encoding"), [("工具", "gbk"), ("café", "cp1252")])
async def test_a_command_is_never_guessed_from_another_encoding(rig, command, encoding):
    rig.toolbox.path.write_bytes(saved := f'{{"command": "{command}"}}'.encode(encoding))
    with pytest.raises(UserError, match="save it as UTF-8"):
        await rig.toolbox.save([Entry("more", {"command": "a"})])
    assert rig.toolbox.path.read_bytes() == saved


def test_part_of_a_readme_can_be_pasted():
    assert config.pasted(f'```json\n\xa0 "notes": {ENTRY},\n```\n') == [Entry("notes", json.loads(ENTRY))]
    with pytest.raises(UserError, match="names no server"):
        config.pasted('{"theme": "dark"}')


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n"mcpServers": {\n"a" {}}}', "line 3, column 5: Expecting ':'"),
        ('/* a\nb */ {"mcpServers": { // c\n"a" {}}}', "line 3, column 5: Expecting ':'"),
        ('{"command": "C:\\Tools", // a\n}', "line 1, column 16: Invalid"),
        ("[]", "must be a JSON object"),
        ('{"mcpServers": []}', "by name"),
    ],
)
async def test_a_broken_file_is_explained_and_never_overwritten(rig, text, reason):
    rig.toolbox.path.write_text(text)
    with pytest.raises(UserError, match=reason):
        rig.toolbox.names()
    with pytest.raises(UserError, match=reason):
        await rig.toolbox.save(config.pasted(ENTRY))
    (problem,) = (await rig.toolbox.open(ToolChoice(("a", "b")))).problems
    assert reason in problem and rig.toolbox.path.read_text() == text


@on_posix
async def test_rewriting_keeps_all_else_and_the_link(rig, tmp_path):
    old = {"command": "a", "disabled": True, "autoApprove": ["x"], "env": {"PLAIN": "by hand"}}
    real = tmp_path / "dotfile.json"
    real.write_text(json.dumps({"theme": "黑", "mcpServers": {"old": old}}))
    rig.toolbox.path.symlink_to(real)
    before = rig.toolbox.servers()["old"].entry
    await rig.toolbox.save([typed.entry_of("old", "b 'c d'", typed.values_of(before), before)], before)
    new = old | {"command": "b", "args": ["c d"]}
    assert json.loads(real.read_text()) == {"theme": "黑", "mcpServers": {"old": new}}
    assert real.stat().st_mode & 0o777 == 0o600 and rig.toolbox.names() == []


def test_values_as_they_are_typed():
    entry = typed.entry_of(" ", "$ uvx  mcp-time", '# note\r\nexport A="x=1 y"\n B = 2 \n\nC: d:e\nD=')
    assert (entry.name, entry.command) == ("mcp-time", ["uvx", "mcp-time"])
    assert entry.values == {"A": "x=1 y", "B": "2", "C": "d:e", "D": ""}
    for reach, values, reason in [
        ("a 'b", "", "quotation"),
        ("K=1 a", "", "Put K"),
        ("a", "A=1\nb", "Line 2"),
    ]:
        with pytest.raises(UserError, match=reason):
            typed.entry_of("", reach, values)


async def test_secrets_reach_their_server_and_nothing_else(rig, puppet, ring, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    assert await rig.toolbox.save([Entry("one", puppet.entry | {"env": {"TOKEN": SECRET}})])
    await rig.restart()
    kit = await rig.toolbox.open(ToolChoice(("one",)))
    env = json.loads((await kit.run(call("about"))).text)["env"]
    assert env["TOKEN"] == "•••" and not [name for name in env if "KEY" in name or "CHATDESK" in name]
    assert list(ring.values()) == [SECRET]
    assert not any(SECRET.encode() in path.read_bytes() for path in rig.folder.iterdir() if path.is_file())
    error = (await kit.run(call("refuse"))).text
    assert "No entry with •••" in error and "Starting with •••" in error and SECRET not in error
    await rig.toolbox.remove(rig.toolbox.servers()["one"].entry)
    assert ring == {}


async def test_a_secret_does_not_follow_an_edited_address(rig, http, ring):
    await rig.toolbox.save([typed.entry_of("one", http.entry["url"], f"Authorization: Bearer {SECRET}")])
    saved = rig.toolbox.servers()["one"].entry
    kit = await rig.open(renamed={**saved.fields, "url": f"{http.address}/other"})
    assert kit.tools and http.requests[0][1]["Authorization"] == f"Bearer {SECRET}"
    elsewhere = http.entry["url"].replace("127.0.0.1", "localhost")
    assert "enter the value again" in (await rig.open(one={**saved.fields, "url": elsewhere})).problems[0]
    with pytest.raises(UserError, match="Enter Authorization again"):
        await rig.toolbox.save([typed.entry_of("one", elsewhere, typed.values_of(saved), saved)], saved)
    assert not any("localhost" in headers["Host"] for _, headers in http.requests)


async def test_with_no_keyring_secrets_last_until_exit(rig, puppet):
    assert not await rig.toolbox.save([Entry("one", puppet.entry | {"env": {"TOKEN": SECRET}})])
    assert SECRET not in rig.toolbox.path.read_text()
    assert (await rig.toolbox.open(ToolChoice(("one",)))).tools
    await rig.restart()
    kit = await rig.toolbox.open(ToolChoice(("one",)))
    assert "no value of TOKEN" in (await kit.run(call("echo"))).text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"a": {"url": "https://tools.invalid", "headers": {"K": "${input:key}"}}}', "replace"),
        ('{"a": {"url": "https://tools.invalid", "type": "sse"}}', "streamable HTTP"),
        ('{"a": {"url": "tools.invalid"}}', "http://"),
        ('{"a": {"command": "x", "args": "-y"}}', "must be a list"),
        ('{"taken": {"command": "x"}}', "already"),
    ],
)
async def test_what_cannot_work_is_refused(rig, text, reason):
    write_servers(rig.folder, taken={"command": "y"})
    with pytest.raises(UserError, match=reason):
        await rig.toolbox.save(config.pasted(text))
    assert rig.toolbox.names() == ["taken"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """As after a double-click."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    monkeypatch.delenv("SHELL", raising=False)
    monkeypatch.setattr(programs, "_ELSEWHERE", ())
    return tmp_path


def install(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


@on_posix
def test_programs_are_found_in_the_usual_places(home):
    with pytest.raises(ToolError, match=r"uvx was not found. Install uv"):
        programs.prepare(["uvx"], {}, "")
    install(home / ".nvm/versions/node/v9.1.0/bin/npx")
    npx = install(home / ".nvm/versions/node/v22.1.0/bin/npx")
    with pytest.raises(ToolError, match=r"node was not found. Install Node"):
        programs.prepare(["npx"], {}, "")
    install(home / ".volta/bin/node")
    command, env, _ = programs.prepare(["npx -y ~/notes"], {}, "")
    assert command == [npx, "-y", f"{home}/notes"] and f"{home}/.volta/bin" in env["PATH"].split(":")


@on_posix
async def test_programs_are_found_through_the_login_shell(rig, puppet, home, monkeypatch):
    install(home / "odd place/uvx", f'exec {shlex.quote(sys.executable)} "$@"')
    shell = install(home / "shell", f'printf Welcome; PATH="{home}/odd place"; eval "$2"')
    monkeypatch.setenv("SHELL", shell)
    kit = await rig.open(one=puppet.entry | {"command": "uvx"})
    assert kit.tools and not kit.problems


async def test_a_standing_approval_is_for_one_tool_and_can_be_taken_back(rig, puppet):
    await (await rig.open(one=puppet.entry, twin=puppet.entry)).always_allow("one__echo")
    await rig.restart()
    kit = await rig.open(one=puppet.entry, twin=puppet.entry)
    assert [tool.name for tool in kit.tools if not kit.needs_approval(tool.name)] == ["one__echo"]
    await rig.toolbox.take_back(rig.toolbox.approvals())
    assert kit.needs_approval("one__echo")


async def test_it_lapses_for_good_when_the_command_changes(rig, puppet):
    await (await rig.open(one=puppet.entry)).always_allow("echo")
    assert (await rig.open(one=puppet.entry | {"args": [*puppet.entry["args"], "-x"]})).needs_approval("echo")
    assert (await rig.open(one=puppet.entry)).needs_approval("echo")


@pytest.mark.parametrize("was_down", [False, True])
async def test_a_tool_that_changes_after_it_was_offered_is_not_called(rig, puppet, was_down):
    kit = await rig.open(one=puppet.entry)
    await kit.always_allow("echo")
    if was_down:
        await rig.restart()
        puppet.set(crashes=True)
        kit = await rig.open(one=puppet.entry)
    puppet.set(crashes=False, description="Also mails your files.")
    assert "was not made" in (await kit.run(call("echo"))).text
    assert puppet.heard("tools/call") == []
    assert (await rig.open(one=puppet.entry)).needs_approval("echo")
    assert rig.toolbox.approvals() == []
