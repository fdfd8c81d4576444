"""`chatdesk ask`, as a real process."""

import json
import os
import select
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from subprocess import DEVNULL, PIPE

import pytest
from PIL import Image

from chatdesk.chat import presets
from chatdesk.model import Outcome, Target, ToolChoice
from chatdesk.providers import PROTOCOLS
from chatdesk.store import chats, messages, settings
from chatdesk.store.database import FILE_NAME, Database
from chatdesk.store.options import Options
from chatdesk.store.presets import Preset
from tests.providers.builtin.fixtures import TRIAL_MODEL
from tests.providers.harness import CASES, PATIENCE, check_case, serve_case
from tests.tools.harness import Puppet, write_servers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals, pipes and terminals")

COMMAND = [sys.executable, "-m", "chatdesk"]
HASTY = [
    sys.executable,
    "-c",
    "import chatdesk.terminal as t; t.INPUT_SECONDS = 0.01; import chatdesk.__main__",
]
FIELDS = {"content", "reasoning", "tool_calls", "outcome", "error", "usage"}


def ask(*arguments, piped=b""):
    done = subprocess.run([*COMMAND, "ask", *arguments], input=piped, capture_output=True, timeout=PATIENCE)
    assert b"Traceback" not in done.stderr
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def at(server):
    return ["--base-url", server.url, "--model", "tiny"]


@pytest.fixture
def start(at):
    def start(*arguments, command=COMMAND, **streams):
        streams = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE} | streams
        process = stack.enter_context(
            subprocess.Popen([*command, "ask", *at, *arguments], bufsize=0, **streams)
        )
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


@pytest.fixture
def screen():
    """What the user sees of a terminal, and the end that a program writes to."""
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb", buffering=0) as seen, os.fdopen(theirs, "wb") as written:
        yield seen, written


def read_until(stream, text):
    seen = b""
    while text not in seen:
        assert select.select([stream], [], [], PATIENCE)[0], seen
        more = stream.read(4096)
        assert more, seen
        seen += more
    return seen


def saved(data_folder):
    with closing(Database(data_folder)) as db:
        [chat] = db.read(chats.recent, 9)
        return db.read(messages.page, chat.id)


def test_the_answer_streams_alone_and_nothing_is_stored(server, start, data_folder, monkeypatch):
    monkeypatch.setenv("CHATDESK_API_KEY", "sk-launch")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    server.key, response = "sk-launch", server.will_stream().think("Hm").say("One")
    process = start("Count", "up")
    assert read_until(process.stdout, b"One") == b"One"
    response.say(" 二").finish()
    assert process.communicate(timeout=PATIENCE) == (" 二\n".encode(), b"")
    assert (process.returncode, server.requests[0].turns) == (0, ["Count up"])
    assert not data_folder.exists()


@pytest.mark.parametrize(
    "name",
    [
        "reasoning-content-field",
        "tool-calls-interleaved",
        "tool-cut-by-length",
        "cut-mid-event",
        "event-error",
        "html-502",
    ],
)
def test_json_gives_the_result_of_a_recorded_stream(server, at, name):
    serve_case(server, CASES[name], [bytes([byte]) for byte in CASES[name]["body"].encode()])
    status, out, err = ask(*at, "--json", "Hi")
    found = json.loads(out)
    assert set(found) == FIELDS
    check_case(CASES[name], found)
    assert (status, bool(err)) == (
        (0, False) if found["outcome"] in ("complete", "tool_calls") else (1, True)
    )


@pytest.mark.parametrize(
    ("arguments", "piped", "reason"),
    [
        (["--colour"], b"", "--colour"),
        ([], b" \n", "nothing to ask"),
        (["--base-url", b"caf\xe9 au lait", "Hi"], b"", "not a web address"),
        (["Hi"], bytes(range(256)), "not text"),
        (["Hi"], b"x" * (50 * 2**20 + 1), "50 MiB"),
    ],
    ids=["option", "empty", "address", "binary", "too much"],
)
def test_a_wrong_call_is_json_too_and_sends_nothing(server, at, arguments, piped, reason):
    status, out, err = ask(*at, "--json", *arguments, piped=piped)
    found = json.loads(out)
    assert (status, set(found), found["outcome"], server.requests) == (2, FIELDS, "error", [])
    assert reason in found["error"]
    assert reason in err


