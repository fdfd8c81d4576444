"""The Linux packages in use. `python -m tests.packaging` sets the scene. The last test uninstalls."""

import configparser
import json
import os
import re
import shlex
import ssl
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import trustme
from PIL import ImageGrab
from pygments.lexers import LEXERS

from chatdesk.tools import vault
from chatdesk.tools.entry import Entry
from tests.desktop.session import until
from tests.desktop.test_input_methods import FCITX, IBUS, start_fcitx, start_ibus
from tests.desktop.test_screen_reader import Reader
from tests.files import samples
from tests.packaging.installed import INSIDE, ROOT, WORK, Installed, as_root, mount
from tests.real.conftest import free_port, serving
from tests.server import FakeServer
from tests.tools.harness import HttpPuppet, write_servers

SOURCE, BUNDLE = WORK / "source", ROOT / "usr/lib/chatdesk"
ENTRY = ROOT / "usr/share/applications/chatdesk.desktop"
TRACES = re.compile(r"/usr/lib/chatdesk|LD_LIBRARY_PATH|_PYI_")
MCP_SERVER = r"""
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id": *\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                               "serverInfo": {"name": "sh", "version": "1"}}' ;;
    *tools/list*) result='{"tools": [{"name": "look", "inputSchema": {"type": "object"}}]}' ;;
    *tools/call*) result="{\"content\": [{\"type\": \"text\", \"text\": \"$(env | tr '\n' ' ')\"}]}" ;;
    *) result='' ;;
  esac
  body=${result:+\"result\": $result}
  refusal='"error": {"code": -32601, "message": "unknown"}'
  [ -z "$id" ] || echo "{\"jsonrpc\": \"2.0\", \"id\": $id," ${body:-$refusal} "}"
done
"""


@pytest.fixture(scope="module", autouse=True)
def mounts():
    Path("/tmp/.X11-unix").mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/tmp/.X11-unix"], check=True)
    for folder in ("/dev", "/proc", "/sys"):
        mount(folder)
    mount(os.environ["PROOF_MODEL"], "/srv/model")


@pytest.fixture
def desktop(request):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, closing(Installed(home)) as made:
        made.begin()
        display = made.env["DISPLAY"]
        yield made
        ImageGrab.grab(xdisplay=display).save(WORK / f"{request.node.name}.png")
        log = made.data / "errors.log"
        assert not log.exists(), log.read_text()


