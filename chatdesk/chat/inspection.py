"""A reply's requests, made again from their records, for the user to read or to repeat with curl."""

import asyncio
import hashlib
import json
import re
import shlex
from dataclasses import dataclass

from chatdesk.chat.composing import compose
from chatdesk.chat.recipe import Recipe
from chatdesk.model import Message, UserError
from chatdesk.phrases import tr
from chatdesk.providers.events import Sent
from chatdesk.providers.protocols import encode
from chatdesk.store import messages, sizing
from chatdesk.store.database import Database
from chatdesk.store.requests import Record

_VARIABLE = re.compile(r"(\$[A-Z_][A-Z0-9_]*)")
_CURL_ADDS = ("host", "content-length", "connection")
_LONG_DATA = re.compile(r"((?:data:[^,]{1,100},)?[\w+/-]{60})[\w+/-]{2000}", re.ASCII)
_BASE64 = re.compile(r"[\w+/=-]*", re.ASCII)
_STEP = 2**16


@dataclass(frozen=True)
class Inspection:
    sent: Sent | None  # None for the built-in model, and for a request that was stopped before it left
    body: str
    is_exact: bool  # false once a message that was in it has been deleted

    def readable(self) -> str:
        """The body indented, with the data of files shortened."""
        return json.dumps(json.loads(self.body, object_hook=_abridged), ensure_ascii=False, indent=2)

    def curl(self) -> str:
        """For a POSIX shell. The body goes through a pipe, as one argument may hold only 128 kB."""
        assert self.sent
        lines = [
            f"printf %s {shlex.quote(self.body)} |\n"
            f"curl --no-buffer --globoff --url {shlex.quote(self.sent.url)}"
        ]
        for name, value in self.sent.headers.items():
            if name.lower() not in _CURL_ADDS:
                lines.append(f"--header {_with_variables(f'{name}: {value}')}")
        return " \\\n  ".join([*lines, "--data-binary @-"])


async def inspect(db: Database, chat_id: str, reply: Message, record: Record) -> Inspection:
    if not (recipe := Recipe.of(record)):
        raise UserError(
            tr("No request is on record: this reply was imported, or ended before it was asked for.")
        )
    sizes = await db.read_long(sizing.sizes, chat_id, reply.depth)
    (whole,) = await db.read_long(messages.for_request, [reply.id])
    request, _ = await compose(db, sizes, whole, record.target.maker, recipe)

    def build() -> Inspection:
        body = encode(recipe.endpoint, request)
        is_exact = not recipe.sent or hashlib.sha256(body).hexdigest() == recipe.sent.digest
        return Inspection(recipe.sent, body.decode(), is_exact)

    return await asyncio.to_thread(build)


def _abridged(fields: dict[str, object]) -> dict[str, object]:
    for name, value in fields.items():
        if isinstance(value, str) and (data := _LONG_DATA.match(value)) and _is_base64(value, data.end()):
            fields[name] = f"{data[1]}… ({len(value):,} characters)"
    return fields


def _is_base64(text: str, start: int) -> bool:
    """A step at a time, as a regular expression holds up every other thread."""
    return all(_BASE64.fullmatch(text, at, at + _STEP) for at in range(start, len(text), _STEP))


def _with_variables(text: str) -> str:
    """One shell word, in which only the variables that stand for secrets are expanded."""
    pieces = _VARIABLE.split(text)
    return "".join(f'"{each}"' if n % 2 else shlex.quote(each) for n, each in enumerate(pieces) if each)
