"""Gathers Chat Completions' tool call fragments into calls."""

import json
import secrets
from dataclasses import dataclass, field
from typing import Any

from chatdesk.providers.body import as_dict, as_text, parse_json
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

    def feed(self, fragment: dict[str, Any], *, whole: bool) -> None:
        function = as_dict(fragment.get("function"))
        index = "" if fragment.get("index") is None else str(fragment["index"])
        call_id = mend_surrogates(str(fragment.get("id") or ""))
        name = mend_surrogates(as_text(function.get("name")))
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        if not (call_id or name or arguments):
            return
        call = None if whole else self._latest.get((index, call_id))
        if call is None or (name and not index and not call_id and call.is_whole):
            call = self._start(index, call_id)
        call.takes_none |= function.get("arguments") == {}
        if name != call.name:
            call.name += self._output.count(name)
        self._append(call, self._output.count(call.pairs.feed(arguments)))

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