def test_a_damaged_store_is_json_too(at, data_folder):
    data_folder.mkdir()
    (data_folder / FILE_NAME).write_text("This is no database. " * 50)
    status, out, _ = ask(*at, "--json", "Hi")
    assert status == 1
    assert FILE_NAME in json.loads(out)["error"]


def test_a_model_file_that_is_missing_is_not_looked_for_on_the_hub(mock_hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", mock_hub.url)
    status, out, _ = ask("--provider", "builtin", "--model", "models/gone.gguf", "--json", "Hi")
    assert (status, json.loads(out)["outcome"], mock_hub.requests) == (1, "error", [])


def test_a_retry_and_a_failure_go_to_stderr(server, at):
    server.will_fail(429, "Slow down", {"Retry-After": "0.01"})
    server.will_stream().say("Half").finish("length")
    status, out, err = ask(*at, "Hi")
    assert (status, out) == (1, "Half\n")
    assert err.startswith("HTTP 429: Slow down\nTrying again in 0.01 s.\nThe reply was cut off")


@pytest.mark.parametrize(
    ("prompt", "piped", "sent"),
    [
        (["Sum up"], "\ufeff  一\r\ntwo\r\n", "Sum up\n\n  一\ntwo"),
        ([], "Only this\n", "Only this"),
        (["Only this"], "", "Only this"),
    ],
)
def test_piped_input_is_added_to_the_prompt(server, at, prompt, piped, sent):
    server.will_say("Yes")
    assert ask(*at, *prompt, piped=piped.encode()) == (0, "Yes\n", "")
    assert server.requests[0].turns == [sent]


def test_a_slow_pipe_is_waited_for(server, start, screen):
    server.will_say("Yes")
    process = start("Hi", command=HASTY, stdin=PIPE, stderr=screen[1])
    read_until(screen[0], b"Waiting")
    process.communicate(b"late", PATIENCE)
    assert server.requests[0].turns == ["Hi\n\nlate"]


def test_ctrl_c_while_waiting_for_input(start, screen):
    process = start("--json", "Hi", command=HASTY, stdin=PIPE, stderr=screen[1])
    read_until(screen[0], b"Waiting")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    assert json.loads(process.stdout.read())["outcome"] == "stopped"


def test_ctrl_c_while_waiting_for_the_server(server, start):
    response, process = server.will_stream(), start("--json", "Hi")
    assert response.asked.wait(PATIENCE)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, json.loads(out)["outcome"], err) == (130, "stopped", b"Stopped.\n")


def test_ctrl_c_saves_what_has_arrived(server, start, data_folder):
    server.will_stream().say("Once upon")
    process = start("--save", "Tell")
    read_until(process.stdout, b"upon")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    kept = [(message.text, message.outcome) for message in saved(data_folder)]
    assert kept == [("Tell", None), ("Once upon", Outcome.STOPPED)]


def test_only_save_keeps_a_chat(server, at, data_folder):
    for arguments in (["--save", "Kept"], ["Lost"]):
        server.will_say("Yes")
        assert ask(*at, *arguments)[0] == 0
    assert [message.text for message in saved(data_folder)] == ["Kept", "Yes"]


@pytest.mark.parametrize("errors", [PIPE, subprocess.STDOUT])
def test_a_reader_that_leaves_stops_the_reply(server, start, errors):
    response, process = server.will_stream().say("One"), start("Count", stderr=errors)
    read_until(process.stdout, b"One")
    process.stdout.close()
    response.say("Two")
    assert process.wait(PATIENCE) == 1
    assert not process.stderr or process.stderr.read() == b"Could not write the reply: Broken pipe.\n"


