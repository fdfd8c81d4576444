"""Calls to servers, and every way in which one can go wrong."""

import asyncio
import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest

from chatdesk.model import Media, ToolCall, ToolChoice
from chatdesk.tools import server
from chatdesk.tools.result import Result
from tests.tools import faulty
from tests.tools.harness import Puppet, call, is_alive, until, write_servers

ROOT = Path(__file__).parents[2]


async def test_calls_run_together_and_a_cancelled_one_leaves_the_rest(rig, either):
    kit = await rig.open(one=either.entry)
    assert [tool.name for tool in kit.tools] == sorted(faulty.TOOLS)
    first, second = (asyncio.create_task(kit.run(call("wait", text=text))) for text in "ab")
    await until(lambda: len(either.heard("tools/call")) == 2)
    first.cancel()
    with pytest.raises(asyncio.CancelledError):
        await first
    await until(lambda: either.heard("notifications/cancelled"))
    assert await kit.run(call("echo", text="你好")) == Result("one echo 你好")
    either.set(go=True)
    assert await second == Result("one wait b")
    assert len(either.heard("initialize")) == 1


async def test_a_call_that_kills_its_server_is_not_sent_again(rig, either):
    kit = await rig.open(one=either.entry)
    result = await kit.run(call("die"))
    assert result.is_error and "may or may not have taken effect" in result.text
    assert "url" in either.entry or result.text.endswith("Out of cheese\nThe server ended with status 3.")
    assert await kit.run(call("echo")) == Result("one echo")
    assert [each["params"]["name"] for each in either.heard("tools/call")] == ["die", "echo"]


async def test_silence_ends_a_call_and_progress_does_not(rig, puppet, monkeypatch):
    kit = await rig.open(one=puppet.entry)
    monkeypatch.setattr(server, "SILENCE_SECONDS", 0.8)
    silent, busy = await asyncio.gather(kit.run(call("wait")), kit.run(call("wait", steps=60)))
    assert silent.is_error and "did not answer for 0.8 seconds" in silent.text
    assert busy == Result("one wait")
    await until(lambda: puppet.heard("notifications/cancelled"))


async def test_a_server_that_has_seized_up_is_replaced_before_a_call(rig, puppet, monkeypatch):
    kit = await rig.open(one=puppet.entry)
    monkeypatch.setattr(server, "LIST_SECONDS", 0.3)
    puppet.set(is_mute=True)
    running = asyncio.create_task(kit.run(call("echo")))
    await until(lambda: len(puppet.heard("tools/list")) > 2)
    puppet.set(is_mute=False)
    assert await running == Result("one echo")


@pytest.mark.parametrize("id_last", [False, True])
async def test_100_mb_on_stdio_fails_that_call_alone(rig, puppet, id_last):
    puppet.set(id_last=id_last)
    kit = await rig.open(one=puppet.entry)
    result = await kit.run(call("huge", size=100_000_000))
    assert result.is_error and "limit of 16 MiB" in result.text
    assert await kit.run(call("echo")) == Result("one echo")
    assert len(puppet.heard("initialize")) == 1


@pytest.mark.parametrize("streams", [False, True])
async def test_100_mb_over_http_is_refused(rig, http, streams):
    http.streams = streams
    kit = await rig.open(one=http.entry)
    result = await kit.run(call("huge", size=100_000_000))
    assert result.is_error and ("16777216 byte limit" if streams else "limit of 16 MiB") in result.text
    assert await kit.run(call("echo")) == Result("one echo")


async def test_a_long_result_is_cut_and_says_so(rig, either):
    result = await (await rig.open(one=either.entry)).run(call("huge", size=2_000_000))
    assert result == Result(
        "x" * 100_000 + "\n\n[Cut here: these are the first 100,000 of 2,000,000 characters.]"
    )


@pytest.mark.parametrize("size", [10, 2_000_000])
async def test_a_malformed_answer_is_an_error_however_long(rig, puppet, size):
    content = [{"type": "text", "text": None}, {"type": "text", "text": "x" * size}]
    assert (await (await rig.open(one=puppet.entry)).run(call("answer", content=content))).is_error


