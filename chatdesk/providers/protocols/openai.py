"""OpenAI's Chat Completions protocol, as its many imitators speak it too."""

from collections.abc import Iterator
from typing import Any

from chatdesk.model import Media, Model, Outcome, Reasoning, Role, Text, ToolCall, ToolResult, Usage
from chatdesk.providers.body import as_count, as_dict, as_list, as_text, dig, parse_json
from chatdesk.providers.events import Content, Emit, Request, Said
from chatdesk.providers.protocols import history
from chatdesk.providers.protocols.decoding import BaseDecoder
from chatdesk.providers.protocols.encoding import Dialect, Json, data_url, given
from chatdesk.providers.protocols.history import REPLAY, only

KEY_HEADER = "Authorization"
EXTRAS = {
    "stream_options": "stream_options|include_usage",
    "max_tokens": "use .max_completion_tokens",  # the limit then goes by that name
    "repeats": "alternate|successive user",  # messages in a row from the user are then joined
    REPLAY: r"reasoning_(content|details)|extra_content|signature|encrypted|messages\b.*\breasoning\b",
}

_CALL_IDS = ".{1,40}"
_AFTER_RESULTS = "I have the results."
_WINDOWS = ("context_length", "context_window", "max_context_length", "max_model_len")
_GROWING = {"reasoning.text": "text", "reasoning.summary": "summary"}  # OpenRouter streams these in pieces


def path(model: Model) -> str:
    return "chat/completions"


def headers(dialect: Dialect, request: Request | None) -> dict[str, str]:
    return {}


def body(dialect: Dialect, request: Request) -> Json:
    settings = request.settings
    limit = "max_completion_tokens" if "max_tokens" in request.without else dialect.get("limit", "max_tokens")
    asks_usage = dialect.get("ask_usage", True) and "stream_options" not in request.without
    functions = [
        given(name=tool.name, description=tool.description, parameters=history.schema_of(tool))
        for tool in request.tools
    ]
    return given(
        model=request.model.id,
        messages=list(_messages(dialect, request)),
        stream=True,
        stream_options={"include_usage": True} if asks_usage else None,
        temperature=settings.temperature,
        tools=[{"type": "function", "function": function} for function in functions],
        **{limit: settings.reply_limit},
        **(_effort(dialect, settings.effort) if settings.effort else {}),
    )


def _effort(dialect: Dialect, effort: str) -> Json:
    level, thinks = dialect.get("levels", {}).get(effort, effort), effort != "none"
    switch = {"thinking": {"type": "enabled" if thinks else "disabled"}}
    level_if_on = {"reasoning_effort": level} if thinks else {}
    ways: dict[str, Json] = {
        "level": {"reasoning_effort": level},
        "object": {"reasoning": {"effort": level}},
        "switch": switch,
        "switch and level": {**switch, **level_if_on},
        "budget": {"enable_thinking": thinks, "thinking_budget": history.BUDGETS.get(effort)},
        "template": {"chat_template_kwargs": {"enable_thinking": thinks}, **level_if_on},
    }
    return ways[dialect.get("effort", "level")]


def _messages(dialect: Dialect, request: Request) -> Iterator[Json]:
    if system := history.system_prompt(request):
        yield {"role": "system", "content": system}
    for role, run in history.turns(request, dialect.get("call_ids", _CALL_IDS)):
        parts = [part for said in run for part in said.parts]
        if role is Role.ASSISTANT:
            yield _response(dialect, request, Said(role, tuple(parts), run[-1].replay))
            continue
        for result in (results := only(ToolResult, parts)):
            yield {"role": "tool", "tool_call_id": result.call_id, "content": history.result_text(result)}
        joins = dialect or results or "repeats" in request.without  # an unknown server gets them as they are
        groups = [parts] if joins else [list(said.parts) for said in run]
        for content in filter(None, map(_content, groups)):
            if results and dialect.get("answers_results"):
                yield {"role": "assistant", "content": _AFTER_RESULTS}
            yield {"role": "user", "content": content}


def _content(parts: list[Content]) -> str | list[Json]:
    """A string where that will do, as some servers take nothing else."""
    if not only(Media, parts):
        return history.joined(parts)
    return [_part(part) for part in parts if isinstance(part, Text | Media)]


