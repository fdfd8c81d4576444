"""Finds a server's program, also with the bare PATH of an app that was started by double-click."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from chatdesk.phrases import later, tr, tr_entry
from chatdesk.tools.result import ToolError

_SHELL_SECONDS = 5
# Beside the few that the SDK passes on. None of these holds a key.
_INHERITED = ("LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "TZ", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
_IN_HOME = (
    *(".local/bin", ".cargo/bin", ".volta/bin", ".bun/bin", ".deno/bin", ".asdf/shims", "scoop/shims"),
    *(".local/share/mise/shims", ".local/share/fnm/aliases/default/bin", ".nix-profile/bin"),
    *(".nvm/versions/node/*/bin", "AppData/Roaming/npm"),
)
_ELSEWHERE = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/snap/bin")
_NODE = later("Install Node.js from nodejs.org")
_UV = later("Install uv from docs.astral.sh/uv")
_ADVICE = {
    "node": _NODE,
    "npx": _NODE,
    "npm": _NODE,
    "uv": _UV,
    "uvx": _UV,
    "docker": later("Install Docker"),
}


def prepare(
    command: Sequence[str], values: Mapping[str, str], cwd: str
) -> tuple[list[str], dict[str, str], Path]:
    """The command with its program's full path, what to add to its environment, and where it runs."""
    folder = Path(_expanded(cwd or "~"))
    if not folder.is_dir():
        raise ToolError(tr("Its working folder {} does not exist.").format(folder))
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {name: _expanded(value) for name, value in values.items()}
    program, *args = map(_expanded, command)
    if not args and " " in program and not (folder / program).exists():  # all of it written as the command
        program, *args = map(_expanded, split(program))
    if Path(program).name != program:
        program = str(folder / program)
    needed = [program, "node"] if Path(program).stem in ("npx", "npm") else [program]
    folders = [env.get("PATH", os.environ.get("PATH", os.defpath))]
    for more in _more_folders(program):
        env["PATH"] = os.pathsep.join(filter(None, folders := [*folders, *more]))
        found = {name: shutil.which(name, path=env["PATH"]) for name in needed}
        if all(found.values()):
            return [str(found[program]), *args], env, folder
    missing = next(name for name in needed if not found[name])
    advice = tr_entry(_ADVICE.get(missing, later("Install it")))
    raise ToolError(
        tr("The program {} was not found. {}, or give the program's full path.").format(missing, advice)
    )


def split(line: str) -> list[str]:
    """A command line as it is typed in a terminal."""
    try:
        return shlex.split(
            line.replace("\\", "\\\\") if sys.platform == "win32" else line.replace("\\\n", "")
        )
    except ValueError as error:
        raise ToolError(tr("The command cannot be read: {}.").format(str(error).lower())) from error


def _expanded(text: str) -> str:
    return str(Path.home()) + text[1:] if re.match(r"~($|[/\\])", text) else text


def _more_folders(program: str) -> Iterator[list[str]]:
    """Cheapest first. The login shell comes before any guess, as it knows which version the user chose."""
    yield [str(Path(program).parent)] if Path(program).is_absolute() else []
    yield [_login_path()]
    in_home = (path for place in _IN_HOME for path in sorted(Path.home().glob(place), key=_newest_first))
    yield [*map(str, in_home), *_ELSEWHERE]


def _newest_first(path: Path) -> list[int]:
    return [-int(number) for number in re.findall(r"\d+", path.parent.name)]


def _login_path() -> str:
    """Version managers set it in the files that only an interactive shell reads."""
    if not (shell := os.environ.get("SHELL")) or sys.platform == "win32":
        return ""
    with tempfile.TemporaryFile() as output:  # an agent that the shell starts would hold a pipe open
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                [shell, "-ilc", "echo; /usr/bin/env"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=_SHELL_SECONDS,
                start_new_session=True,
            )
        output.seek(0)
        return os.fsdecode([b"", *re.findall(rb"(?m)^PATH=(.*)$", output.read())][-1])