async def test_a_long_answer_keeps_its_images_and_no_part_of_a_secret(rig, puppet):
    token = "ghp_verysecret12345"
    kit = await rig.open(one=puppet.entry | {"env": {"TOKEN": token}})
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(b"bytes").decode()}
    text = {"type": "text", "text": "x" * 99_990 + token + "y" * 2_000_000}
    result = await kit.run(call("answer", content=[text, image], structuredContent=text, isError=True))
    assert result.is_error and result.images == (Media("image", "image/png", b"bytes"),)
    assert result.text.lstrip("x").startswith("•••y\n\n[Cut here")
    result = await kit.run(call("answer", content=[], structuredContent={"rows": [None] * 300_000}))
    assert result.text.startswith('{"rows": [null, ') and result.text.endswith("of 1,800,010 characters.]")


async def test_a_secret_that_the_cut_of_a_long_answer_halves_does_not_show(rig, puppet):
    token = "ghp_verysecret1234567"
    kit = await rig.open(one=puppet.entry | {"env": {"TOKEN": token}})
    result = await kit.run(call("answer", content=[{"type": "text", "text": token * 60_000}]))
    assert result.text.lstrip("•").startswith("\n\n[Cut here")


async def test_every_kind_of_content(rig, puppet):
    kit, data = await rig.open(one=puppet.entry), base64.b64encode(b"bytes").decode()
    content = [
        {"type": "image", "mimeType": "image/png", "data": data},
        {"type": "image", "mimeType": "image/png", "data": "x"},
        {"type": "audio", "mimeType": "audio/wav", "data": data},
        {"type": "resource", "resource": {"uri": "note://a", "text": "A note"}},
        {"type": "resource", "resource": {"uri": "note://b", "mimeType": "text/plain", "blob": data}},
        {"type": "resource_link", "uri": "note://c", "name": "C"},
    ]
    result = await kit.run(call("answer", content=content, structuredContent={"é": None}, isError=True))
    assert result.is_error and result.images == (Media("image", "image/png", b"bytes"),)
    assert result.text.split("\n\n") == [
        "[Left out: image (image/png), which is not valid base64.]",
        "[Left out: audio (audio/wav, 5 bytes), which a model cannot take from a tool.]",
        "[Resource note://a]\nA note",
        "[Resource note://b]\nbytes",
        "[Link to C: note://c]",
        '{"é": null}',
    ]
    assert (await kit.run(call("answer", content="not a list"))).is_error


async def test_calls_that_cannot_be_run_reach_no_server(rig, puppet):
    kit = await rig.open(one=puppet.entry)
    for name, arguments, reason in [
        ("nope", "{}", "no tool named nope. The tools are: about,"),
        ("echo", '{"text": ', "not valid JSON"),
        ("echo", '{"text": NaN}', "not valid JSON"),
        ("echo", '{"text": "\\ud800"}', "not valid JSON"),
        ("echo", "[" * 100_000, "not valid JSON"),
        ("echo", "[1]", "must be a JSON object"),
    ]:
        bad = ToolCall("1", name, arguments)
        assert reason in kit.check(bad)
        assert await kit.run(bad) == Result(kit.check(bad), is_error=True)
    assert puppet.heard("tools/call") == []
    assert await kit.run(ToolCall("1", "echo", " ")) == Result("one echo")


async def test_names_are_valid_unique_and_steady(rig, puppet, tmp_path):
    other = Puppet(tmp_path / "two")
    puppet.set(names=["echo", "own", "a.b", "a/b", "9lives", "x" * 70, "folder_read", "2_b__echo"])
    other.set(names=["echo"])
    write_servers(rig.folder, **{"one": puppet.entry, "2 b": other.entry})
    kit = await rig.toolbox.open(ToolChoice(("one", "2 b"), str(tmp_path)))
    again = await rig.toolbox.open(ToolChoice(("2 b", "one"), str(tmp_path)))
    names = [tool.name for tool in kit.tools]
    assert kit.tools == again.tools and len(set(names)) == 12
    assert all(name.isidentifier() and name.isascii() and len(name) <= 64 for name in names)
    assert {"own", "one__echo", "_2_b__echo", "one__9lives", "folder_read", "one__folder_read"} < set(names)
    assert await kit.run(call("_2_b__echo")) == Result("two echo")
    assert kit.source("_2_b__echo") == "2 b"
    assert kit.aliases("one__echo") == ("one__echo", "echo", "one/echo")


async def test_a_server_that_fails_to_start_leaves_the_others(rig, puppet, tmp_path):
    broken = Puppet(tmp_path / "two")
    broken.set(crashes=True)
    kit = await rig.open(one=puppet.entry, two=broken.entry, three={"args": []})
    assert len(kit.tools) == len(faulty.TOOLS)
    assert 'three could not start. It needs either a "command"' in kit.problems[0]
    assert "A banner that is not JSON" in kit.problems[1] and "The licence has run out" in kit.problems[1]


