"""Each vendor's own SDK as the judge: its types of our requests, and its reading of the same streams."""

import json
import typing
from base64 import b64decode
from collections.abc import Iterable
from functools import cache
from types import UnionType
from typing import get_type_hints

import pytest
from typing_extensions import is_typeddict

from chatdesk.model import EFFORTS, Model, Usage
from chatdesk.providers.events import Endpoint
from tests.providers.harness import events_of, result
from tests.providers.samples import CHAT, IMAGE, TOOLS, body_for, next_round, stream

HELLO = [{"role": "user", "content": "Hello"}]
hints_of = cache(lambda kind: get_type_hints(kind, include_extras=True))


def faults(value, kind, at="body"):
    """Where a value departs from an SDK's type. Pydantic would let unknown fields and iterables by."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return faults(value, inner[0], at)
    if origin in (typing.Union, UnionType):
        return min((faults(value, each, at) for each in inner), key=len)
    if origin is typing.Literal:
        return [] if value in inner else [f"{at} is {value!r}"]
    if is_typeddict(kind) and isinstance(value, dict):
        hints = hints_of(kind)
        required = {name for name, hint in hints.items() if typing.get_origin(hint) is typing.Required}
        found = [f"{at} lacks {name}" for name in required - set(value)]
        for name, item in value.items():
            found += faults(item, hints[name], f"{at}.{name}") if name in hints else [f"{at} has {name}"]
        return found
    if origin in (list, Iterable):
        if not isinstance(value, list):
            return [f"{at} is no list"]
        return [fault for n, item in enumerate(value) for fault in faults(item, inner[0], f"{at}[{n}]")]
    plain = dict if is_typeddict(kind) else origin or kind
    return [] if plain in (object, type(value)) else [f"{at} is no {kind}"]


def bodies(name, protocol, signed=True):
    for effort in ("", *EFFORTS):
        yield body_for(
            name, CHAT, tools=TOOLS, system="Be brief.", temperature=0.5, reply_limit=9000, effort=effort
        )
        yield body_for(
            name, next_round(protocol, stream(protocol, signed=signed)), tools=TOOLS, effort=effort
        )
        yield body_for(name, CHAT, Model("m", thinking="budget"), effort=effort)


def test_the_judge_finds_faults():
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Params

    body = body_for("openai")
    body["messages"][1]["content"][1]["image_url"]["size"] = 1
    del body["model"]
    assert len(faults(body, Params)) == 2


@pytest.mark.parametrize("name", ["openai", "azure", "any openai"])
def test_chat_completions_requests(name):
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Params

    for body in bodies(name, "openai", signed=False):
        assert faults(body, Params) == []


@pytest.mark.parametrize("name", ["openai-responses", "any responses"])
def test_responses_requests(name):
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Params

    for body in bodies(name, "responses"):
        assert faults(body, Params) == []


def test_messages_requests():
    from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming as BetaParams
    from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params

    for name, kind in (("anthropic", BetaParams), ("any anthropic", Params)):
        for body in bodies(name, "anthropic"):
            body.pop("temperature", None)  # the SDK speaks only the version that has dropped it
            assert faults(body, kind) == []


@pytest.mark.filterwarnings("error::UserWarning")  # which is all that an unknown level gets
def test_gemini_requests():
    from google.genai import types

    for body in bodies("gemini", "gemini"):
        contents = [types.Content.model_validate_json(json.dumps(each)) for each in body.pop("contents")]
        types.GenerateContentConfig.model_validate(body.pop("generationConfig") | body)
        assert [each.role for each in contents[:3]] == ["user", "model", "user"]
    image = types.Content.model_validate_json(json.dumps(body_for("gemini")["contents"][0])).parts[1]
    assert (image.inline_data.data, image.inline_data.mime_type) == (IMAGE.data, "image/png")


def read_by_us(server, protocol):
    """The server then has the same bytes ready once more."""
    for _ in range(2):
        server.will_stream().send(stream(protocol)).end()
    events = events_of(Endpoint(server.url, protocol))
    found = result(events)
    calls = [(call["id"], call["name"], json.loads(call["arguments"])) for call in found["tool_calls"]]
    assert len(calls) == 2
    return found["content"], found["reasoning"], calls, events[-1].usage, json.loads(events[-1].replay)


def test_a_chat_completions_stream(server):
    from openai import OpenAI

    text, reasoning, calls, usage, replay = read_by_us(server, "openai")
    client = OpenAI(base_url=server.url, api_key="none")
    with client, client.chat.completions.stream(model="tiny", messages=HELLO) as theirs:
        completion = theirs.get_final_completion()
    message, counts = completion.choices[0].message, completion.usage
    assert (text, reasoning) == (message.content, message.reasoning_content)
    assert calls == [(c.id, c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls]
    assert usage == Usage(
        counts.prompt_tokens, counts.completion_tokens, counts.prompt_tokens_details.cached_tokens
    )
    assert replay == {"reasoning_details": message.reasoning_details}


def test_a_responses_stream(server):
    from openai import OpenAI

    text, reasoning, calls, usage, replay = read_by_us(server, "responses")
    client = OpenAI(base_url=server.url, api_key="none")
    with client, client.responses.stream(model="tiny", input=HELLO) as theirs:
        response = theirs.get_final_response()
    (thought, _, *asked), counts = response.output, response.usage
    assert (text, reasoning) == (response.output_text, thought.summary[0].text)
    assert calls == [(call.call_id, call.name, json.loads(call.arguments)) for call in asked]
    assert usage == Usage(
        counts.input_tokens, counts.output_tokens, counts.input_tokens_details.cached_tokens
    )
    assert replay == [item.model_dump(exclude_none=True, warnings=False) for item in response.output]
    assert server.requests[0].path == server.requests[1].path


def test_a_messages_stream(server):
    from anthropic import Anthropic

    text, reasoning, calls, usage, replay = read_by_us(server, "anthropic")
    client = Anthropic(base_url=server.url.removesuffix("/v1"), api_key="none")
    with client, client.messages.stream(model="tiny", messages=HELLO, max_tokens=9) as theirs:
        message = theirs.get_final_message()
    (thought, answer, *asked), counts = message.content, message.usage
    assert (text, reasoning) == (answer.text, thought.thinking)
    assert calls == [(call.id, call.name, call.input) for call in asked]
    cached = counts.cache_read_input_tokens
    assert usage == Usage(counts.input_tokens + cached, counts.output_tokens, cached)
    assert replay == [block.model_dump(exclude_none=True) for block in message.content]
    assert server.requests[0].path == server.requests[1].path


def test_a_gemini_stream(server):
    from google import genai

    text, reasoning, calls, usage, replay = read_by_us(server, "gemini")
    options = {"base_url": server.url.removesuffix("/v1"), "api_version": "v1"}
    with genai.Client(api_key="none", vertexai=False, http_options=options) as client:
        chunks = list(client.models.generate_content_stream(model="tiny", contents="Hello"))
    parts, counts = [part for chunk in chunks for part in chunk.parts], chunks[-1].usage_metadata
    assert text == "".join(part.text for part in parts if part.text and not part.thought)
    assert reasoning == "".join(part.text for part in parts if part.thought)
    assert calls == [(c.id, c.name, c.args) for chunk in chunks for c in chunk.function_calls or []]
    cached = counts.cached_content_token_count
    assert usage == Usage(counts.prompt_token_count, counts.candidates_token_count, cached)
    signatures = [b64decode(part["thoughtSignature"]) for part in replay if "thoughtSignature" in part]
    assert signatures == [part.thought_signature for part in parts if part.thought_signature]
    assert server.requests[0].path == server.requests[1].path