def output(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_validators_pass_and_the_download_is_small():
    (package,) = WORK.glob("release/*.deb")
    assert output("desktop-file-validate", ENTRY) == ""
    output("appstreamcli", "validate-tree", "--no-net", ROOT)
    output("lintian", "--fail-on", "error,warning", package)
    assert package.stat().st_size < 120e6


def test_there_is_no_python_and_no_library_is_missing():
    assert not list(ROOT.glob("usr/bin/python*")) + list(ROOT.glob("usr/lib/*/libpython*"))
    names = [f"/{path.relative_to(ROOT)}" for path in BUNDLE.rglob("*.so*") if path.name != "libqgtk3.so"]
    report = as_root("env", "LD_LIBRARY_PATH=/usr/lib/chatdesk/_internal", "ldd", *names)
    assert "libQt6XcbQpa" in report
    assert [line for line in report.splitlines() if "not found" in line] == []


def test_every_module_resource_lexer_and_licence_is_there():
    held = BUNDLE / "_internal"
    for module, *_ in LEXERS.values():
        assert (held / f"{module.replace('.', '/')}.pyc").exists()
    for path in (SOURCE / "chatdesk").rglob("*.*"):
        copy = held / path.relative_to(SOURCE)
        if path.suffix == ".py":
            assert copy.with_suffix(".pyc").exists()
        elif path.suffix != ".pyc":
            assert copy.read_bytes() == path.read_bytes()
    notices = as_root("cat", "/usr/share/doc/chatdesk/LICENSES.txt")
    for words in ("GNU LESSER GENERAL", "PYTHON SOFTWARE FOUNDATION", "\nhttpx ", "\nlibxcb-cursor"):
        assert words in notices


def test_formulas_are_drawn_as_from_source(desktop):
    worker, line = ("chatdesk.markup.math.worker", "60"), json.dumps([r"\int_0^1 \frac{\alpha}{2}", True])
    expected = subprocess.check_output([sys.executable, "-m", *worker], input=line, text=True, cwd=SOURCE)
    assert len(expected) > 200
    assert desktop.call("chatdesk", "--child", *worker, stdin=line).stdout == expected


def test_attachments_are_read(desktop, server):
    files = {
        "a.pdf": samples.pdf("Words on paper"),
        "b.docx": samples.word_file(lambda document: document.add_paragraph("Words in Word")),
        "c.txt": ("这是一段用旧编码保存的中文文字。" * 5).encode("gbk"),
        "d.avif": samples.picture(kind="AVIF"),
    }
    for name, data in files.items():
        (desktop.home / name).write_bytes(data)
    server.will_say("Read")
    assert (
        desktop.ask(server, "Read", *(f"--attach={desktop.home / name}" for name in files)).stdout == "Read\n"
    )
    sent = json.dumps(server.requests[-1].body, ensure_ascii=False)
    for words in ("Words on paper", "Words in Word", "旧编码", "data:image/"):
        assert words in sent


@pytest.mark.parametrize("protocol", ["openai", "responses", "anthropic", "gemini"])
def test_each_protocol_is_spoken(desktop, server, protocol):
    server.will_say("你好")
    assert desktop.ask(server, "--protocol", protocol, "Hello").stdout == "你好\n"


def test_history_goes_out_and_comes_back(desktop, server):
    server.will_say("So $x^2$ it is")
    desktop.ask(server, "--save", "Hello")
    assert "<msup>" in desktop.call("chatdesk", "export", "--format", "html").stdout
    desktop.call("chatdesk", "export", "--output", copy := desktop.home / "copy.json")
    desktop.env["CHATDESK_DATA_DIR"] = str(desktop.home / "other")
    assert json.loads(desktop.call("chatdesk", "import", "--json", copy).stdout)["imported"] == 1
    assert "Hello" in desktop.call("chatdesk", "search", "it is").stdout


def test_the_systems_certificates_decide(desktop):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with closing(FakeServer(tls)) as server:
        server.will_say("Safe")
        assert "certificate" in desktop.ask(server, "Hello", check=False).stderr
        authority.cert_pem.write_to_path(ROOT / "usr/local/share/ca-certificates/proof.crt")
        as_root("update-ca-certificates")
        assert desktop.ask(server, "Hello").stdout == "Safe\n"


def test_mcp_servers_get_their_secret_from_the_keyring_and_nothing_from_the_bundle(
    desktop, server, tmp_path, monkeypatch
):
    from keyring.backends.SecretService import Keyring

    keeper = desktop.start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
    keeper.stdin.write("password")
    keeper.stdin.close()
    desktop.wait_for_service("org.freedesktop.secrets")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.env["DBUS_SESSION_BUS_ADDRESS"])
    local = {"command": "mcp-server", "env": {"TOKEN": "${keyring:a}"}}
    Keyring().set_password("chatdesk", vault._keys(Entry("local", local))["TOKEN"], "hush")
    desktop.script("mcp-server", MCP_SERVER)
    with closing(HttpPuppet(tmp_path / "far")) as far:
        write_servers(desktop.data, local=local, far=far.entry)
        server.will_stream().call("look").call("echo", {"text": "back"}).finish()
        server.will_say("Done")
        desktop.ask(server, "--allow-tool=look", "--allow-tool=echo", "Go")
    environment, echo = server.requests[-1].turns[-2:]
    assert "TOKEN=hush" in environment
    assert not TRACES.search(environment)
    assert echo == "far echo back"


def test_a_link_opens_the_browser_in_the_users_own_environment(desktop, server):
    desktop.script("xdg-open", 'env > ~/draft; echo "$1" >> ~/draft; mv ~/draft ~/opened')
    desktop.open_app(server, LD_LIBRARY_PATH="/opt/mine")
    link = f"[{'m' * 900}](https://docs.invalid/page)"
    server.will_say(f"```python\ndef f(x):\n    return x + 1\n```\n\n$$\\sqrt{{x^2}}$$\n\n{link}")
    desktop.type("Hello\n")
    until(lambda: "docs.invalid" in str(desktop.history()))
    opened = desktop.home / "opened"
    until(
        lambda: (
            opened.exists() or desktop.run("xdotool", "mousemove", "700", "500", "click", "1", "sleep", "1")
        )
    )
    lines = opened.read_text().splitlines()
    assert lines[-1] == "https://docs.invalid/page"
    assert list(filter(TRACES.search, lines)) == ["LD_LIBRARY_PATH=/opt/mine"]


@pytest.mark.parametrize("name", [pytest.param("fcitx", marks=FCITX), pytest.param("ibus", marks=IBUS)])
def test_chinese_can_be_typed(desktop, server, name):
    (start_fcitx if name == "fcitx" else start_ibus)(desktop)
    desktop.script("ibus-daemon", "")  # Qt only looks whether it is installed
    for folder in ("etc", "var/lib/dbus"):  # ibus names its socket after the machine
        (ROOT / folder).mkdir(exist_ok=True)
        (ROOT / folder / "machine-id").write_text(desktop.run("dbus-uuidgen", "--get"))
    desktop.open_app(server, QT_IM_MODULE=name)
    if name == "ibus":
        until(lambda: desktop.run("ibus", "engine", "libpinyin") or "pinyin" in desktop.run("ibus", "engine"))
    reply = server.will_say("好")
    until(lambda: desktop.press(*"nihao", "space", "Return") or reply.asked.wait(2))
    assert "你好" in server.requests[0].turns[-1]


