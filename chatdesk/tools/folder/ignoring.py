"""What git ignores in one directory: the rules of the directories above it, and its own."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pathspec import PathSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from chatdesk.files.reading import read_file

_GIT_SECONDS = 5
_END = "/\0"  # marks the end of a path, and is followed by its kind


@dataclass(frozen=True, slots=True)
class _File:
    spec: PathSpec[GitIgnoreSpecPattern]
    base: str  # the directory that its patterns start from, with a slash at the end
    is_caseless: bool

    def verdict(self, path: str) -> bool | None:
        """Whether it ignores a path, or None if it does not say."""
        name = path.removeprefix(self.base).encode(errors="replace").decode()
        return self.spec.check_file(name.lower() if self.is_caseless else name).include


@dataclass(frozen=True, slots=True)
class Rules:
    _files: tuple[_File, ...] = ()  # the last has the last word

    @classmethod
    def at(cls, directory: Path) -> Self:
        way = [directory, *directory.parents]
        top = next((each for each in way if os.path.lexists(each / ".git")), directory)
        rules = cls(_read(_usual_excludes(), top))
        for each in way[way.index(top) :: -1]:
            rules = rules.entering(each)
        return rules

    def entering(self, directory: Path) -> Self:
        sources = _excludes(directory) if os.path.lexists(directory / ".git") else []
        own = [file for source in (*sources, directory / ".gitignore") for file in _read(source, directory)]
        return type(self)((*self._files, *own))

    def ignore(self, entry: os.DirEntry[str]) -> bool:
        path = entry.path.replace(os.sep, "/") + _END + ("d" if entry.is_dir(follow_symlinks=False) else "f")
        verdicts = (file.verdict(path) for file in reversed(self._files))
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _read(source: Path, base: Path) -> tuple[_File, ...]:
    """One that is there but cannot be read raises `UserError`, so that nothing it names gets out."""
    if not source.is_file():
        return ()
    is_caseless = source.with_name(source.name.upper()).exists()  # as git is, on such a disk
    text = read_file(source).decode("utf-8-sig", "replace")
    patterns = []
    for line in (text.lower() if is_caseless else text).splitlines():
        if line.strip("!/ ") and not line.startswith("#"):
            with suppress(ValueError, re.error):  # git also passes over a line that it cannot read
                patterns.append(GitIgnoreSpecPattern(_to_the_end(line)))
    return (_File(PathSpec(patterns), base.as_posix().rstrip("/") + "/", is_caseless),) if patterns else ()


def _to_the_end(line: str) -> str:
    """A pattern that matches a path itself, as in git. In pathspec it would also match all under it."""
    line = re.sub(r"(?<!\\)\s+$", "", line)
    body = line.removeprefix("!").removesuffix("/")
    body = body if "/" in body else f"**/{body}"
    body += "/*" if body.endswith("/**") else ""
    return "!" * line.startswith("!") + body + _END + ("d" if line.endswith("/") else "?")


def _usual_excludes() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")


def _excludes(repository: Path) -> list[Path]:
    """Only git knows where its settings, a worktree or a submodule keep them."""
    chosen = _git(repository, "config", "--path", "core.excludesFile") or _usual_excludes()
    own = _git(repository, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    return [repository / chosen, repository / own]


def _git(repository: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", repository, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError, subprocess.TimeoutExpired:
        return ""
    return os.fsdecode(done.stdout.strip())
