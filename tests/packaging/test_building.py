"""What can be told without building a bundle. `python -m tests.packaging` does the rest."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

import for_windows
import icons
import launcher
from chatdesk import children, system
from project import HERE, ROOT


def test_the_pins_cover_and_satisfy_what_the_project_requires():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pins = dict(line.split("==") for line in (HERE / "constraints.txt").read_text().splitlines()[1:])
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["bundle"]):
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier


def test_other_programs_get_the_environment_as_it_was_before_the_bundle():
    environment = {
        "LD_LIBRARY_PATH": os.pathsep.join(["/app/_internal", "/mine"]),
        "LD_LIBRARY_PATH_ORIG": "/mine",
        "QT_PLUGIN_PATH": "/app/_internal/PySide6/plugins",
        "_PYI_ARCHIVE_FILE": "/app/chatdesk",
        "PATH": "/app",
    }
    launcher.forget_bundle(environment, "/app/_internal")
    assert environment == {"LD_LIBRARY_PATH": "/mine", "PATH": "/app"}


def test_the_launcher_runs_a_child_as_python_would(monkeypatch):
    def answer(command):
        return subprocess.check_output(command, input=b'["x^2", false]\n')

    from_source = answer(children.command("chatdesk.markup.math.worker", "60"))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    program, *arguments = children.command("chatdesk.markup.math.worker", "60")
    assert len(from_source) > 200
    assert answer([program, launcher.__file__, *arguments]) == from_source


def test_the_window_program_of_windows_starts_and_names_the_console_one(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", r"C:\My Apps\chatdeskw.exe")
    monkeypatch.setenv("PATH", "")
    assert children.command("module")[0] == r"C:\My Apps\chatdesk.exe"
    assert system.command().strip("'\"") == r"C:\My Apps\chatdesk.exe"


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(icons, "ICONS", tmp_path / "icons")
    icons.draw()
    return tmp_path / "icons"


def test_the_icon_comes_in_every_size(drawn):
    with Image.open(drawn / "chatdesk.ico") as windows, Image.open(drawn / "chatdesk.icns") as mac:
        assert {width for width, _ in windows.info["sizes"]} == {16, 24, 32, 48, 64, 128, 256}
        assert mac.size == (1024, 1024)
        assert [windows.getpixel(place)[3] for place in ((0, 0), (128, 128))] == [0, 255]


@pytest.mark.skipif(not shutil.which("makensis"), reason="needs NSIS")
def test_the_windows_installer_compiles(drawn, tmp_path):
    (bundle := tmp_path / "my bundle" / "_internal").mkdir(parents=True)
    (bundle / "noise.dll").write_bytes(os.urandom(10**6))
    made = for_windows.compile_installer(bundle.parent, drawn / "chatdesk.ico", tmp_path / "made.exe")
    assert made.read_bytes().startswith(b"MZ")
    assert made.stat().st_size > 10**6
