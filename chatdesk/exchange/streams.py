"""JSON read a little at a time, so that memory stays flat and other threads get their turn."""

import io
import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import ijson  # type: ignore[import-untyped]

from chatdesk.exchange.archive import DamagedError, Member

Event = tuple[str, str, Any]  # where in the document, what, and its value

_CHUNK = 2**16
_VALUE_LIMIT = 2**27
_HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_HALF = re.compile(f"{_HIGH}|{_LOW}")
_ESCAPE = re.compile(rf"\\\\|{_HIGH}{_LOW}|({_HIGH}|{_LOW})")


def items(file: Member, prefix: str, *, counts: bool = True) -> Iterator[Any]:
    """The values at an ijson prefix. Unless `counts` is off, reading moves the import's progress."""
    return _parse(file, lambda found: ijson.items_coro(found, prefix), counts)


def events(file: Member, *, counts: bool = True) -> Iterator[Event]:
    return _parse(file, ijson.parse_coro, counts)


def value_at(source: Iterator[Event], prefix: str) -> Any:
    """Take the events of the value that comes next."""
    return next(ijson.items(source, prefix))


def whole(file: Member | None) -> Any:
    """A file that only helps to read the others. None if it is missing or damaged."""
    with suppress(DamagedError):
        return file and next(items(file, "", counts=False), None)
    return None


def lines(file: Member, *, counts: bool = True) -> Generator[tuple[int, str], None, None]:
    """Those that are not blank, with their numbers."""
    with _text(file, counts) as (text, tick):
        for number, line in enumerate(iter(lambda: text.readline(_VALUE_LIMIT), ""), 1):
            tick()
            if not line.isspace():
                yield number, line


def loads(text: str) -> Any:
    """The hook is Python code, which is where the parser lets other threads run."""
    return json.loads(text, object_hook=lambda table: table, strict=False)


def _parse(file: Member, make_parser: Callable[[list[Any]], Any], counts: bool) -> Iterator[Any]:
    found = ijson.sendable_list()
    parser = make_parser(found)
    try:
        for chunk in _chunks(file, counts):
            parser.send(chunk)
            yield from found
            found.clear()
        parser.close()
    except (ijson.JSONError, ArithmeticError, ValueError) as error:
        yield from found
        raise DamagedError(f"{file.name} is cut off or is not valid JSON.") from error
    finally:
        with suppress(ijson.JSONError):
            parser.close()
    yield from found


def _chunks(file: Member, counts: bool) -> Iterator[bytes]:
    """Each ends at a quotation mark: no escape is cut in two, and the parser scans a long string once."""
    held: list[bytes] = []
    rest = ""
    with _text(file, counts) as (text, tick):
        while chunk := text.read(_CHUNK):
            tick()
            head, quote, rest = (rest + chunk).rpartition('"')
            if quote:
                yield b"".join([*held, _mended(head + quote)])
                held.clear()
            elif "\\" not in rest[-12:]:
                held.append(_mended(rest))
                rest = ""
            if len(held) * _CHUNK + len(rest) > _VALUE_LIMIT:
                raise DamagedError(f"{file.name} has a value over the limit of {_VALUE_LIMIT >> 20} MiB.")
    if last := b"".join([*held, _mended(rest)]):
        yield last


def _mended(text: str) -> bytes:
    """JavaScript writes half of an emoji where it cut a title short, and the parser would stop at that."""
    if _HALF.search(text):
        text = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    return text.encode()


@contextmanager
def _text(file: Member, counts: bool) -> Iterator[tuple[TextIO, Callable[[], None]]]:
    """The file as text, and a function to call after each read."""
    with file.open() as stream:
        encoding, counted = json.detect_encoding(stream.read(4)), 0
        stream.seek(0)

        def tick() -> None:
            nonlocal counted
            before, counted = counted, stream.tell() if counts else 0
            file.archive.meter.advance(counted - before)

        with io.TextIOWrapper(stream, encoding, "replace") as text:
            yield text, tick
