"""Anthropic's Messages protocol."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from chatdesk.model import Media, Model, Outcome, Role, Text, ToolCall, ToolResult, Usage
from chatdesk.providers.body import as_count, as_dict, as_list, as_text, dig
from chatdesk.providers.events import Emit, Request, Said
from chatdesk.providers.protocols import history
from chatdesk.providers.protocols.decoding import BaseDecoder
from chatdesk.providers.protocols.encoding import Base64, Dialect, Json, given
from chatdesk.providers.protocols.history import REPLAY

KEY_HEADER = "x-api-key"
EXTRAS = {
    REPLAY: "signature|redacted_thinking|thinking.? block",
    "binding": "block_binding|anthropic-beta",
    "adaptive": "adaptive thinking is not|tag .adaptive|output_config: extra",  # it then gets a budget
    "budget": "thinking.type.enabled. is not",  # and the other way round
    "caching": "cache_control",
}

_VERSION = "2023-06-01"  # later ones refuse a temperature for every model, and imitators know only this one
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_CALL_IDS = "[A-Za-z0-9_-]+"
_USUAL_LIMIT, _LARGEST_LIMIT = 16_000, 64_000  # the protocol demands one
_SMALLEST_BUDGET = 1024
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def path(model: Model) -> str:
    return "messages"


def headers(dialect: Dialect, request: Request | None) -> dict[str, str]:
    beta = {"anthropic-beta": _BINDING_BETA} if request and _drops_lapsed_thinking(dialect, request) else {}
    return {"anthropic-version": _VERSION, **beta}


def body(dialect: Dialect, request: Request) -> Json:
    settings = request.settings
    largest = min(_LARGEST_LIMIT, (request.model.context or 2 * _LARGEST_LIMIT) // 2)
    limit = settings.reply_limit or min(request.model.longest_reply or _USUAL_LIMIT, largest)
    system: list[Json] = [{"type": "text", "text": text}] if (text := history.system_prompt(request)) else []
    tools = [
        given(name=tool.name, description=tool.description, input_schema=history.schema_of(tool))
        for tool in request.tools
    ]
    messages: list[Json] = [
        {"role": role.value, "content": [block for said in run for block in _blocks(said)]}
        for role, run in history.turns(request, _CALL_IDS)
    ]
    if "caching" not in request.without:
        # The last mark writes the cache. The one before finds the previous request's, however far back.
        asked = [message["content"] for message in messages if message["role"] == Role.USER]
        for blocks in filter(None, [system or tools, *asked[-2:]]):
            blocks[-1]["cache_control"] = {"type": "ephemeral"}
    return given(
        model=request.model.id,
        max_tokens=limit,
        system=system,
        messages=messages,
        stream=True,
        temperature=settings.temperature,
        tools=tools,
        **(_effort(dialect, request, limit) if settings.effort else {}),
    )


def _is_adaptive(dialect: Dialect, request: Request) -> bool:
    """An unknown model on an unknown server gets a budget, the older way that more servers know."""
    if request.settings.effort in ("", "none") or "adaptive" in request.without:
        return False
    return "budget" in request.without or (request.model.thinking or dialect.get("thinking")) == "adaptive"


def _drops_lapsed_thinking(dialect: Dialect, request: Request) -> bool:
    """An edit or a trim voids later signatures. Unless it is told to drop those, the server refuses them."""
    replays = any(said.replay for said in request.messages) and not {REPLAY, "binding"} & {*request.without}
    return replays and _is_adaptive(dialect, request) and bool(dialect.get("binds_thinking"))


def _effort(dialect: Dialect, request: Request, limit: int) -> Json:
    effort = request.settings.effort
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if not _is_adaptive(dialect, request):
        budget = max(_SMALLEST_BUDGET, min(history.BUDGETS[effort], limit * 3 // 4))
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    binding = {"prefix_mismatch_behavior": "drop_block"} if _drops_lapsed_thinking(dialect, request) else None
    return {
        "thinking": given(type="adaptive", display="summarized", block_binding=binding),
        "output_config": {"effort": "low" if effort == "minimal" else effort},
    }


def _blocks(said: Said) -> Iterator[Json]:
    if replayed := history.replayed(said, "tool_use", "id"):
        yield from replayed
        return
    for part in said.parts:
        match part:
            case Text(text):
                yield {"type": "text", "text": text}
            case ToolCall(call_id, name, arguments):
                yield {
                    "type": "tool_use",
                    "id": call_id,
                    "name": name,
                    "input": history.arguments_of(arguments),
                }
            case ToolResult(call_id, text):
                failed = history.has_failed(part)
                content = text if text.strip() else part.state.value  # an error may not be empty
                yield given(type="tool_result", tool_use_id=call_id, content=content, is_error=failed or None)
            case Media(name, media_type, data):
                source = {"type": "base64", "media_type": media_type, "data": Base64(data)}
                is_image = history.is_image(part)
                yield given(
                    type="image" if is_image else "document", source=source, title="" if is_image else name
                )


def models_path(previous: Json | None) -> str:
    if previous is None:
        return "models?limit=1000"
    after = previous.get("has_more") and as_text(previous.get("last_id"))
    return f"models?{urlencode({'limit': 1000, 'after_id': after}, errors='replace')}" if after else ""


def read_models(page: Any) -> list[Model] | None:
    return [_model(as_dict(entry)) for entry in as_list(page["data"])] if "data" in as_dict(page) else None


def _model(entry: Json) -> Model:
    def can(*path: str) -> bool | None:
        supported = dig(entry, "capabilities", *path, "supported")
        return supported if isinstance(supported, bool) else None

    ways = {"adaptive": can("thinking", "types", "adaptive"), "budget": can("thinking", "types", "enabled")}
    return Model(
        as_text(entry.get("id")),
        as_text(entry.get("display_name")),
        context=as_count(entry.get("max_input_tokens")) or None,
        longest_reply=as_count(entry.get("max_tokens")) or None,
        thinking=next((way for way, supported in ways.items() if supported), ""),
        sees=can("image_input"),
        reads_pdf=bool(can("pdf_input")),
    )


class Decoder(BaseDecoder):
    MARK = "type"
    FINISHES = dict.fromkeys(
        ["max_tokens", "model_context_window_exceeded", "pause_turn"], Outcome.LENGTH
    ) | {
        "refusal": Outcome.FILTERED,
        "schema_enforcement_failed": Outcome.ERROR,
    }

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._blocks: dict[int, tuple[Json, list[str]]] = {}  # each as it began, with its deltas
        self._counts: Json = {}
        self._has_thought = False

    def _take_event(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._take_delta(as_count(event.get("index")), as_dict(event.get("delta")))
            case "content_block_start":
                self._start(as_count(event.get("index")), as_dict(event.get("content_block")))
            case "message_start":
                self._take_usage(dig(event, "message", "usage"))
            case "message_delta":
                self._finish = as_text(dig(event, "delta", "stop_reason")) or self._finish
                self._take_usage(event.get("usage"))
            case "message_stop":
                self.done = True

    def _take_whole(self, response: Json) -> bool:
        for index, block in enumerate(as_list(response.get("content"))):
            self._start(index, as_dict(block))
        self._finish = as_text(response.get("stop_reason"))
        self._take_usage(response.get("usage"))
        return "content" in response

    def _start(self, index: int, block: Json) -> None:
        self._blocks[index] = (self._keep(block), [])
        if block.get("type") == "tool_use":
            self._calls.feed(index, block.get("id"), block.get("name"), block.get("input"), whole=True)
        else:
            self._take_delta(index, block)

    def _take_delta(self, index: int, delta: Json) -> None:
        block, pieces = self._blocks.get(index, ({}, []))
        if text := as_text(delta.get("text")):
            self._output.text(text)
        elif text := as_text(delta.get("thinking")):
            self._output.reasoning(f"\n\n{text}" if self._has_thought and not pieces else text)
            self._has_thought = True
        elif text := as_text(delta.get("partial_json")):
            if block.get("type") == "tool_use":
                self._calls.feed(index, None, None, text)
            else:  # a tool that the server runs itself
                self._keep(text)
        elif signature := delta.get("signature"):
            block["signature"] = self._keep(signature)
        if text and block:
            pieces.append(text)

    def _take_usage(self, usage: Any) -> None:
        """Later counts replace earlier ones, and may leave some out."""
        for name in (*_INPUTS, "output_tokens"):
            if type(count := dig(usage, name)) is int:
                self._counts[name] = as_count(count)
        if self._counts:
            fresh, written, cached = (self._counts.get(name, 0) for name in _INPUTS)
            self._usage = Usage(fresh + written + cached, self._counts.get("output_tokens", 0), cached)

    def _replay(self) -> list[Json]:
        if not any(block.get("signature") or block.get("data") for block, _ in self._blocks.values()):
            return []
        blocks = [_whole(block, "".join(pieces)) for block, pieces in self._blocks.values()]
        return [block for block in blocks if block.get("type") != "text" or block["text"].strip()]


def _whole(block: Json, streamed: str) -> Json:
    if block.get("type") in ("text", "thinking"):
        return block | {block["type"]: streamed}
    return block | {"input": history.arguments_of(streamed)} if streamed else block
