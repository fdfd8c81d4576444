"""What git ignores in one directory: the rules of the directories above it, and its own."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from chatdesk.files.reading import read_file

_GIT_SECONDS = 5


@dataclass(frozen=True, slots=True)
class _File:
    spec: GitIgnoreSpec
    base: str  # the directory that its patterns start from, with a slash at the end
    is_caseless: bool

    def verdict(self, path: str) -> bool | None:
        """Whether it ignores a path, or None if it does not say."""
        name = path.removeprefix(self.base).encode(errors="replace").decode()
        name = name.lower() if self.is_caseless else name
        found = self.spec.check_file(name)
        parent = name.rstrip("/").rpartition("/")[0]
        if found.include is False and parent and self.spec.check_file(f"{parent}/").index == found.index:
            return None  # "!build/" lets the directory back in, and says nothing of what is in it
        return found.include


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
        path = entry.path.replace(os.sep, "/") + "/" * entry.is_dir(follow_symlinks=False)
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
        with suppress(ValueError):  # git also passes over a line that it cannot read
            patterns.append(GitIgnoreSpecPattern(line))
    live = [pattern for pattern in patterns if pattern.include is not None]
    return (_File(GitIgnoreSpec(live), base.as_posix().rstrip("/") + "/", is_caseless),) if live else ()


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
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout.strip())
