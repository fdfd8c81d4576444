"""The folder's tools as a model is told of them, and their arguments."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from chatdesk.files import isolation
from chatdesk.model import Tool
from chatdesk.phrases import tr
from chatdesk.tools.folder import browsing, paging
from chatdesk.tools.folder.fence import Fence
from chatdesk.tools.kit import Offer
from chatdesk.tools.result import Result, ToolError

Job = Callable[..., Awaitable[Result]]

_ARGUMENTS = {
    "path": ("string", 'Relative to the folder, which is "."'),
    "glob": ("string", "Only paths that match this, such as *.py or docs/**/*.md"),
    "depth": ("integer", "How many levels to list. By default 2, or all with a glob"),
    "pattern": ("string", "A regular expression (RE2). Letter case is ignored"),
    "line": ("integer", "The line to begin at, from 1"),
    "column": ("integer", "Where to begin in that line, if it is very long"),
    "pages": ("string", "For a PDF, such as 1-3,7"),
}


def offers(folder: Path) -> list[Offer]:
    root = folder.expanduser().resolve()
    if not root.is_dir():
        raise ToolError(tr("The folder {} is gone, so its files cannot be read.").format(folder))
    name = root.name.encode(errors="replace").decode()

    def offer(title: str, job: Job, purpose: str, required: list[str], optional: list[str]) -> Offer:
        properties = {
            each: {"type": _ARGUMENTS[each][0], "description": _ARGUMENTS[each][1]}
            for each in required + optional
        }
        schema = {"type": "object", "properties": properties, "required": required}
        tool = Tool(title, purpose.format(f'the user\'s folder "{name}"'), schema)
        return Offer(name, tool, partial(_run, root, tool, job))

    return [
        offer("folder_list", _list, "List files in {}.", [], ["path", "glob", "depth"]),
        offer(
            "folder_search",
            _search,
            "Search the text files in {}. Gives path:line: text for each line that matches.",
            ["pattern"],
            ["path", "glob"],
        ),
        offer(
            "folder_read",
            paging.read,
            "Read a text file, PDF, Word document or image in {}. A long one comes in parts.",
            ["path"],
            ["line", "column", "pages"],
        ),
    ]


async def _list(fence: Fence, **arguments: Any) -> Result:
    try:
        return Result(await asyncio.to_thread(browsing.list_files, fence, **arguments))
    finally:
        fence.is_stopped = True


async def _search(fence: Fence, pattern: str, path: str = ".", glob: str = "") -> Result:
    return Result(await isolation.run(f"{browsing.__name__}:search", path, fence, pattern, glob))


async def _run(root: Path, tool: Tool, job: Job, arguments: dict[str, Any]) -> Result:
    return await job(Fence(root), **_checked(tool, arguments))


def _checked(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Models write null for what they leave out, and put numbers in quotes."""
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    known = tool.schema["properties"]
    for name in tool.schema["required"]:
        if name not in given:
            raise ToolError(f'The argument "{name}" is missing.')
    for name, value in given.items():
        if name not in known:
            raise ToolError(f'There is no argument "{name}". The arguments are: {", ".join(known)}.')
        is_number = known[name]["type"] == "integer"
        if isinstance(value, list | dict) or (is_number and not str(value).removesuffix(".0").isdecimal()):
            raise ToolError(f'The argument "{name}" must be {"a whole number" if is_number else "a string"}.')
        given[name] = int(float(value)) if is_number else str(value)
    return given
