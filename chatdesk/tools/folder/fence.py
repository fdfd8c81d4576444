"""The part of a folder that a model may see. Listing, searching and reading all go through `_children`."""

import os
import stat
import unicodedata
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from chatdesk.model import UserError
from chatdesk.tools.folder.ignoring import Rules
from chatdesk.tools.result import ToolError

_JUNCTION = 0xA0000003  # Windows' link to a directory


@dataclass(frozen=True, slots=True)
class Place:
    name: str  # from the folder, with slashes
    path: Path  # with no link in it
    is_folder: bool
    rules: Rules  # those in force where it lies
    is_link: bool = False


class Fence:
    """For one call, so that it sees the ignore files as they are now."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.is_stopped = False  # any thread may set it, to end a walk

    def find(self, name: str) -> Place:
        path = PureWindowsPath(name)  # which knows both kinds of slash, and drives
        if path.anchor or ".." in path.parts:
            raise ToolError(
                'A path must be relative to the folder, with no "..". Use "." for the folder itself.'
            )
        if place := self._descend(path.parts, follow=True):
            return place
        raise ToolError(
            f"There is no {name[:300]} in the folder. Paths are case-sensitive."
            " Hidden files, git-ignored files and links that lead outside are left out."
        )

    def walk(self, top: Place, depth: int) -> Iterator[Place]:
        """Nearest first. It enters no link, so it ends."""
        waiting = deque([(top, 1)])
        while waiting and not self.is_stopped:
            folder, level = waiting.popleft()
            try:
                for child in self._children(folder):
                    yield child
                    if child.is_folder and not child.is_link and level < depth:
                        waiting.append((child, level + 1))
            except UserError:
                if folder is top:
                    raise

    def _descend(self, parts: tuple[str, ...], *, follow: bool) -> Place | None:
        """By the names that directories list, so that no other spelling of one gets past the rules."""
        place: Place | None = Place("", self._root, True, Rules())
        for part in parts:
            if not (place and place.is_folder):
                return None
            place = next(self._children(place, only=part, follow=follow), None)
        return place

    def _children(self, folder: Place, only: str = "", *, follow: bool = True) -> Iterator[Place]:
        try:
            rules = Rules.at(self._root) if folder.path == self._root else folder.rules.entering(folder.path)
            with os.scandir(folder.path) as listing:
                entries = [each for each in listing if not only or _composed(each.name) == _composed(only)]
        except OSError as error:
            raise ToolError(f"That cannot be read: {error.strerror}.") from error
        for entry in sorted(entries, key=lambda entry: entry.name):
            with suppress(OSError, UserError):  # it has just been deleted, or leads where we may not look
                status = entry.stat(follow_symlinks=False)
                if _is_hidden(entry.name, status) or rules.ignore(entry):
                    continue
                name = f"{folder.name}/{entry.name}".lstrip("/")
                if entry.is_symlink() or getattr(status, "st_reparse_tag", 0) == _JUNCTION:
                    if follow and (target := self._target(entry.path)):
                        yield Place(name, target.path, target.is_folder, target.rules, is_link=True)
                elif entry.is_dir() or entry.is_file():
                    yield Place(name, Path(entry.path), entry.is_dir(), rules)

    def _target(self, link: str) -> Place | None:
        """Only one that could be named directly."""
        real = Path(os.path.realpath(link))
        return (
            self._descend(real.relative_to(self._root).parts, follow=False)
            if real.is_relative_to(self._root)
            else None
        )


def _is_hidden(name: str, status: os.stat_result) -> bool:
    on_windows = getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    return name.startswith(".") or bool(on_windows or getattr(status, "st_flags", 0) & stat.UF_HIDDEN)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
