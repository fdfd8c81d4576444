"""Writes a reply to the terminal, as it streams or as one JSON object."""

import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import asdict

from chatdesk.chat.reply import Cursor, Reply
from chatdesk.model import Failure, Message, Outcome, Reasoning, Role, Text, ToolCall, UserError, text_of
from chatdesk.providers.events import Retrying

WRONG_CALL = 2
INTERRUPTED_BY_USER = 130

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REASONS = {
    Outcome.LENGTH: "The reply was cut off at the model's length limit.",
    Outcome.FILTERED: "The provider's content filter ended the reply.",
    Outcome.INTERRUPTED: "The connection ended before the reply did.",
    Outcome.STOPPED: "Stopped.",
}


def inert(text: str) -> str:
    """Without the characters by which a model or a server could command the terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r", ""))


def tell(text: str, end: str = "\n") -> None:
    print(inert(text), end=end, file=sys.stderr, flush=True)


def refuse(error: UserError, status: int, *, as_json: bool) -> int:
    report(Message(0, Role.ASSISTANT, (), Outcome.ERROR, Failure(str(error))), as_json=as_json)
    return status


def report(reply: Message, *, as_json: bool) -> int:
    """Say how a reply ended, and return the exit status."""
    outcome = reply.outcome or Outcome.INTERRUPTED
    calls = [part for part in reply.parts if isinstance(part, ToolCall) and outcome is Outcome.TOOL_CALLS]
    error = reply.failure and reply.failure.message
    if as_json:
        result = {
            "content": reply.text,
            "reasoning": text_of(reply.parts, Reasoning),
            "tool_calls": [asdict(call) for call in calls],
            "outcome": outcome,
            "error": error,
            "usage": reply.usage and asdict(reply.usage),
        }
        write(json.dumps(result, ensure_ascii=False) + "\n")
    else:
        for call in calls:
            tell(f"The model asked for a tool, which was not run: {call.name} {call.arguments}")
    if outcome in (Outcome.COMPLETE, Outcome.TOOL_CALLS):
        return 0
    tell(error or _REASONS[outcome])
    return INTERRUPTED_BY_USER if outcome is Outcome.STOPPED else 1


def write(text: str) -> bool:
    """Whether anyone still reads standard output."""
    try:
        print(inert(text) if sys.stdout.isatty() else text, end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return False
    return True


class Printer:
    """Listens to one turn. The answer goes to standard output, and all else to standard error."""

    def __init__(self, *, streams: bool, unread: Callable[[], None]) -> None:
        self.reply: Reply | None = None
        self.error: UserError | None = None
        self._streams, self._unread = streams, unread
        self._cursor: Cursor = {}
        self._told: object = None
        self._last = "\n"

    def began(self, chat_id: str, reply: Reply) -> None:
        self.reply = reply

    def grew(self, chat_id: str) -> None:
        assert self.reply
        if (waiting := self.reply.waiting) is not self._told and isinstance(waiting, Retrying):
            tell(f"{waiting.failure.message}\nTrying again in {waiting.seconds:.3g} s.")
        self._told = waiting
        for _, part in self.reply.read(self._cursor) if self._streams else ():
            if isinstance(part, Text):
                self._last = part.text
                if not write(part.text):
                    self._unread()

    def ended(self, chat_id: str) -> None:
        if not self._last.endswith("\n"):
            write("\n")

    def not_saved(self, chat_id: str, error: UserError, unsent: str) -> None:
        self.error = error
