"""How each protocol streams text, reasoning and tool calls, as its maker's own server does."""

import json

_COUNTS = ("prompt_tokens", "completion_tokens")


def data(document, named=False):
    name = f"event: {document['type']}\n" if named else ""
    return f"{name}data: {json.dumps(document)}\n\n".encode()


def event(delta=None, finish=None, **fields):
    """A chunk of Chat Completions."""
    choice = {"index": 0, "delta": delta or {}, "finish_reason": finish}
    return data({"object": "chat.completion.chunk", "choices": [choice], **fields})


def script_for(path):
    scripts = {"/responses": Responses, "/messages": Messages, ":streamGenerateContent": Gemini}
    return next((script for mark, script in scripts.items() if mark in path), ChatCompletions)()


def _counts(usage):
    """Input, output and cached tokens, from usage in the form of Chat Completions."""
    usage = usage or {}
    cached = usage.get("prompt_tokens_details", {}).get("cached_tokens", 0)
    return *(usage.get(name, 0) for name in _COUNTS), cached


class ChatCompletions:
    calls = 0

    def say(self, text):
        return event({"content": text})

    def think(self, text):
        return event({"reasoning_content": text})

    def sign(self, signature):
        return event({"reasoning_details": [{"type": "reasoning.encrypted", "data": signature, "index": 0}]})

    def call(self, call_id, name, pieces):
        index, self.calls = self.calls, self.calls + 1
        start = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        fragments = [start, *({"function": {"arguments": piece}} for piece in pieces)]
        return b"".join(event({"tool_calls": [{"index": index, **each}]}) for each in fragments)

    def finish(self, reason, fields):
        reason = "tool_calls" if self.calls and reason == "stop" else reason
        return event(finish=reason, **fields) + b"data: [DONE]\n\n"


class Messages:
    def __init__(self):
        self.index, self.open, self.has_calls = -1, None, False

    def say(self, text):
        return self._start(type="text", text="") + self._delta(type="text_delta", text=text)

    def think(self, text):
        return self._thinking() + self._delta(type="thinking_delta", thinking=text)

    def sign(self, signature):
        return self._thinking() + self._delta(type="signature_delta", signature=signature) + self._close()

    def call(self, call_id, name, pieces):
        self.has_calls = True
        start = self._start(type="tool_use", id=call_id, name=name, input={})
        deltas = [self._delta(type="input_json_delta", partial_json=piece) for piece in pieces]
        return b"".join([start, *deltas, self._close()])

    def finish(self, reason, fields):
        stop = "tool_use" if self.has_calls else "end_turn"
        reason = {"stop": stop, "length": "max_tokens", "content_filter": "refusal"}.get(reason, reason)
        read, written, cached = _counts(fields.get("usage"))
        usage = {"input_tokens": read - cached, "output_tokens": written, "cache_read_input_tokens": cached}
        end = self._event("message_delta", delta={"stop_reason": reason}, usage=usage)
        return self._begin() + self._close() + end + self._event("message_stop")

    def _begin(self):
        usage = {"input_tokens": 0, "output_tokens": 0}
        message = {"id": "msg", "type": "message", "role": "assistant", "content": [], "usage": usage}
        return self._event("message_start", message=message) if self.index < 0 else b""

    def _thinking(self):
        return self._start(type="thinking", thinking="", signature="")

    def _start(self, **block):
        if self.open == block["type"]:
            return b""
        before = self._begin() + self._close()
        self.index, self.open = self.index + 1, block["type"]
        return before + self._event("content_block_start", index=self.index, content_block=block)

    def _delta(self, **delta):
        return self._event("content_block_delta", index=self.index, delta=delta)

    def _close(self):
        was_open, self.open = self.open, None
        return self._event("content_block_stop", index=self.index) if was_open else b""

    def _event(self, kind, **fields):
        return data({"type": kind, **fields}, named=True)


