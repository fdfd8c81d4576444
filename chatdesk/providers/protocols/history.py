"""Readies a chat for any protocol, whichever models have spoken in it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import groupby
from typing import Any

from chatdesk.model import CallState, Media, Reasoning, Role, Text, Tool, ToolCall, ToolResult
from chatdesk.providers.body import as_list, parse_json
from chatdesk.providers.events import Content, Request, Said
from chatdesk.providers.protocols.encoding import Json

REPLAY = "replay"  # in `Request.without`: every response is rebuilt from its parts
SKIP_SIGNATURE = "skip_thought_signature_validator"  # Gemini takes this on a call that it did not make
# Tokens of thought, for models that take a number in place of an effort.
BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 24576}


def only[Kind](kind: type[Kind], parts: Iterable[Content]) -> list[Kind]:
    return [part for part in parts if isinstance(part, kind)]


def joined(parts: Iterable[Content]) -> str:
    return "\n\n".join(part.text for part in only(Text, parts))


def is_image(media: Media) -> bool:
    return media.media_type.startswith("image/")


def system_prompt(request: Request) -> str:
    """With an import's system messages, which most servers take only at the start."""
    said = [joined(each.parts) for each in request.messages if each.role is Role.SYSTEM]
    return "\n\n".join(text for text in (request.settings.system, *said) if text.strip())


def turns(request: Request, call_ids: str = ".+") -> list[tuple[Role, list[Said]]]:
    """Runs of one speaker, with no blank text, and with ids that are unique and match `call_ids`."""
    runs = groupby(_mended(request, call_ids), lambda said: said.role)
    return [(role, list(run)) for role, run in runs]


def _mended(request: Request, call_ids: str) -> Iterator[Said]:
    taken: set[str] = set()
    renamed: dict[str, list[str]] = {}  # for the calls that wait for a result
    for said in request.messages:
        parts = []
        for part in said.parts:
            if isinstance(part, ToolCall):
                new = part.id
                while new in taken or not re.fullmatch(call_ids, new):
                    new = sha256(f"{len(taken)}{new}".encode(errors="replace")).hexdigest()[:9]
                taken.add(new)
                renamed.setdefault(part.id, []).append(new)
                part = replace(part, id=new)
            elif isinstance(part, ToolResult) and renamed.get(part.call_id):
                part = replace(part, call_id=renamed[part.call_id].pop(0))
            if not isinstance(part, Text) or part.text.strip():
                parts.append(part)
        if said.role is not Role.SYSTEM and not all(isinstance(part, Reasoning) for part in parts):
            yield Said(said.role, tuple(parts), "" if REPLAY in request.without else said.replay)


def replayed(said: Said, call_type: str, id_field: str) -> list[Json]:
    """The response's own items, or none if they are damaged or hold other calls than its parts do."""
    items = as_list(parse_json(said.replay)) if said.replay else []
    if not all(isinstance(item, dict) and isinstance(item.get("type"), str) for item in items):
        return []
    ids = [item.get(id_field) for item in items if item["type"] == call_type]
    return items if ids == [call.id for call in only(ToolCall, said.parts)] else []


def arguments_of(text: str) -> Json:
    """Servers refuse a chat in which any call's arguments are no object, so those are wrapped in one."""
    with suppress(ValueError, RecursionError):
        value: Any = json.loads(text.strip() or "{}")
        json.dumps(value, allow_nan=False)
        if isinstance(value, dict):
            return value
    return {"invalid_arguments": text}


def arguments_text(call: ToolCall) -> str:
    return json.dumps(arguments_of(call.arguments), ensure_ascii=False)


def has_failed(result: ToolResult) -> bool:
    return result.state is not CallState.DONE


def result_text(result: ToolResult) -> str:
    """For the protocols that have no mark for a failure."""
    return f"Error: {result.text}" if has_failed(result) else result.text


def schema_of(tool: Tool) -> Json:
    """A tool with no arguments may leave out what servers insist on."""
    return {"type": "object", "properties": {}, **tool.schema}
