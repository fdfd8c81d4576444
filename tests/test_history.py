"""`chatdesk import`, `export` and `search`, as real processes."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from chatdesk.store.database import FILE_NAME, Database
from tests.exchange.home import SAMPLES, as_bytes, chatgpt

COMMAND = [sys.executable, "-m", "chatdesk"]
PATIENCE = 60
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and terminals")


def run(*arguments):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", timeout=PATIENCE)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout, done.stderr


def test_import_then_search_then_export():
    status, out, err = run("import", SAMPLES / "chatgpt-classic.zip", "--json")
    assert (status, json.loads(out)) == (0, {"imported": 3, "unchanged": 0, "skipped": 1})
    assert "“New chat”: It is empty." in err
    (hit,) = json.loads(run("search", "薄荷", "--json")[1])
    assert set(hit) == {"chat", "title", "snippet"}
    assert json.loads(run("export", "--format", "openai", "--chat", hit["chat"])[1])["title"] == hit["title"]


def test_our_format_through_standard_output(tmp_path):
    run("import", SAMPLES / "open-webui.json")
    (path := tmp_path / "all").write_text(run("export", "--format", "chatdesk")[1], "utf-8")
    assert run("import", path) == (0, "Chats: 0 imported, 3 unchanged, 0 skipped.\n", "")
    status, _, err = run("export", "--output", path)
    assert (status, "--force" in err) == (1, True)
    assert run("export", "--output", path, "--force")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["import", "--json"], 2),
        (["export", "--format", "pdf"], 2),
        (["search"], 2),
        (["import", "missing.zip", "--json"], 1),
        (["export", "--chat", "missing"], 1),
    ],
)
def test_wrong_calls_and_failures(arguments, status):
    found, out, err = run(*arguments)
    assert (found, out, bool(err)) == (status, "", True)


def test_reading_makes_no_data_folder(data_folder):
    assert run("search", "x", "--json")[:2] == (0, "[]\n")
    assert not data_folder.exists()


def test_none_of_them_imports_qt(tmp_path):
    calls = [["import", str(SAMPLES / "claude.zip")], ["search", "kale"], ["export", "--format", "html"]]
    script = f"import sys, chatdesk.cli as c; sys.exit(any(map(c.main, {calls})) or 'PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, timeout=PATIENCE)


@posix_only
def test_a_title_cannot_command_the_terminal(tmp_path):
    (path := tmp_path / "in").write_bytes(as_bytes([chatgpt("q1", title="\x1b[2Jtrap")]))
    run("import", path)
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "wb") as terminal:
        subprocess.run([*COMMAND, "search", "q1"], stdout=terminal, check=True, timeout=PATIENCE)
        assert "\ufffd[2Jtrap" in screen.read(999).decode()


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_an_import_that_is_ended_resumes(tmp_path, data_folder, name):
    words = " ".join(f"q{n} a{n}" for n in range(150))
    (path := tmp_path / "in").write_bytes(as_bytes([chatgpt(words, key=str(n)) for n in range(30)]))
    Database(data_folder).close()
    with closing(sqlite3.connect(data_folder / FILE_NAME)) as db:

        def stored():
            return db.execute("SELECT count(*) FROM branches").fetchone()[0]

        with subprocess.Popen(
            [*COMMAND, "import", path], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as process:
            while not stored():
                assert process.poll() is None
            process.send_signal(getattr(signal, name))
        assert process.returncode == (130 if name == "SIGINT" else -9)
        assert stored() < 30 * 300
        assert run("import", path)[0] == 0
        assert stored() == db.execute("SELECT count(*) FROM messages").fetchone()[0] == 30 * 300
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