class Responses:
    def __init__(self):
        self.items, self.open = [], None

    def say(self, text):
        start = self._start(type="message", role="assistant", status="completed", content=[])
        if not self.open["content"]:
            self.open["content"].append({"type": "output_text", "text": "", "annotations": []})
            start += self._about("content_part.added", content_index=0, part=self.open["content"][0])
        self.open["content"][0]["text"] += text
        return start + self._about("output_text.delta", content_index=0, delta=text, logprobs=[])

    def think(self, text):
        start = self._start(type="reasoning", summary=[])
        self.open["summary"] = self.open["summary"] or [{"type": "summary_text", "text": ""}]
        self.open["summary"][0]["text"] += text
        return start + self._about("reasoning_summary_text.delta", summary_index=0, delta=text)

    def sign(self, signature):
        start = self._start(type="reasoning", summary=[])
        self.open["encrypted_content"] = signature
        return start + self._close()

    def call(self, call_id, name, pieces):
        start = self._start(type="function_call", call_id=call_id, name=name, arguments="")
        self.open["arguments"] = "".join(pieces)
        deltas = [self._about("function_call_arguments.delta", delta=piece) for piece in pieces]
        return b"".join([start, *deltas, self._close()])

    def finish(self, reason, fields):
        read, written, cached = _counts(fields.get("usage"))
        usage = {
            "input_tokens": read,
            "output_tokens": written,
            "input_tokens_details": {"cached_tokens": cached},
        }
        why = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reason)
        status = "incomplete" if why else "completed"
        response = {"id": "resp", "status": status, "output": self.items, "usage": usage}
        response["incomplete_details"] = why and {"reason": why}
        return self._begin() + self._close() + self._event(status, response=response)

    def _begin(self):
        return b"" if self.items else self._event("created", response={"id": "resp", "output": []})

    def _start(self, **item):
        if self.open and self.open["type"] == item["type"]:
            return b""
        before = self._begin() + self._close()
        self.open = {"id": f"item_{len(self.items)}", **item}
        self.items.append(self.open)
        return before + self._about("output_item.added", item=self.open)

    def _close(self):
        item, self.open = self.open, None
        return self._about("output_item.done", item=item) if item else b""

    def _about(self, kind, **fields):
        return self._event(kind, output_index=len(self.items) - 1, item_id=self.items[-1]["id"], **fields)

    def _event(self, kind, **fields):
        return data({"type": f"response.{kind}", **fields}, named=True)


class Gemini:
    signature = None  # it goes on the next call, or else on a last, empty text

    def say(self, text):
        return self._chunk({"text": text})

    def think(self, text):
        return self._chunk({"text": text, "thought": True})

    def sign(self, signature):
        self.signature = signature
        return b""

    def call(self, call_id, name, pieces):
        try:
            arguments = json.loads("".join(pieces) or "{}")
        except ValueError:  # the real server never sends such arguments
            arguments = "".join(pieces)
        return self._chunk(self._signed({"functionCall": {"id": call_id, "name": name, "args": arguments}}))

    def finish(self, reason, fields):
        read, written, cached = _counts(fields.get("usage"))
        usage = {"promptTokenCount": read, "candidatesTokenCount": written, "cachedContentTokenCount": cached}
        reason = {"length": "MAX_TOKENS", "content_filter": "SAFETY", "tool_calls": "STOP"}.get(
            reason, reason
        )
        content = {"role": "model", "parts": [self._signed({"text": ""})]}
        return data(
            {"candidates": [{"content": content, "finishReason": reason.upper()}], "usageMetadata": usage}
        )

    def _signed(self, part):
        signature, self.signature = self.signature, None
        return part | ({"thoughtSignature": signature} if signature else {})

    def _chunk(self, part):
        return data({"candidates": [{"content": {"role": "model", "parts": [part]}}]})


SCRIPTS = {"openai": ChatCompletions, "responses": Responses, "anthropic": Messages, "gemini": Gemini}
