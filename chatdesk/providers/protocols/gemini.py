"""Google's Gemini protocol."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from chatdesk.model import Media, Model, Outcome, Role, Text, ToolCall, ToolResult, Usage
from chatdesk.providers.body import as_count, as_dict, as_list, as_text, dig, parse_json
from chatdesk.providers.events import Emit, Request, Said
from chatdesk.providers.protocols import history, openai
from chatdesk.providers.protocols.decoding import BaseDecoder
from chatdesk.providers.protocols.encoding import Base64, Dialect, Json, given
from chatdesk.providers.protocols.history import REPLAY, only

KEY_HEADER = "x-goog-api-key"
EXTRAS = {
    REPLAY: "signature",
    "level": "thinking.?level is not supported",  # the effort then goes as a budget
    "thoughts": "include.?thoughts|thinking.?config|thinking is not|not support thinking",
}
headers = openai.headers

_FILTERS = ["safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety"]


def path(model: Model) -> str:
    name = quote(model.id.removeprefix("models/"), safe="", errors="replace")
    return f"models/{name}:streamGenerateContent?alt=sse"


def body(dialect: Dialect, request: Request) -> Json:
    settings, system = request.settings, history.system_prompt(request)
    functions = [
        given(name=tool.name, description=tool.description, parametersJsonSchema=history.schema_of(tool))
        for tool in request.tools
    ]
    return given(
        systemInstruction=system and {"parts": [{"text": system}]},
        contents=list(_contents(request)),
        tools=functions and [{"functionDeclarations": functions}],
        generationConfig=given(
            temperature=settings.temperature,
            maxOutputTokens=settings.reply_limit,
            thinkingConfig=_thinking(request),
        ),
    )


def _thinking(request: Request) -> Json:
    effort, way = request.settings.effort, request.model.thinking
    if effort == "none":
        return {"thinkingBudget": 0}
    thoughts = {} if way == "none" or "thoughts" in request.without else {"includeThoughts": True}
    if not effort:
        return thoughts
    if way == "budget" or "level" in request.without:
        return {**thoughts, "thinkingBudget": history.BUDGETS[effort]}
    return {**thoughts, "thinkingLevel": "XHIGH" if effort == "max" else effort.upper()}


def _contents(request: Request) -> Iterator[Json]:
    calls: dict[str, Json] = {}  # as the model knows them, by our ids
    for role, run in history.turns(request):
        if role is Role.ASSISTANT:
            parts = [part for said in run for part in _response(said)]
            ids = [call.id for said in run for call in only(ToolCall, said.parts)]
            calls = dict(zip(ids, _calls_in(parts), strict=True))
            yield {"role": "model", "parts": parts}
            continue
        said = [part for each in run for part in each.parts]
        results = [_result(result, calls.get(result.call_id, {})) for result in only(ToolResult, said)]
        rest = [_part(part) for part in said if isinstance(part, Text | Media)]
        yield from ({"role": "user", "parts": parts} for parts in (results, rest) if parts)


def _calls_in(parts: list[Any]) -> list[Json]:
    return [as_dict(part["functionCall"]) for part in parts if dig(part, "functionCall")]


def _response(said: Said) -> list[Json]:
    calls = only(ToolCall, said.parts)
    replayed = as_list(parse_json(said.replay)) if said.replay else []
    is_sound = [call.get("name") for call in _calls_in(replayed)] == [call.name for call in calls]
    if replayed and is_sound and all(map(as_dict, replayed)):
        return replayed
    parts: list[Json] = [
        {"functionCall": {"name": call.name, "args": history.arguments_of(call.arguments)}} for call in calls
    ]
    if parts:
        parts[0]["thoughtSignature"] = history.SKIP_SIGNATURE
    return [*map(_part, only(Text, said.parts)), *parts]


def _result(result: ToolResult, call: Json) -> Json:
    response = {"error" if history.has_failed(result) else "output": result.text}
    return {"functionResponse": given(id=call.get("id"), name=call.get("name"), response=response)}


def _part(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"text": part.text}
    return {"inlineData": {"mimeType": part.media_type, "data": Base64(part.data)}}


def models_path(previous: Json | None) -> str:
    if previous is None:
        return "models?pageSize=1000"
    token = as_text(previous.get("nextPageToken"))
    return f"models?{urlencode({'pageSize': 1000, 'pageToken': token}, errors='replace')}" if token else ""


def read_models(page: Any) -> list[Model] | None:
    if "models" not in as_dict(page):
        return None
    return [
        _model(entry)
        for entry in map(as_dict, as_list(page["models"]))
        if "generateContent" in (as_list(entry.get("supportedGenerationMethods")) or ["generateContent"])
    ]


def _model(entry: Json) -> Model:
    name = as_text(entry.get("name")).removeprefix("models/")
    way = "budget" if name.startswith("gemini-2") else "level"  # the list does not say which
    return Model(
        name,
        as_text(entry.get("displayName")),
        context=as_count(entry.get("inputTokenLimit")) or None,
        longest_reply=as_count(entry.get("outputTokenLimit")) or None,
        thinking=way if entry.get("thinking") else "none" if "thinking" in entry else "",
    )


class Decoder(BaseDecoder):
    MARK = "candidates"
    FINISHES = (
        {"stop": Outcome.COMPLETE}
        | dict.fromkeys(["max_tokens", "continuation"], Outcome.LENGTH)
        | dict.fromkeys([*_FILTERS, "image_prohibited_content", "image_recitation"], Outcome.FILTERED)
    )
    OTHER_FINISH = Outcome.ERROR

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._parts: list[Json | list[str]] = []  # a list is a run of plain text

    def _take_event(self, event: Json) -> None:
        candidates = as_list(event.get("candidates"))
        candidate = as_dict(candidates[0]) if candidates else {}
        for part in as_list(dig(candidate, "content", "parts")):
            self._take_part(as_dict(part))
        is_blocked = dig(event, "promptFeedback", "blockReason")
        self._finish = "safety" if is_blocked else as_text(candidate.get("finishReason")) or self._finish
        usage = as_dict(event.get("usageMetadata"))
        if "promptTokenCount" in usage:
            written = as_count(usage.get("candidatesTokenCount")) + as_count(usage.get("thoughtsTokenCount"))
            cached = as_count(usage.get("cachedContentTokenCount"))
            self._usage = Usage(as_count(usage["promptTokenCount"]), written, cached)

    def _take_whole(self, response: Json) -> bool:
        self._take_event(response)
        return bool(self._finish)

    def _take_part(self, part: Json) -> None:
        text, call = as_text(part.get("text")), as_dict(part.get("functionCall"))
        (self._output.reasoning if part.get("thought") else self._output.text)(text)
        if call:
            self._calls.feed(None, call.get("id"), call.get("name"), call.get("args"), whole=True)
        if call or part.get("thoughtSignature"):  # a signed part may not be merged with another
            self._parts.append(self._keep(part))
        elif text and not part.get("thought"):
            if self._parts and isinstance(run := self._parts[-1], list):
                run.append(text)
            else:
                self._parts.append([text])

    def _replay(self) -> list[Json]:
        parts = [{"text": "".join(part)} if isinstance(part, list) else part for part in self._parts]
        return parts if any(part.get("thoughtSignature") for part in parts) else []
