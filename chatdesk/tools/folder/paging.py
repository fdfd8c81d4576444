"""Reading a file, a page at a time."""

import asyncio

from chatdesk.files import converting, isolation, plain
from chatdesk.files.reading import read_file
from chatdesk.model import Media, Model, Text
from chatdesk.tools.folder.fence import Fence
from chatdesk.tools.result import Result, ToolError

_PAGE = 24_000  # characters, which fit a result even at four bytes each


async def read(fence: Fence, path: str, line: int = 1, column: int = 1, pages: str = "") -> Result:
    async def load() -> bytes:
        return data

    place = await asyncio.to_thread(fence.find, path)
    data = await asyncio.to_thread(read_file, place.path)
    if not data or data.isspace():
        return Result("The file is empty.")
    if converting.is_plain(data):
        return Result(await isolation.run_on_text(_page_of_file, place.name, data, line, column))
    attachment = await converting.examine(place.name, data, pages)
    parts = (await converting.convert(attachment, load, Model(""))).parts
    text = "\n\n".join(part.text for part in parts if isinstance(part, Text))
    images = tuple(part for part in parts if isinstance(part, Media))
    return Result(_page(text, line, column) if text else place.name, images=images if line <= 1 else ())


def _page_of_file(name: str, data: bytes, line: int, column: int) -> str:
    return _page(plain.text_of(name, data), line, column)


def _page(text: str, line: int, column: int) -> str:
    line, total = max(line, 1), text.count("\n") + (not text.endswith("\n"))
    if line > total:
        raise ToolError(f"The file has only {total:,} lines.")
    start = 0
    for _ in range(line - 1):
        start = text.index("\n", start) + 1
    start += max(column, 1) - 1
    page = text[start : start + _PAGE]
    if start + _PAGE >= len(text):
        return page
    end = start + (page.rfind("\n") + 1 or _PAGE)
    line, column = text.count("\n", 0, end) + 1, end - text.rfind("\n", 0, end)
    place = f"line={line}" + f", column={column}" * (column > 1)
    return f"{text[start:end]}\n[The file has {total:,} lines. To go on, read it with {place}.]"
