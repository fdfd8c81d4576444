"""Listing and searching, with bounded time and output. Both block."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import re2
from pathspec import GitIgnoreSpec

from chatdesk.files.reading import decode, read_file
from chatdesk.model import UserError
from chatdesk.tools.folder.fence import Fence, Place
from chatdesk.tools.result import ToolError

_MOST_ENTRIES, _MOST_MATCHES = 500, 200
_ALL_LEVELS = 100
_SECONDS = 20
_LARGEST_SEARCHED = 8 << 20
_AROUND = 150  # bytes on each side of where a match begins


class _Walk:
    """The places under one, or the files among them that match a glob, for as long as time allows."""

    def __init__(self, fence: Fence, path: str, glob: str, depth: int) -> None:
        top = fence.find(path)
        self._places = fence.walk(top, depth) if top.is_folder else iter([top])
        try:
            self._glob = GitIgnoreSpec.from_lines([glob.removeprefix("./")]) if glob else None
        except (ValueError, re.error) as error:
            raise ToolError(f"The glob is not valid: {error}") from error
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[Place]:
        deadline = time.monotonic() + _SECONDS
        for place in self._places:
            if time.monotonic() > deadline:
                self.notes.append(f"[Stopped after {_SECONDS} seconds. Narrow the path or the glob.]")
                return
            if not self._glob or self._glob.match_file(place.name.encode(errors="replace").decode()):
                yield place


def list_files(fence: Fence, path: str = ".", glob: str = "", depth: int = 0) -> str:
    walk = _Walk(fence, path, glob, depth or (_ALL_LEVELS if glob else 2))
    found = list(islice(walk, _MOST_ENTRIES + 1))
    if len(found) > _MOST_ENTRIES:
        walk.notes.append(f"[Only the nearest {_MOST_ENTRIES} are shown. Narrow the path or the glob.]")
    lines = sorted(place.name + "/" * place.is_folder for place in found[:_MOST_ENTRIES])
    return "\n".join([*(lines or ["Nothing here. Hidden and git-ignored files are left out."]), *walk.notes])


def search(path: str, fence: Fence, pattern: str, glob: str) -> str:
    """A job for `isolation.run`, as it decodes every file."""
    regex, walk = _compiled(pattern), _Walk(fence, path, glob, _ALL_LEVELS)
    lines: list[str] = []
    passed_over = []
    for place in (each for each in walk if not each.is_folder):
        text = None
        with suppress(OSError, UserError):
            text = decode(read_file(place.path)) if place.path.stat().st_size <= _LARGEST_SEARCHED else None
        if text is None:
            passed_over.append(place.name)
            continue
        lines += islice(_matches(regex, place.name, text), _MOST_MATCHES + 1 - len(lines))
        if len(lines) > _MOST_MATCHES:
            walk.notes.append(f"[Only the first {_MOST_MATCHES} matches are shown. Narrow the search.]")
            break
    if passed_over:
        some = ", ".join(passed_over[:5]) + (f" and {len(passed_over) - 5} more" * (len(passed_over) > 5))
        walk.notes.append(f"[Not searched, as not plain text or over {_LARGEST_SEARCHED >> 20} MiB: {some}]")
    return "\n".join([*(lines[:_MOST_MATCHES] or ["No matches."]), *walk.notes])


def _compiled(pattern: str) -> Any:
    """RE2 takes linear time, whatever the pattern."""
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.never_nl = False, False, True
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ToolError(f"The pattern is not a valid RE2 regular expression: {reason}") from error


def _matches(regex: Any, name: str, text: str) -> Iterator[str]:
    """One for each line."""
    data, start, number = text.encode(errors="replace"), 0, 1
    while start < len(data) and (found := regex.search(data, start)):
        at = found.start()
        number += data.count(b"\n", start, at)
        end = data.find(b"\n", at) % (len(data) + 1)
        begin = max(data.rfind(b"\n", 0, at) + 1, at - _AROUND)
        yield f"{name}:{number}: {data[begin : min(end, at + _AROUND)].decode(errors='ignore').strip()}"
        start, number = end + 1, number + 1
