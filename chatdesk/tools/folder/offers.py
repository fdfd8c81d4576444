"""The folder's tools as a model is told of them, and their arguments."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from chatdesk.model import Tool, UserError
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
        raise ToolError(f"The folder {folder} is gone, so its files cannot be read.")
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
        offer(
            "folder_list", _threaded(browsing.list_files), "List files in {}.", [], ["path", "glob", "depth"]
        ),
        offer(
            "folder_search",
            _threaded(browsing.search),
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


def _threaded(job: Callable[..., str]) -> Job:
    async def run(fence: Fence, **arguments: Any) -> Result:
        return Result(await asyncio.to_thread(job, fence, **arguments))

    return run


async def _run(root: Path, tool: Tool, job: Job, arguments: dict[str, Any]) -> Result:
    stopped = threading.Event()
    try:
        return await job(Fence(root, stopped), **_checked(tool, arguments))
    except UserError as error:
        raise ToolError(str(error)) from error
    except OSError as error:
        raise ToolError(f"That cannot be read: {error.strerror}.") from error
    finally:
        stopped.set()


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