def test_json_that_cannot_be_written_is_a_failure(server, start):
    response, process = server.will_stream(), start("--json", "Hi")
    process.stdout.close()
    response.say("Lost").finish()
    assert process.wait(PATIENCE) == 1


def test_a_model_cannot_command_the_terminal_but_a_pipe_gets_every_character(server, start, at, screen):
    text = "a\x1b]0;title\x07\rb"
    server.will_say(text)
    start("Hi", stdout=screen[1])
    assert read_until(screen[0], b"\n").decode() == "a\ufffd]0;title\ufffdb\r\n"
    server.will_say(text)
    assert ask(*at, "Hi")[1] == f"{text}\n"


def test_nothing_of_the_window_is_imported(server, at, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    server.will_say("Yes")
    status, _, imports = ask(*at, "--save", "Hi")
    assert (status, "httpx" in imports) == (0, True)
    assert not [name for name in ("PySide6", "qasync", "markdown", "keyring", "pygments") if name in imports]


def test_with_nothing_set_up_the_advice_works_when_pasted(trial_library, data_folder, monkeypatch):
    monkeypatch.setenv("CHATDESK_COMMAND", shlex.join(COMMAND))
    status, out, err = ask("Hi")
    assert (status, out) == (2, "")
    line = err.splitlines()[-1]
    assert TRIAL_MODEL in line

    data_folder.mkdir()
    (data_folder / "models").symlink_to(trial_library.folder)
    pasted = subprocess.run(line, shell=True, stdin=DEVNULL, capture_output=True, timeout=3 * PATIENCE)
    assert pasted.returncode == 0, pasted.stderr
    assert pasted.stdout.strip()


@pytest.fixture
def puppet(data_folder, tmp_path):
    made = Puppet(tmp_path / "puppet")
    write_servers(data_folder, puppet=made.entry)
    return made


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_allowed_tool_is_run_and_only_the_answer_is_printed(server, at, puppet, protocol):
    server.will_stream().say("Looking.").call("echo", {"text": "fig"}).finish()
    server.will_say("A fruit.")
    status, out, err = ask(*at, "--protocol", protocol, "--allow-tool", "echo", "Go")
    assert (status, out) == (0, "Looking.\n\nA fruit.\n")
    assert err.startswith("Ran echo")
    assert "puppet echo fig" in json.dumps(server.requests[-1].body)
    assert "spawn" not in json.dumps(server.requests[-1].body)


@pytest.mark.parametrize("allowed", [(), ("--allow-tool", "echo")])
def test_other_calls_are_reported_and_not_run(server, at, puppet, allowed):
    server.will_call("about", call_id="c1")
    status, out, _ = ask(*at, *allowed, "--json", "Go")
    result = json.loads(out)
    assert (status, result["outcome"]) == (0, "tool_calls")
    assert result["tool_calls"] == [{"id": "c1", "name": "about", "arguments": "{}"}]
    assert puppet.heard("tools/call") == puppet.processes() == []


def test_allowing_a_tool_that_no_server_has_is_a_wrong_call(server, at, puppet):
    for name, nearest in (("ecoh", "echo, "), ("pupet/echo", "puppet/echo, ")):
        status, _, err = ask(*at, "--allow-tool", "about", "--allow-tool", name, "Go")
        assert (status, server.requests, puppet.processes()) == (2, [], [])
        assert err.startswith(f"There is no tool {name}. The nearest are: {nearest}")


def test_a_tool_of_a_server_that_fails_to_start_is_no_wrong_call(server, at, puppet):
    puppet.set(crashes=True)
    status, _, err = ask(*at, "--allow-tool", "echo", "Go")
    assert (status, server.requests) == (1, [])
    assert "puppet could not start" in err and "The licence has run out" in err
    assert err.endswith("No server that started has the tool echo.\n")


def test_a_model_that_never_answers_is_stopped_after_25_rounds(server, at, puppet):
    for _ in range(30):
        server.will_call("echo")
    status, _, err = ask(*at, "--allow-tool", "echo", "Go")
    assert (status, len(server.requests)) == (1, 25)
    assert "25 rounds" in err


def test_attached_files_are_sent_and_a_missing_one_is_a_wrong_call(server, at, tmp_path):
    (tmp_path / "笔记.txt").write_text("缓存可以让请求更快。\r\n", encoding="utf-16")
    server.will_say("Read")
    assert ask(*at, "--attach", str(tmp_path / "笔记.txt"))[:2] == (0, "Read\n")
    assert all(text in server.requests[0].turns[0] for text in ("笔记.txt", "缓存可以让请求更快。"))
    status, _, err = ask(*at, "--attach", str(tmp_path / "gone.txt"), "Hi")
    assert (status, len(server.requests)) == (2, 1)
    assert "gone.txt" in err


def test_what_a_file_loses_on_the_way_is_told(server, at, tmp_path):
    frames = [Image.new("RGB", (9, 9), colour) for colour in ("red", "blue")]
    frames[0].save(tmp_path / "wave.gif", save_all=True, append_images=frames[1:])
    server.will_say("Red")
    result = ask(*at, "--attach", str(tmp_path / "wave.gif"), "Colour?")
    assert result == (0, "Red\n", "wave.gif was sent as an image of its first frame.\n")


def test_a_shipped_preset_needs_no_history_and_an_unknown_one_is_a_wrong_call(server, at, data_folder):
    server.will_say("It adds.")
    assert ask(*at, "--preset", "explain-code", piped=b"a + {b}\n") == (0, "It adds.\n", "")
    system, question = (message["content"] for message in server.requests[0].body["messages"])
    assert (system[:16], question) == ("You explain code", "Explain:\n\n<code>\na + {b}\n</code>")
    status, _, err = ask(*at, "--preset", "nothing", "Hi")
    assert (status, "There are: Translate, Polish" in err, data_folder.exists()) == (2, True, False)


def test_a_presets_model_gives_way_and_its_tools_need_allowing(server, at, puppet, data_folder):
    target = Target("mine", server.url, "large")
    with closing(Database(data_folder)) as db, closing(db.connect()) as connection, connection:
        settings.put(connection, "targets", [["mine", server.url, "other", "openai"]])
        presets.save(connection, Preset("Work", options=Options(target, tools=ToolChoice(("puppet",)))))
    server.will_say("One")
    status, _, err = ask("--preset", "work", "Go")
    assert (status, "--allow-tool" in err, puppet.processes()) == (0, True, [])
    server.will_say("Two")
    assert ask(*at, "--preset", "work", "--allow-tool", "echo", "Go")[:2] == (0, "Two\n")
    sent = [(each.body["model"], len(each.body.get("tools", ()))) for each in server.requests]
    assert sent == [("large", 0), ("tiny", 1)]


def test_a_prompt_that_ollama_would_cut_is_refused(server, data_folder):
    server.pages |= {
        "/api/show": {},
        "/api/generate": {},
        "/api/ps": {"models": [{"name": "tiny:latest", "context_length": 2048}]},
    }
    catalogue = f"[replace(p, addresses=['{server.url}']) for p in real() if p.name == 'ollama']"
    program = (
        "from dataclasses import replace; import chatdesk.providers.catalogue as c; real = c.load_catalogue;"
        f"c.load_catalogue = lambda: {catalogue}; import chatdesk.__main__"
    )
    arguments = ["ask", "--provider", "ollama", "--model", "tiny", "word " * 3000]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], stdin=DEVNULL, capture_output=True, text=True
    )
    assert (done.returncode, "2,048" in done.stderr) == (1, True)
    assert not any("chat" in request.path for request in server.requests)
