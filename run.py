"""Sets up what chatdesk needs, then starts it. `python3 run.py test` runs every check instead."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

OLDEST = (3, 15)
if sys.version_info < OLDEST:  # an older one cannot even read the package
    sys.exit(f"chatdesk needs Python 3.15 or newer, and this is {sys.version.split()[0]}.")

from chatdesk import system  # noqa: E402

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON, PIP = (str(BIN / name) + (".exe" if os.name == "nt" else "") for name in ("python", "pip"))
TYPES = [f"mypy --platform {name} --cache-dir .mypy_cache/{name}" for name in ("linux", "win32", "darwin")]
CHECKS = ("ruff check", "ruff format --check", *TYPES, "lint-imports", "pytest")
NO_WINDOW = {"ask", "import", "export", "search", "-h", "--help"}


def install_packages(packages: list[str]) -> bool:
    """Install as root, or through sudo if the user agrees; otherwise print the command."""
    sudo = [] if sys.platform == "win32" or os.geteuid() == 0 else ["sudo"]
    question = f"chatdesk needs {', '.join(packages)}.\nInstall them with sudo? [y/N] "
    if shutil.which("apt-get") and (not sudo or (sys.stdin.isatty() and input(question).lower()[:1] == "y")):
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        quietly([*apt, "update"])
        if quietly([*apt, "install", "-y", "--no-install-recommends", *packages]):
            return True
    print(system.missing_advice(packages), file=sys.stderr)
    return False


def quietly(command: list[str]) -> bool:
    """Run a set-up step, leaving standard input and output to `chatdesk ask`."""
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def is_usable() -> bool:
    """Whether .venv is whole, and made by a Python that is new enough."""
    check = f"import sys; sys.exit(sys.version_info < {OLDEST})"
    return bool(shutil.which(PYTHON) and shutil.which(PIP)) and quietly([PYTHON, "-c", check])


def set_up_python(testing: bool) -> None:
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:12]
    stamp = VENV / f"ready-{version}{'-test' if testing else ''}"
    if any(VENV.glob(f"{stamp.name}*")) and shutil.which(PYTHON):
        return
    print("Setting up .venv. This takes a minute or two, once.", file=sys.stderr)
    if not importlib.util.find_spec("ensurepip") and not install_packages(["python3-venv"]):
        sys.exit(1)
    project = f"{ROOT}[test]" if testing else str(ROOT)
    is_made = is_usable() or quietly([sys.executable, "-m", "venv", "--clear", str(VENV)])
    if not (is_made and quietly([PYTHON, "-m", "pip", "install", "--quiet", "--editable", project])):
        sys.exit("Setting up failed. Check the network, then run this again.")
    stamp.touch()


def set_up_system() -> None:
    stamp = VENV / "system-ready"
    if stamp.exists():
        return
    if not (missing := system.missing_packages()) or install_packages(missing):
        stamp.touch()
    elif system.missing_libraries():  # the window opens without the fonts, but not without these
        sys.exit(1)


def main(arguments: list[str]) -> NoReturn:
    testing = arguments[:1] == ["test"]
    set_up_python(testing)
    if testing or (system.has_display() and not NO_WINDOW.intersection(arguments)):
        set_up_system()
    if testing:
        for tool, *options in map(str.split, CHECKS):
            extra = arguments[1:] if tool == "pytest" else []
            if status := subprocess.call([BIN / tool, *options, *extra], cwd=ROOT):
                sys.exit(status)
        sys.exit(0)
    os.environ["CHATDESK_COMMAND"] = system.command_line(
        ["py" if os.name == "nt" else "python3", sys.argv[0]]
    )
    command = [PYTHON, "-P", "-m", "chatdesk", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
