"""Wraps the bundle in an installer, with NSIS."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from project import BUNDLE, DIST, HERE, ICONS, VERSION, WORK

_NUMBERS = (*map(int, re.findall(r"\d+", VERSION)), 0, 0, 0)[:4]


def version_file() -> Path:
    """In PyInstaller's form. The task bar and Task Manager name a program by its description."""
    facts = {"FileDescription": "chatdesk", "ProductName": "chatdesk", "ProductVersion": VERSION}
    strings = ", ".join(f"StringStruct{fact!r}" for fact in facts.items())
    (path := WORK / "version.txt").write_text(
        f"VSVersionInfo(FixedFileInfo({_NUMBERS}, {_NUMBERS}), ["
        f"StringFileInfo([StringTable('040904B0', [{strings}])]),"
        "VarFileInfo([VarStruct('Translation', [0x409, 1200])])])"
    )
    return path


def wrap() -> list[Path]:
    return [compile_installer(BUNDLE, ICONS / "chatdesk.ico", DIST / f"chatdesk-{VERSION}-windows-setup.exe")]


def compile_installer(bundle: Path, icon: Path, target: Path) -> Path:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    if not (compiler := shutil.which("makensis") or shutil.which("makensis", path=usual)):
        raise SystemExit(
            "The installer is made by NSIS. Install it, and build again: winget install NSIS.NSIS"
        )
    values = {"BUNDLE": bundle, "ICON": icon, "TARGET": target, "VERSION": VERSION}
    defines = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.run(
        [compiler, "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, HERE / "windows" / "installer.nsi"],
        check=True,
    )
    return target
