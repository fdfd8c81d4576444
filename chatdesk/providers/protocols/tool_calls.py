"""Gathers the fragments of tool calls into calls."""

import json
import secrets
from dataclasses import dataclass, field
from typing import Any

from chatdesk.providers.body import as_text, parse_json
from chatdesk.providers.events import Emit, ToolCallDelta
from chatdesk.providers.output import Output, PairJoiner, mend_surrogates


@dataclass
class _Call:
    number: int
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    pairs: PairJoiner = field(default_factory=PairJoiner)
    takes_none: bool = False  # its arguments came as an empty object, which text may yet replace

    @property
    def is_whole(self) -> bool:
        last = next((piece.rstrip() for piece in reversed(self.arguments) if piece.strip()), "")
        if not last:
            return self.takes_none
        return last.endswith(("}", "]")) and parse_json("".join(self.arguments)) is not None


class ToolCalls:
    def __init__(self, emit: Emit, output: Output) -> None:
        self._emit, self._output = emit, output
        self._calls: list[_Call] = []
        self._latest: dict[tuple[str, str], _Call] = {}  # by the server's index and id; "" matches any

    def __bool__(self) -> bool:
        return bool(self._calls)

    def feed(self, index: Any, call_id: Any, name: Any, arguments: Any, *, whole: bool = False) -> str:
        """Take a fragment, of which any field may be missing. Gives the id of the call that it belongs to."""
        index = "" if index is None else str(index)
        call_id, name = mend_surrogates(str(call_id or "")), mend_surrogates(as_text(name))
        text = arguments or ""
        if not isinstance(text, str):
            text = json.dumps(text, ensure_ascii=False)
        call = None if whole else self._latest.get((index, call_id))
        if not (call_id or name or text):
            return call.id if call else ""
        if call is None or (name and not index and not call_id and call.is_whole):
            call = self._start(index, call_id)
        call.takes_none |= arguments == {}
        if name != call.name:
            call.name += self._output.count(name)
        self._append(call, self._output.count(call.pairs.feed(text)))
        return call.id

    def arguments(self, call_id: Any) -> str:
        """What has come of them for the call that the server gave this id."""
        call = self._latest.get(("", str(call_id or "")))
        return "".join(call.arguments) if call else ""

    def flush(self) -> None:
        for call in self._calls:
            if half := call.pairs.flush():
                self._append(call, half)

    def end(self) -> None:
        for call in self._calls:
            if not any(piece.strip() for piece in call.arguments):
                self._append(call, "{}")

    def _start(self, index: str, call_id: str) -> _Call:
        call = _Call(len(self._calls), self._output.count(call_id or f"call_{secrets.token_hex(8)}"))
        self._calls.append(call)
        self._latest |= dict.fromkeys([(index, call_id), (index, ""), ("", call_id), ("", "")], call)
        return call

    def _append(self, call: _Call, arguments: str) -> None:
        if arguments:
            call.arguments.append(arguments)
        self._emit(ToolCallDelta(call.number, call.id, call.name, arguments))
