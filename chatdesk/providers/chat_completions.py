"""OpenAI's Chat Completions protocol, as its many imitators speak it too. No I/O happens here."""

import json
from collections.abc import Iterable
from typing import Any

from chatdesk.model import Failure, Outcome, Remedy, Usage
from chatdesk.providers.body import DONE, WHOLE, BodyDecoder, as_dict, as_list, as_text, parse_json
from chatdesk.providers.events import Emit, Finished, Request
from chatdesk.providers.failures import EXCERPT, message_in, server_message, unwrap
from chatdesk.providers.output import Output, mend_surrogates
from chatdesk.providers.sse import SseEvent, TooLargeError
from chatdesk.providers.tool_calls import ToolCalls

PATH = "chat/completions"

_FINISHES = {
    **dict.fromkeys(["error", "network_error", "insufficient_system_resource"], Outcome.ERROR),
    **dict.fromkeys(["length", "model_length", "model_context_window_exceeded"], Outcome.LENGTH),
    **dict.fromkeys(["content_filter", "sensitive"], Outcome.FILTERED),
}


def request_body(request: Request, *, ask_usage: bool = True) -> dict[str, Any]:
    """Only text is sent: no reasoning, no errors, and no reply that ended before its first word."""
    turns = [{"role": m.role.value, "content": text} for m in request.messages if (text := m.text).strip()]
    options = {"stream_options": {"include_usage": True}} if ask_usage else {}
    return {"model": request.model, "messages": turns, "stream": True, **options}


def model_ids(document: Any) -> list[str]:
    entries = as_list(as_dict(document).get("data") or document)
    return sorted({mend_surrogates(as_text(as_dict(entry).get("id"))) for entry in entries} - {""})


class Decoder:
    """Takes the bytes of one successful response and emits its deltas."""

    def __init__(self, emit: Emit) -> None:
        self.done = False  # nothing more needs to be read
        self._body = BodyDecoder()
        self._output = Output(emit)
        self._calls = ToolCalls(emit, self._output)
        self._finish = ""
        self._usage: Usage | None = None
        self._failure: Failure | None = None

    @property
    def has_output(self) -> bool:
        return self._output.size > 0

    def feed(self, chunk: bytes) -> None:
        if not self.done:
            self._take_all(self._body.feed(chunk))

    def flush(self) -> None:
        """Emit text that was held back in case it began a tag or a surrogate pair."""
        self._output.flush()
        self._calls.flush()

    def end(self) -> Finished:
        if not self.done:
            self._take_all(self._body.end())
        self.flush()
        outcome = self._outcome()
        if outcome is Outcome.TOOL_CALLS:
            self._calls.end()
        elif outcome is Outcome.ERROR and not self._failure:
            self._fail(f"The server ended the reply with: {self._finish}")
        return Finished(outcome, self._usage, self._failure)

    def _outcome(self) -> Outcome:
        if self._failure:
            return Outcome.ERROR
        if self._finish in _FINISHES:
            return _FINISHES[self._finish]
        if not (self._finish or self.done):
            return Outcome.INTERRUPTED
        return Outcome.TOOL_CALLS if self._calls else Outcome.COMPLETE

    def _fail(self, message: str, remedy: Remedy = Remedy.RETRY) -> None:
        self._failure, self.done = Failure(message, remedy), True

    def _take_all(self, events: Iterable[SseEvent]) -> None:
        try:
            for event in events:
                self._take(event)
                if self.done:
                    break
        except TooLargeError as error:
            self._fail(str(error))

    def _take(self, event: SseEvent) -> None:
        if event.name == "error":
            self._fail(server_message(event.data))
        elif event.data.strip() == DONE:
            self.done = True
        elif event.name == WHOLE:
            self._take_document(event.data)
        elif (chunk := parse_json(event.data)) is not None:
            self._take_chunk(unwrap(chunk), "delta")
        elif '"choices"' in event.data:  # reading goes on, but the reply may have a hole
            self._failure = Failure(f"The server sent a damaged event: {event.data[:EXCERPT]}")

    def _take_document(self, text: str) -> None:
        document = unwrap(parse_json(text))
        if text.startswith("<"):
            self._fail(f"The server sent a web page, not a reply: {text[:EXCERPT]}", Remedy.ADDRESS)
        elif document.get("choices") or document.get("error"):
            self._take_chunk(document, "message")
            self.done = True
        elif text.endswith(("}", "]")):  # else it was cut short
            self._fail(server_message(text))

    def _take_chunk(self, chunk: dict[str, Any], key: str) -> None:
        choices = as_list(chunk.get("choices"))
        choice = as_dict(choices[0]) if choices else {}
        self._take_delta(as_dict(choice.get(key)), whole=key == "message")
        if finish := choice.get("finish_reason"):
            self._finish = str(finish).lower()
        for holder in (as_dict(chunk.get("x_groq")), choice, chunk):  # the last one that has it counts
            if usage := holder.get("usage"):
                self._take_usage(as_dict(usage))
            if error := holder.get("error"):
                self._fail(message_in(holder) or json.dumps(error)[:EXCERPT])

    def _take_usage(self, usage: dict[str, Any]) -> None:
        counts = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
        if any(type(count) is int for count in counts):
            self._usage = Usage(*(n if type(n) is int and 0 <= n < 2**63 else 0 for n in counts))

    def _take_delta(self, delta: dict[str, Any], *, whole: bool) -> None:
        self._output.reasoning(as_text(delta.get("reasoning_content") or delta.get("reasoning")))
        content = delta.get("content")
        if isinstance(content, list):
            for part in content:
                self._take_part(as_dict(part))
        else:
            self._output.text(as_text(content))
        if refusal := delta.get("refusal"):
            self._output.text(as_text(refusal))
        for fragment in as_list(delta.get("tool_calls")):
            self._calls.feed(as_dict(fragment), whole=whole)

    def _take_part(self, part: dict[str, Any]) -> None:
        if part.get("type") == "text":
            self._output.text(as_text(part.get("text")))
        elif part.get("type") == "thinking":
            thinking = part.get("thinking")
            texts = [as_text(as_dict(item).get("text")) for item in as_list(thinking)]
            self._output.reasoning("".join(texts) or as_text(thinking))
