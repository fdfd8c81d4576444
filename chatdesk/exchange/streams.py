"""JSON read a little at a time, so that memory stays flat and other threads get their turn."""

import io
import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import ijson

from chatdesk.exchange.archive import Member, UnreadableError
from chatdesk.phrases import tr

Event = tuple[str, str, Any]  # where in the document, what, and its value

WHOLE = "whole"

_CHUNK = 2**16
_DEEPEST = 5  # of any path that a format names
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_CLOSING_QUOTE = re.compile(rb'"(?<!\\")|\\\\"')
_SAFE_CUT = re.compile(r"(?<=[^\\]{6})|(?<!\\)(?=\\(?!u[dD][c-fC-F]).{3})")
_VALUE_LIMIT = 2**27
_NOT_ASCII = bytes(range(128, 256))
_HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_NOT_A_NUMBER = re.compile(r'":(?<=\w":) ?(?:NaN|-?Infinity)')  # such a quotation mark can only end a key
_HALF = re.compile(f"{_HIGH}|{_LOW}")
_ESCAPE = re.compile(rf"\\\\|{_HIGH}{_LOW}|({_HIGH}|{_LOW})")


def items(file: Member, wanted: str, *, counts: bool = True) -> Iterator[Any]:
    """The values at a path such as `a.item.b`. Unless `counts` is off, reading moves the progress."""
    return (value for _, kind, value in events(file, wanted.__eq__, counts=counts) if kind == WHOLE)


def events(file: Member, is_wanted: Callable[[str], bool], *, counts: bool = True) -> Iterator[Event]:
    """The outline of a document, with each wanted value as one `WHOLE` event.

    The paths are kept here because ijson's own take memory that is quadratic in the depth.
    """
    source, path = _parse(file, counts), ""
    above: list[str] = []
    for kind, value in source:
        if kind == "map_key":
            path = f"{above[-1]}.{value}" if above[-1] else value
        elif _NESTING.get(kind) == -1:
            path = above.pop()
        elif is_wanted(path):
            builder = ijson.ObjectBuilder()
            _take(kind, value, source, builder.event)
            kind, value = WHOLE, builder.value
        elif kind in _NESTING and len(above) == _DEEPEST:
            _take(kind, value, source, lambda kind, value: None)
        elif kind in _NESTING:
            above.append(path)
            path = f"{path}.item" if path else "item"
        yield path, kind, value


def whole(file: Member | None) -> Any:
    """A file that only helps to read the others. None if it is missing or damaged."""
    with suppress(UnreadableError):
        return file and next(items(file, "", counts=False), None)
    return None


def lines(file: Member, *, counts: bool = True) -> Generator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    with _text(file, counts) as (text, tick):
        for number, line in enumerate(iter(lambda: text.readline(_VALUE_LIMIT), ""), 1):
            tick()
            if not line.isspace():
                yield number, line


def loads(text: str) -> Any:
    """The hook is Python code, which is where the parser lets other threads run."""
    return json.loads(text, object_hook=lambda table: table, strict=False)


def _take(kind: str, value: Any, source: Iterator[tuple[str, Any]], sink: Callable[[str, Any], None]) -> None:
    """Pass on the events of the value that begins with this one."""
    sink(kind, value)
    depth = _NESTING.get(kind, 0)
    while depth:
        kind, value = next(source)
        sink(kind, value)
        depth += _NESTING.get(kind, 0)


def _parse(file: Member, counts: bool) -> Iterator[tuple[str, Any]]:
    """The parser scans an unfinished string anew with each chunk, so a long one is held until it may end."""
    found = ijson.sendable_list()
    parser = ijson.basic_parse_coro(found)
    held: list[bytes] = []
    silent = 0  # chunks since the last event
    try:
        for chunk in _chunks(file, counts):
            held.append(chunk)
            silent += 1
            if silent * _CHUNK > _VALUE_LIMIT:
                raise UnreadableError(
                    tr("{} has a value over the limit of {} MiB.").format(file.name, _VALUE_LIMIT >> 20)
                )
            if chunk and (silent < 3 or _CLOSING_QUOTE.search(chunk)):
                parser.send(b"".join(held))
                held.clear()
                silent *= not found
                yield from found
                found.clear()
        if rest := b"".join(held):
            parser.send(rest)
        parser.close()
    except (ijson.JSONError, ArithmeticError, ValueError) as error:
        yield from found
        raise UnreadableError(tr("{} is cut off or is not valid JSON.").format(file.name)) from error
    finally:
        with suppress(ijson.JSONError):
            parser.close()
    yield from found


def _chunks(file: Member, counts: bool) -> Iterator[bytes]:
    """UTF-8, never cut inside an escape or between the halves of a pair."""
    rest = ""
    with _text(file, counts) as (text, tick):
        while chunk := text.read(_CHUNK):
            tick()
            rest += chunk
            cut = rest.rfind(",") + 1
            if not cut and (found := _SAFE_CUT.search(rest, len(rest) - 40)):
                cut = found.start()
            yield _mended(rest[:cut])
            rest = rest[cut:]
    yield _mended(rest)


def _mended(text: str) -> bytes:
    """The parser would stop at Python's NaN, and at the half emoji that JavaScript leaves in a cut title."""
    text = _NOT_A_NUMBER.sub('":null', text)
    if _HALF.search(text):
        text = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    return text.encode()


def _is_in_a_code_page(head: bytes) -> bool:
    """Most of what is not ASCII would be lost, which is more than a damaged byte."""
    head = head.rstrip(_NOT_ASCII)  # its last character may be cut
    lost = len(head) - len(head.decode(errors="ignore").encode())
    return lost > max(1, (len(head) - len(head.translate(None, _NOT_ASCII))) // 2)


@contextmanager
def _text(file: Member, counts: bool) -> Iterator[tuple[TextIO, Callable[[], None]]]:
    """The file as text, and a function to call after each read."""
    with file.open() as stream:
        encoding, counted = json.detect_encoding(head := stream.read(_CHUNK)), 0
        if encoding == "utf-8" and _is_in_a_code_page(head):
            raise UnreadableError(
                tr("{} is not valid JSON in UTF-8. If it has another encoding, save it as UTF-8.").format(
                    file.name
                )
            )
        stream.seek(0)

        def tick() -> None:
            nonlocal counted
            before, counted = counted, stream.tell() if counts else 0
            file.archive.meter.advance(counted - before)

        with io.TextIOWrapper(stream, encoding, "replace") as text:
            yield text, tick