async def test_a_server_that_worked_before_keeps_its_tools_and_its_failure_is_told(rig, puppet):
    tools = (await rig.open(one=puppet.entry)).tools
    await rig.restart()
    puppet.set(crashes=True)
    kit = await rig.open(one=puppet.entry)
    result = await kit.run(call("echo"))
    assert kit.tools == tools and "The licence has run out" in kit.problems[0]
    assert result.is_error and "The licence has run out" in result.text
    puppet.set(crashes=False)
    assert await kit.run(call("echo")) == Result("one echo")


async def test_a_start_that_hangs_is_given_up(rig, puppet, monkeypatch):
    monkeypatch.setattr(server, "START_SECONDS", 0.3)
    puppet.set(is_mute=True)
    assert "did not answer for 0.3 seconds" in (await rig.open(one=puppet.entry)).problems[0]


async def test_stop_and_quit_during_a_start(rig, puppet):
    puppet.set(is_mute=True)
    opening = asyncio.create_task(rig.open(one=puppet.entry))
    await until(lambda: puppet.heard("initialize"))
    opening.cancel()
    await asyncio.wait([opening])
    await rig.toolbox.aclose()
    assert opening.cancelled() and not puppet.processes()


async def test_removing_a_server_ends_its_calls(rig, either):
    kit = await rig.open(one=either.entry)
    running = asyncio.create_task(kit.run(call("wait")))
    await until(lambda: either.heard("tools/call"))
    await rig.toolbox.remove(rig.toolbox.servers()["one"].entry)
    assert (await running).is_error
    assert "removed" in (await kit.run(call("echo"))).text


async def test_a_stubborn_server_and_its_children_end_with_the_app(rig, puppet):
    puppet.set(lingers=True)
    family = json.loads((await (await rig.open(one=puppet.entry)).run(call("spawn"))).text)
    assert all(map(is_alive, family))
    await rig.toolbox.aclose()
    await until(lambda: not any(map(is_alive, family)))


def test_they_do_not_outlive_a_killed_app(data_folder, puppet):
    puppet.set(lingers=True)
    script = f"""if True:
        import asyncio, pathlib
        from tests.tools.harness import Rig, call
        async def main():
            kit = await Rig(pathlib.Path({str(data_folder)!r})).open(one={puppet.entry!r})
            print((await kit.run(call("spawn"))).text, flush=True)
            await asyncio.sleep(60)
        asyncio.run(main())"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=ROOT) as app:
        family = json.loads(app.stdout.readline())
        app.kill()
    asyncio.run(until(lambda: not any(map(is_alive, family))))


async def test_a_server_that_knows_only_the_newer_protocol(rig, either):
    either.set(is_modern=True)
    assert await (await rig.open(one=either.entry)).run(call("echo")) == Result("one echo")
    assert either.heard("server/discover")


async def test_a_refused_call_does_not_cut_another_short(rig, http):
    kit = await rig.open(one=http.entry)
    running = asyncio.create_task(kit.run(call("wait")))
    await until(lambda: http.heard("tools/call"))
    http.status = 429
    assert "HTTP 429" in (await kit.run(call("echo"))).text
    http.set(go=True)
    assert await running == Result("one wait")


async def test_a_lost_http_session_is_renewed_before_the_call(rig, http):
    kit = await rig.open(one=http.entry)
    http.session = "second"
    assert await kit.run(call("echo")) == Result("one echo")
    assert (len(http.heard("initialize")), len(http.heard("tools/call"))) == (2, 1)


@pytest.mark.parametrize(
    ("status", "reason"), [(307, "not followed"), (401, "needs a valid token"), (500, "HTTP 500")]
)
async def test_http_refusals_are_explained_and_no_redirect_is_followed(rig, http, status, reason):
    http.status = status
    assert reason in (await rig.open(one=http.entry)).problems[0]
    assert {path for path, _ in http.requests} == {"/mcp"}


async def test_http_goes_through_the_proxy(rig, http):
    rig.proxy_setting = http.address
    kit = await rig.open(one={"url": "http://tools.invalid/mcp"})
    assert await kit.run(call("echo")) == Result("one echo")
    assert {path for path, _ in http.requests} == {"http://tools.invalid/mcp"}


def test_the_toolbox_is_cheap_to_import():
    script = "import sys, chatdesk.tools.toolbox; print({'mcp', 'pathspec', 'psutil'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
