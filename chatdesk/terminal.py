"""The standard streams of `ask`: piped input in, and a reply out as it streams or as one JSON object."""

import asyncio
import json
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from itertools import pairwise
from typing import TextIO

from chatdesk.chat.order import Draft
from chatdesk.chat.reply import Cursor, Reply
from chatdesk.files.reading import decode
from chatdesk.model import (
    CallState,
    Failure,
    Message,
    Outcome,
    Reasoning,
    Role,
    Text,
    ToolCall,
    ToolResult,
    UserError,
    text_of,
)
from chatdesk.providers.events import Retrying
from chatdesk.providers.output import mend_surrogates

INTERRUPTED_BY_USER = 130
INPUT_LIMIT = 50 * 2**20
INPUT_SECONDS = 5.0  # until we say what we are waiting for

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REASONS = {
    Outcome.LENGTH: "The reply was cut off at the model's length limit.",
    Outcome.FILTERED: "The provider's content filter ended the reply.",
    Outcome.INTERRUPTED: "The connection ended before the reply did.",
    Outcome.STOPPED: "Stopped.",
}


class WrongCallError(UserError):
    pass


def inert(text: str) -> str:
    """Without the characters by which a model or a server could command the terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r", ""))


def tell(text: str) -> None:
    try:
        print(inert(text), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def refuse(error: Exception, status: int, *, as_json: bool) -> int:
    failure = Failure(mend_surrogates(str(error)))  # it may quote an argument that is not UTF-8
    report(Message(0, Role.ASSISTANT, (), Outcome.ERROR, failure), as_json=as_json)
    return status


def report(reply: Message, *, as_json: bool) -> int:
    """Say how a reply ended, and return the exit status."""
    outcome = reply.outcome or Outcome.INTERRUPTED
    calls = [
        call
        for call, result in pairwise(reply.parts if outcome.is_whole else ())
        if isinstance(call, ToolCall) and isinstance(result, ToolResult) and result.state is CallState.NOT_RUN
    ]
    error = reply.failure and reply.failure.message
    if as_json:
        result = {
            "content": reply.text,
            "reasoning": text_of(reply.parts, Reasoning),
            "tool_calls": [asdict(call) for call in calls],
            "outcome": outcome,
            "error": error,
            "usage": reply.usage and {"input": reply.usage.input, "output": reply.usage.output},
        }
        try:
            write(json.dumps(result, ensure_ascii=False) + "\n")
        except UserError as unwritten:
            return refuse(unwritten, 1, as_json=False)
    else:
        for call in calls:
            tell(f"The model asked for a tool, which was not run: {call.name} {call.arguments}")
    if reply.notes:
        tell(reply.notes)
    if outcome.is_whole:
        return 0
    tell(error or _REASONS[outcome])
    return INTERRUPTED_BY_USER if outcome is Outcome.STOPPED else 1


def write(text: str) -> None:
    """Raises `UserError` if standard output takes no more."""
    try:
        print(inert(text) if os.isatty(1) else text, end="", flush=True)
    except OSError as error:
        _discard(sys.stdout)
        raise UserError(f"Could not write the reply: {error.strerror}.") from error


def _discard(stream: TextIO) -> None:
    """Or the flush at exit would fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def piped_input() -> str:
    """All of standard input, unless that is the keyboard."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    reminder, data = threading.Timer(INPUT_SECONDS, tell, ["Waiting for the piped input to end."]), b""
    reminder.start()
    try:
        with suppress(OSError):  # nohup opens it for writing only
            data = sys.stdin.buffer.read(INPUT_LIMIT + 1)
    finally:
        reminder.cancel()
    if len(data) > INPUT_LIMIT:
        raise WrongCallError(f"The piped input is over the limit of {INPUT_LIMIT >> 20} MiB.")
    if (text := decode(data) if data else "") is None:
        raise WrongCallError("The piped input is not text. Give an image or a document with --attach.")
    return text.strip("\n")


class Printer:
    """Listens to one turn. The answer goes to standard output, and all else to standard error."""

    def __init__(self, *, streams: bool, unread: Callable[[], None]) -> None:
        self.reply: Reply | None = None
        self.error: UserError | None = None
        self._streams, self._unread = streams, unread
        self._cursor: Cursor = {}
        self._told: object = None
        self._is_due = False
        self._last = "\n"
        self._text_place: int | None = None
        self._names: dict[int, str] = {}  # of the tools that are called, by the place of their results

    def began(self, chat_id: str, reply: Reply) -> None:
        self.reply = reply

    def grew(self, chat_id: str) -> None:
        """All the deltas of one read from the socket are written together."""
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._catch_up)

    def asked(self, chat_id: str) -> None:
        """Never: the tools that may run are named beforehand."""

    def ended(self, chat_id: str) -> None:
        if self.reply:
            self._catch_up()
        if not self._last.endswith("\n"):
            self._write("\n")

    def not_saved(self, chat_id: str, error: UserError, unsent: Draft | None) -> None:
        self.error = error

    def _catch_up(self) -> None:
        assert self.reply
        self._is_due = False
        if (waiting := self.reply.waiting) is not self._told and isinstance(waiting, Retrying):
            tell(f"{waiting.failure.message}\nTrying again in {waiting.seconds:.3g} s.")
        self._told = waiting
        for place, part in self.reply.read(self._cursor) if self._streams else ():
            if isinstance(part, Text):
                self._write("\n\n" * (self._text_place not in (None, place)) + part.text)
                self._text_place = place
            elif isinstance(part, ToolCall):
                self._names[place + 1] = part.name
            elif isinstance(part, ToolResult) and part.state is CallState.DONE:
                self._aside(f"Ran {self._names[place]} in {part.seconds:.1f} s.")
            elif isinstance(part, ToolResult) and part.state is CallState.FAILED:
                self._aside(f"{self._names[place]} failed: {part.text[:500]}")

    def _aside(self, text: str) -> None:
        """On a line of its own, where both streams go to the terminal."""
        tell("\n" * (os.isatty(1) and not self._last.endswith("\n")) + text)

    def _write(self, text: str) -> None:
        self._last = text
        try:
            write(text)
        except UserError as error:
            self.error = error
            self._unread()
