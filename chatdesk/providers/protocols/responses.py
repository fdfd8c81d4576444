"""OpenAI's Responses protocol, used with no state on the server."""

from collections.abc import Iterator

from chatdesk.model import Media, Model, Outcome, Role, Text, ToolCall, ToolResult, Usage
from chatdesk.providers.body import as_count, as_dict, as_list, as_text, dig
from chatdesk.providers.events import Emit, Request, Said
from chatdesk.providers.protocols import history, openai
from chatdesk.providers.protocols.decoding import BaseDecoder
from chatdesk.providers.protocols.encoding import Dialect, Json, data_url, given
from chatdesk.providers.protocols.history import REPLAY, only

KEY_HEADER = "Authorization"
EXTRAS = {
    REPLAY: r"encrypted|\bitems?\b|\bphase\b|input\[\d+\]",
    "summary": r"summar|\breasoning\b(?!.effort)",
}
headers, models_path, read_models = openai.headers, openai.models_path, openai.read_models

_CALL_IDS = "[A-Za-z0-9_-]{1,64}"


def path(model: Model) -> str:
    return "responses"


def body(dialect: Dialect, request: Request) -> Json:
    settings = request.settings
    thinks = settings.effort != "none" and (settings.effort or dialect.get("summaries"))
    summary = "auto" if thinks and "summary" not in request.without else None
    tools = [
        given(name=tool.name, description=tool.description, parameters=history.schema_of(tool))
        for tool in request.tools
    ]
    return given(
        model=request.model.id,
        instructions=history.system_prompt(request),
        input=list(_items(request)),
        stream=True,
        store=False,
        temperature=settings.temperature,
        max_output_tokens=settings.reply_limit,
        reasoning=given(effort=settings.effort, summary=summary),
        tools=[{"type": "function", **tool, "strict": False} for tool in tools],
    )


def _items(request: Request) -> Iterator[Json]:
    for role, run in history.turns(request, _CALL_IDS):
        if role is Role.ASSISTANT:
            for said in run:
                yield from history.replayed(said, "function_call", "call_id") or _response(said)
            continue
        parts = [part for said in run for part in said.parts]
        for result in only(ToolResult, parts):
            output = history.result_text(result)
            yield {"type": "function_call_output", "call_id": result.call_id, "output": output}
        if content := [_part(part) for part in parts if isinstance(part, Text | Media)]:
            yield {"type": "message", "role": "user", "content": content}


def _response(said: Said) -> Iterator[Json]:
    if text := history.joined(said.parts):
        yield {"type": "message", "role": "assistant", "content": text}
    for call in only(ToolCall, said.parts):
        arguments = history.arguments_text(call)
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _part(part: Text | Media) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    if history.is_image(part):
        return {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
    return {"type": "input_file", "filename": part.name, "file_data": data_url(part)}


class Decoder(BaseDecoder):
    MARK = "type"
    FINISHES = dict.fromkeys(["failed", "cancelled"], Outcome.ERROR) | {
        "incomplete": Outcome.LENGTH,
        "content_filter": Outcome.FILTERED,
    }

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._items: list[Json] = []
        self._places: dict[str, object] = {}  # where the last text of each kind of item belongs
        self._streamed: set[str] = set()  # the kinds of item whose text comes as deltas

    def _take_event(self, event: Json) -> None:
        index = event.get("output_index")
        match as_text(event.get("type")).removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._streamed.add("message")
                self._write("message", index, as_text(event.get("delta")))
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._streamed.add("reasoning")
                self._write("reasoning", (index, event.get("summary_index")), as_text(event.get("delta")))
            case "function_call_arguments.delta":
                self._calls.feed(index, None, None, event.get("delta"))
            case "output_item.added" if dig(event, "item", "type") == "function_call":
                item = event["item"]
                self._calls.feed(index, item.get("call_id"), item.get("name"), None, whole=True)
            case "output_item.done":
                self._take_item(as_dict(event.get("item")))
            case "completed" | "incomplete" | "failed" as status:
                self._take_end({**as_dict(event.get("response")), "status": status})
            case "error":
                self._report(event)

    def _take_whole(self, response: Json) -> bool:
        if "output" in response:
            self._take_end(response)
        return self.done

    def _write(self, kind: str, place: object, text: str) -> None:
        """A new message, or part of a summary, is a new paragraph."""
        if text:
            gap = "\n\n" if self._places.get(kind, place) != place else ""
            self._places[kind] = place
            (self._output.text if kind == "message" else self._output.reasoning)(gap + text)

    def _take_item(self, item: Json) -> None:
        self._items.append(self._keep(item))
        kind = as_text(item.get("type"))
        if kind == "function_call" and not self._calls.arguments(item.get("call_id")):
            self._calls.feed(None, item.get("call_id"), item.get("name"), item.get("arguments"))
        elif kind in ("message", "reasoning") and kind not in self._streamed:
            for number, part in enumerate(as_list(item.get("content") or item.get("summary"))):
                text = as_text(dig(part, "text") or dig(part, "refusal"))
                self._write(kind, (len(self._items), number), text)

    def _take_end(self, response: Json) -> None:
        for item in [] if self._items else as_list(response.get("output")):
            self._take_item(as_dict(item))
        if usage := as_dict(response.get("usage")):
            cached = dig(usage, "input_tokens_details", "cached_tokens")
            self._usage = Usage(
                *map(as_count, (usage.get("input_tokens"), usage.get("output_tokens"), cached))
            )
        is_filtered = dig(response, "incomplete_details", "reason") == "content_filter"
        self._finish, self.done = "content_filter" if is_filtered else as_text(response.get("status")), True
        if response.get("error"):
            self._report(response)

    def _replay(self) -> list[Json]:
        """Reasoning that is not encrypted is a mere id, which a server that stores nothing cannot find."""
        items = [
            item for item in self._items if item.get("type") != "reasoning" or item.get("encrypted_content")
        ]
        return items if any(item.get("encrypted_content") or item.get("phase") for item in items) else []
