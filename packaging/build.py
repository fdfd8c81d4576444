"""Builds the installers of this system into dist/. It sets up what it needs, in build/."""

import ctypes.util
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from project import BUILD, HERE, ROOT

sys.path.insert(0, str(ROOT))
import run
from chatdesk import system

VENV = BUILD / "venv"  # not .venv, whose test tools would be swept into the bundle
PYTHON = str(VENV / ("Scripts" if os.name == "nt" else "bin") / "python")


def missing_packages() -> list[str]:
    """Debian's. Qt must load for PyInstaller to ask it about its plug-ins."""
    python_library = Path(*sysconfig.get_config_vars("LIBDIR", "INSTSONAME"))
    is_there = {
        "dpkg-dev": shutil.which("dpkg-shlibdeps"),
        "libwayland-egl1": ctypes.util.find_library("wayland-egl"),
        "patchelf": shutil.which("patchelf"),
        "python3-venv": importlib.util.find_spec("ensurepip"),
        f"libpython3.{sys.version_info.minor}": python_library.exists(),
    }
    return [name for name, found in is_there.items() if not found] + system.missing_libraries()


def main() -> None:
    if sys.platform == "linux" and (missing := missing_packages()) and not run.install_packages(missing):
        sys.exit(1)
    install = [PYTHON, "-m", "pip", "install", "--quiet", f"--constraint={HERE / 'constraints.txt'}"]
    steps: list[list[str | Path]] = [
        [sys.executable, "-m", "venv", "--clear", VENV],
        [*install, "hatchling"],
        [*install, "--no-build-isolation", f"{ROOT}[bundle]"],
        [PYTHON, HERE / "assemble.py"],
    ]
    for step in steps:
        if status := subprocess.call(step):
            sys.exit(status)


if __name__ == "__main__":
    main()