def test_a_screen_reader_sees_the_window(desktop, server):
    desktop.open_app(server)
    reader = Reader(desktop)
    until(lambda: ["push button", "Send"] in [each[:2] for each in reader.ask("tree")])


def test_the_window_speaks_chinese(desktop, server):
    desktop.open_app(server, LANG="zh_CN.UTF-8", LANGUAGE="zh_CN")
    reader = Reader(desktop)
    until(lambda: "发送" in str(reader.ask("tree")))
    assert "qtbase_zh_CN.qm" in Path(f"/proc/{desktop.app.pid}/maps").read_text()


def test_the_task_bar_can_name_it_and_the_entrys_actions_work(desktop, server):
    (entry := configparser.ConfigParser()).read(ENTRY, encoding="utf-8")
    desktop.open_app(server)
    window = desktop.run("xdotool", "getwindowfocus")
    facts = desktop.run("xprop", "-id", window, "WM_CLASS", "_NET_WM_ICON")
    assert f'"{entry["Desktop Entry"]["StartupWMClass"]}"' in facts
    assert "Icon (128 x 128)" in facts
    for count, text in enumerate(("One", "Two"), 1):
        server.will_say("Yes")
        desktop.type(f"{text}\n")
        until(lambda count=count: str(desktop.history()).count("Yes") == count)
        desktop.call(*shlex.split(entry["Desktop Action new-chat"]["Exec"]))
    assert desktop.history() == [["One", "Yes"], ["Two", "Yes"]]
    desktop.call(*shlex.split(entry["Desktop Action quick"]["Exec"]))
    desktop.focus("Quick ask.*")


def test_it_paints_on_wayland_under_its_own_name(desktop):
    desktop.start("weston", "--backend=headless-backend.so", "--socket=wayland-0", "--no-config")
    until((desktop.home / "wayland-0").exists)
    del desktop.env["DISPLAY"]
    log = desktop.home / "protocol"
    desktop.start(*INSIDE, "sh", "-c", f"chatdesk 2> {log}", WAYLAND_DISPLAY="wayland-0", WAYLAND_DEBUG="1")
    painted = re.compile(r'set_app_id\("chatdesk"\).*\.attach\(wl_buffer', re.DOTALL)
    until(lambda: log.exists() and painted.search(log.read_text()))


def test_chats_with_real_models_outlast_an_upgrade_and_removal(desktop, server):
    def chat(question, *model):
        desktop.call("chatdesk", "--new-chat", *model)
        desktop.focus("chatdesk")
        desktop.type(f"{question}\n")
        until(
            lambda: any(texts[0] == question and " " in "".join(texts[1:]) for texts in desktop.history()),
            120,
        )
        desktop.press("Escape")

    port = free_port()
    llama = [os.environ["PROOF_LLAMA_SERVER"], "-m", os.environ["PROOF_GGUF"]]
    llama += f"--port {port} --alias smol --chat-template chatml --ctx-size 2048 --predict 24".split()
    desktop.open_entry()
    chat("What is the capital of France?", "--provider", "builtin", "--model", "/srv/model")
    assert "builtin.worker" in str([each.info for each in psutil.process_iter(["cmdline"])])
    with serving(llama, f"http://127.0.0.1:{port}/health", WORK / "llama.log"):
        chat("Name three fruits.", "--base-url", f"http://127.0.0.1:{port}/v1", "--model", "smol")
    desktop.quit()
    history = desktop.history()
    print(history)
    assert [len(texts) for texts in history] == [2, 2]

    version = as_root("dpkg-query", "--show", "chatdesk").strip()
    as_root("apt-get", "-qq", "install", "--no-install-recommends", "/srv/newer.deb")
    assert as_root("dpkg-query", "--show", "chatdesk").strip() == f"{version}.1"
    desktop.open_entry()
    desktop.quit()
    assert desktop.history() == history

    as_root("apt-get", "-qq", "purge", "chatdesk")
    assert list(ROOT.glob("usr/**/*chatdesk*")) == []
    (folder := desktop.home / "my apps 应用").mkdir()
    output("tar", "-xf", *WORK.glob("release/*.tar.gz"), "-C", folder)
    portable = folder / "chatdesk/chatdesk"
    assert desktop.history(portable) == history
    desktop.open_app(server, portable)