def _part(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if history.is_image(part):
        return {"type": "image_url", "image_url": {"url": data_url(part)}}
    return {"type": "file", "file": {"filename": part.name, "file_data": data_url(part)}}


def _response(dialect: Dialect, request: Request, said: Said) -> Json:
    replay = as_dict(parse_json(said.replay)) if said.replay else {}
    signed = {
        as_text(dig(call, "id")): dig(call, "extra_content") for call in as_list(replay.get("tool_calls"))
    }
    calls = [
        given(
            id=call.id,
            type="function",
            function={"name": call.name, "arguments": history.arguments_text(call)},
            extra_content=as_dict(signed.get(call.id)),
        )
        for call in only(ToolCall, said.parts)
    ]
    if calls and dialect.get("signs_calls"):
        calls[0].setdefault("extra_content", {"google": {"thought_signature": history.SKIP_SIGNATURE}})
    message = {"role": "assistant", "content": history.joined(said.parts)} | given(
        tool_calls=calls,
        reasoning_details=as_list(replay.get("reasoning_details")),
        extra_content=as_dict(replay.get("extra_content")),
    )
    if (field := dialect.get("reasoning")) and (request.tools or calls) and REPLAY not in request.without:
        message[field] = "".join(part.text for part in only(Reasoning, said.parts))  # needed even if empty
    return message


def models_path(previous: Json | None) -> str:
    return "models" if previous is None else ""


def read_models(page: Any) -> list[Model] | None:
    if not isinstance(page, list) and "data" not in as_dict(page):
        return None
    return [_model(as_dict(entry)) for entry in as_list(as_dict(page).get("data", page))]


def _model(entry: Json) -> Model:
    windows = [*map(entry.get, _WINDOWS), dig(entry, "meta", "n_ctx")]
    inputs = as_list(dig(entry, "architecture", "input_modalities"))
    sees = (
        "image" in inputs if inputs else entry.get("supports_image_in", dig(entry, "capabilities", "vision"))
    )
    longest = entry.get("max_completion_tokens") or dig(entry, "top_provider", "max_completion_tokens")
    return Model(
        as_text(entry.get("id")),
        as_text(entry.get("display_name") or entry.get("name")),
        context=next(filter(None, map(as_count, windows)), None),
        longest_reply=as_count(longest) or None,
        sees=sees if isinstance(sees, bool) else None,
        reads_pdf="file" in inputs,
    )


class Decoder(BaseDecoder):
    MARK = "choices"
    FINISHES = (
        dict.fromkeys(["error", "network_error", "insufficient_system_resource"], Outcome.ERROR)
        | dict.fromkeys(["length", "model_length", "model_context_window_exceeded"], Outcome.LENGTH)
        | dict.fromkeys(["content_filter", "sensitive"], Outcome.FILTERED)
    )

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._details: list[tuple[Json, list[str]]] = []  # each with the pieces of its text
        self._signed_calls: list[Json] = []
        self._extra_content: Any = None

    def _take_event(self, event: Json, key: str = "delta") -> None:
        choices = as_list(event.get("choices"))
        choice = as_dict(choices[0]) if choices else {}
        self._take_delta(as_dict(choice.get(key)), whole=key == "message")
        if finish := choice.get("finish_reason"):
            self._finish = str(finish)
        groq = as_dict(event.get("x_groq"))
        if choice.get("error") or groq.get("error"):
            self._report(choice if choice.get("error") else groq)
        if usage := event.get("usage") or choice.get("usage") or groq.get("usage"):
            self._take_usage(as_dict(usage))

    def _take_whole(self, response: Json) -> bool:
        self._take_event(response, "message")
        return bool(response.get("choices"))

    def _take_usage(self, usage: Json) -> None:
        read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
        cached = (
            dig(usage, "prompt_tokens_details", "cached_tokens")
            or usage.get("prompt_cache_hit_tokens")  # DeepSeek
            or usage.get("cached_tokens")  # Moonshot
        )
        if int in (type(read), type(written)):
            self._usage = Usage(as_count(read), as_count(written), as_count(cached))

    def _take_delta(self, delta: Json, *, whole: bool) -> None:
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self._output.reasoning(as_text(reasoning))
        content = delta.get("content")
        if isinstance(content, str):
            self._output.text(content)
        elif content:
            for part in as_list(content):
                self._take_part(as_dict(part))
        if refusal := delta.get("refusal"):
            self._output.text(as_text(refusal))
        if fragments := delta.get("tool_calls"):
            for fragment in as_list(fragments):
                self._take_call(as_dict(fragment), whole=whole)
        if details := delta.get("reasoning_details"):
            for detail in as_list(details):
                self._take_detail(as_dict(detail))
        if signature := delta.get("extra_content"):
            self._extra_content = self._keep(signature)

    def _take_part(self, part: Json) -> None:
        if part.get("type") == "text":
            self._output.text(as_text(part.get("text")))
        elif part.get("type") == "thinking":
            thinking = part.get("thinking")
            texts = [as_text(dig(item, "text")) for item in as_list(thinking)]
            self._output.reasoning("".join(texts) or as_text(thinking))

    def _take_call(self, fragment: Json, *, whole: bool) -> None:
        function = as_dict(fragment.get("function"))
        call_id = self._calls.feed(
            fragment.get("index"),
            fragment.get("id"),
            function.get("name"),
            function.get("arguments"),
            whole=whole,
        )
        if signature := fragment.get("extra_content"):
            self._signed_calls.append(self._keep({"id": call_id, "extra_content": signature}))

    def _take_detail(self, detail: Json) -> None:
        field = _GROWING.get(as_text(detail.get("type")), "")
        last = self._details[-1][0] if self._details else {}
        is_alike = all(detail.get(name) == last.get(name) for name in ("type", "index"))
        if not (field and is_alike and not last.get("signature")):
            self._details.append((self._keep(detail), []))
        elif signature := detail.get("signature"):
            last["signature"] = self._keep(signature)
        if field:
            self._details[-1][1].append(self._keep(as_text(detail.get(field))))

    def _replay(self) -> Json:
        details = [
            detail | ({_GROWING[detail["type"]]: "".join(pieces)} if pieces else {})
            for detail, pieces in self._details
        ]
        return given(
            reasoning_details=details, tool_calls=self._signed_calls, extra_content=self._extra_content
        )
