"""Servers that we did not write."""

import asyncio
import json
import subprocess
import sys

import pytest
from PIL import Image

from tests.tools.harness import call, write_servers
from tests.tools.real import everything_http, everything_stdio, filesystem, real_servers  # noqa: F401

SDK_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("sums")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run()
"""


@pytest.fixture(params=["everything_stdio", "everything_http"])
def everything(request):
    return request.getfixturevalue(request.param)


async def test_a_server_of_the_python_sdk(rig):
    kit = await rig.open(sums={"command": sys.executable, "args": ["-c", SDK_SERVER]})
    assert (await kit.run(call("add", a=2, b=3))).text == "5"


async def test_everything(rig, everything):
    kit = await rig.open(everything=everything)
    slow = asyncio.create_task(kit.run(call("trigger-long-running-operation", duration=30, steps=300)))
    echo, image, structured, resource, links, wrong, progress = await asyncio.gather(
        kit.run(call("echo", message="你好")),
        kit.run(call("get-tiny-image")),
        kit.run(call("get-structured-content", location="Chicago")),
        kit.run(call("get-resource-reference", resourceType="Blob", resourceId=1)),
        kit.run(call("get-resource-links", count=2)),
        kit.run(call("get-sum", a="one")),
        kit.run(call("trigger-long-running-operation", duration=0.2, steps=2)),
    )
    assert echo.text == "Echo: 你好" and image.images[0].data.startswith(b"\x89PNG")
    assert "temperature" in json.loads(structured.text)
    assert "[Resource demo://" in resource.text and links.text.count("[Link to") == 2
    assert wrong.is_error and "completed" in progress.text
    slow.cancel()
    await asyncio.wait([slow])
    assert "is 5" in (await kit.run(call("get-sum", a=2, b=3))).text


async def test_filesystem(rig, filesystem, tmp_path):  # noqa: F811
    kit, note = await rig.open(files=filesystem), tmp_path / "files" / "note.txt"
    assert not (await kit.run(call("write_file", path=str(note), content="x" * 3_000_000))).is_error
    assert "of 3,000,000 characters" in (await kit.run(call("read_text_file", path=str(note)))).text
    note.write_text("x" * 50_000_000)
    assert "limit of 16 MiB" in (await kit.run(call("read_text_file", path=str(note)))).text
    assert "note.txt" in (await kit.run(call("list_directory", path=str(note.parent)))).text


@pytest.mark.parametrize("protocol", ["openai", "responses", "anthropic", "gemini"])
def test_ask_runs_them_in_every_protocol(server, data_folder, everything, filesystem, tmp_path, protocol):  # noqa: F811
    write_servers(data_folder, everything=everything, files=filesystem)
    note = tmp_path / "files" / "note.txt"
    Image.new("RGB", (9, 9)).save(picture := note.with_name("picture.png"))
    calls = server.will_stream().call("get-sum", {"a": 2, "b": 3})
    calls.call("read_media_file", {"path": str(picture)}).finish()
    server.will_call("write_file", {"path": str(note), "content": "five"})
    server.will_say("Done.")
    allowed = ["--allow-tool=get-sum", "--allow-tool=read_media_file", "--allow-tool=files/write_file"]
    target = ["--base-url", server.url, "--protocol", protocol, "--model", "tiny"]
    command = [sys.executable, "-m", "chatdesk", "ask", "Add", *target, *allowed]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.strip()) == (0, "Done."), done.stderr
    sent = json.dumps(server.requests[-1].body)
    assert "The sum of 2 and 3 is 5." in sent and "iVBORw0KGgo" in sent and "Successfully wrote" in sent
    assert note.read_text() == "five"
