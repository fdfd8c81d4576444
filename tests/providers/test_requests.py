"""What each protocol and dialect is sent."""

import json
import re
from base64 import b64decode
from dataclasses import replace

import pytest

from chatdesk.model import EFFORTS, Media, Model, ToolCall, ToolResult
from chatdesk.providers import PROTOCOLS
from chatdesk.providers.catalogue import fit
from chatdesk.providers.events import Endpoint, Request
from chatdesk.providers.protocols import encode
from chatdesk.providers.protocols.encoding import to_bytes
from tests.providers.harness import REQUEST
from tests.providers.samples import (
    CHAT,
    PROVIDERS,
    TOOLS,
    assistant,
    body_for,
    endpoint_of,
    next_round,
    user,
)

HELLO = [user("Hello")]
SKIP = "skip_thought_signature_validator"
each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


def gained(name, model=None, **settings):
    """The fields that settings add or change."""
    plain = body_for(name, HELLO, model)
    return {
        key: value
        for key, value in body_for(name, HELLO, model, **settings).items()
        if plain.get(key) != value
    }


def test_an_unknown_server_gets_the_plainest_body():
    assert body_for("any openai", [user("One"), user("Two"), assistant("Three"), assistant("Four")]) == {
        "model": "m",
        "messages": [
            {"role": "user", "content": "One"},
            {"role": "user", "content": "Two"},
            {"role": "assistant", "content": "Three\n\nFour"},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    assert "stream_options" not in body_for("mistral")


@pytest.mark.parametrize("name", PROVIDERS)
def test_every_provider_is_sent_what_is_set_and_nothing_that_is_not(name):
    assert not re.search(
        "temperature|effort|budget|level|system|null", json.dumps(body_for(name, HELLO)), re.I
    )
    assert '"temperature": 0' in json.dumps(gained(name, temperature=0))
    assert "4321" in json.dumps(gained(name, reply_limit=4321))
    assert all(gained(name, effort=effort) for effort in EFFORTS)
    assert "Be brief.\\n\\nImported." in json.dumps(body_for(name, system="Be brief."))


@pytest.mark.parametrize(
    ("name", "effort", "fields"),
    [
        ("openai", "xhigh", {"reasoning_effort": "xhigh"}),
        ("openrouter", "low", {"reasoning": {"effort": "low"}}),
        ("deepseek", "none", {"thinking": {"type": "disabled"}}),
        ("deepseek", "medium", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ("moonshot", "low", {"thinking": {"type": "enabled"}}),
        ("qwen", "none", {"enable_thinking": False}),
        ("qwen", "low", {"enable_thinking": True, "thinking_budget": 2048}),
        ("vllm", "none", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("any responses", "none", {"reasoning": {"effort": "none"}}),
        ("any responses", "low", {"reasoning": {"effort": "low", "summary": "auto"}}),
        ("anthropic", "none", {"thinking": {"type": "disabled"}}),
        ("gemini", "none", {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}),
    ],
)
def test_effort_is_asked_for_in_the_way_of_the_provider(name, effort, fields):
    assert gained(name, effort=effort) == fields


def test_a_budget_of_thought_leaves_room_for_the_answer():
    older = Model("m", longest_reply=8000, thinking="budget")
    body = body_for("anthropic", HELLO, older, effort="max")
    assert (body["max_tokens"], body["thinking"]) == (8000, {"type": "enabled", "budget_tokens": 6000})


def test_chat_completions_has_results_right_after_their_calls_and_images_after_those():
    _, asked, calling, good, bad, shown, *_ = body_for("openai")["messages"]
    assert [part["type"] for part in asked["content"]] == ["text", "image_url", "file", "text"]
    assert [call["id"] for call in calling["tool_calls"]] == [good["tool_call_id"], bad["tool_call_id"]]
    assert (good["tool_call_id"], len(bad["tool_call_id"])) == ("functions.weather:0", 9)
    assert json.loads(calling["tool_calls"][1]["function"]["arguments"]) == {"invalid_arguments": "{oops"}
    assert (good["content"], bad["content"]) == ("Sunny", "Error: No")
    assert shown["content"] == [{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBOR//+"}}]


def test_mistral_gets_its_own_kind_of_id_and_no_user_right_after_a_tool():
    messages = body_for("mistral")["messages"]
    assert [each["role"] for each in messages[2:7]] == ["assistant", "tool", "tool", "assistant", "user"]
    ids = [call["id"] for call in messages[2]["tool_calls"]]
    assert ids == [each["tool_call_id"] for each in messages[3:5]]
    assert all(len(each) == 9 and each.isalnum() for each in ids)


def test_reasoning_goes_back_only_where_it_is_demanded():
    def reasonings(name, **options):
        messages = body_for(name, **options)["messages"]
        return [each.get("reasoning_content") for each in messages if each["role"] == "assistant"]

    assert reasonings("deepseek", tools=TOOLS) == ["Hm", ""]
    assert reasonings("deepseek") == ["Hm", None]
    assert reasonings("groq", tools=TOOLS) == reasonings("deepseek", without=["replay"]) == [None, None]


def test_messages_alternate_with_valid_ids_and_marks_for_the_cache():
    body = body_for("anthropic")
    assert [each["role"] for each in body["messages"]] == ["user", "assistant"] * 2 + ["user"]
    (_, *calls), (good, bad, image) = (each["content"] for each in body["messages"][1:3])
    assert [call["id"] for call in calls] == [good["tool_use_id"], bad["tool_use_id"]]
    assert calls[0]["id"].isalnum()
    assert (good.get("is_error"), bad["is_error"]) == (None, True)
    marked = [body["system"][-1], image, body["messages"][-1]["content"][-1]]
    assert all("cache_control" in block for block in marked)
    assert json.dumps(body).count("cache_control") == 3


def test_ids_that_a_server_repeated_are_told_apart():
    calls = assistant(ToolCall("0", "clock", ""), ToolCall("0", "clock", ""))
    messages = body_for("anthropic", [user("Go"), *[calls, user(*[ToolResult("0", "")] * 2)] * 2])["messages"]
    blocks = [block for each in messages[1:] for block in each["content"]]
    ids = [block["id"] for block in blocks if "id" in block]
    assert len(set(ids)) == 4
    assert ids == [block["tool_use_id"] for block in blocks if "tool_use_id" in block]


def test_gemini_is_told_to_skip_the_signature_of_calls_that_it_did_not_make():
    _, calling, results, *_ = body_for("gemini")["contents"]
    assert [part.get("thoughtSignature") for part in calling["parts"]] == [None, SKIP, None]
    assert [part["functionResponse"] for part in results["parts"]] == [
        {"name": "weather", "response": {"output": "Sunny"}},
        {"name": "clock", "response": {"error": "No"}},
    ]
    call = body_for("gemini-compatible")["messages"][2]["tool_calls"][0]
    assert call["extra_content"] == {"google": {"thought_signature": SKIP}}


@each_protocol
@pytest.mark.parametrize("arguments", ["[1]", '{"a": NaN}', '{"a": 1e999}', '{"a":' * 5000])
def test_arguments_that_are_no_sound_object_are_wrapped(protocol, arguments):
    chat = [user("Go"), assistant(ToolCall("a", "clock", arguments)), user(ToolResult("a", "No"))]
    assert "invalid_arguments" in json.dumps(body_for(f"any {protocol}", chat))


@each_protocol
def test_a_signature_goes_back_unless_it_was_refused(protocol):
    chat = next_round(protocol)
    assert json.dumps(body_for(f"any {protocol}", chat)).count('"c2ln"') == 1
    assert "c2ln" not in json.dumps(body_for(f"any {protocol}", chat, without=["replay"]))


@each_protocol
@pytest.mark.parametrize(
    "damage", ["[{", "7", "[]", "[1]", "[{}]", '[{"type": "text"}]', '{"tool_calls": [1]}']
)
def test_a_damaged_replay_is_rebuilt_from_the_parts(protocol, damage):
    asked, response, results = next_round(protocol)
    damaged, plain = ([asked, replace(response, replay=replay), results] for replay in (damage, ""))
    assert body_for(f"any {protocol}", damaged) == body_for(f"any {protocol}", plain)


def test_the_fields_of_the_user_are_merged_in_last():
    extra = {"stream_options": {"more": 1}, "model": "other", "stream": None, "a": {"b": [None], "c": None}}
    assert json.loads(encode(Endpoint("", extra=extra), REQUEST)) == {
        "model": "other",
        "messages": [{"role": "user", "content": "Hello"}],
        "stream_options": {"include_usage": True, "more": 1},
        "a": {"b": [None]},
    }


@each_protocol
def test_the_same_request_gives_the_same_bytes(protocol):
    endpoint, request = Endpoint("", protocol), Request(Model("m"), CHAT + next_round(protocol), tools=TOOLS)
    assert encode(endpoint, request) == encode(endpoint, request)


def test_long_text_and_media_survive_being_written_in_steps():
    text, data = '"é\n🚀\\' * 100_001, bytes(range(256)) * 2000 + b"!"
    [content] = body_for("gemini", [user(text, Media("a", "image/png", data), "half \ud83d")])["contents"]
    long, image, half = content["parts"]
    assert (long["text"], b64decode(image["inlineData"]["data"]), half["text"]) == (text, data, "half ?")


@pytest.mark.parametrize("count", [1, 31, 32, 33, 100])
def test_short_and_long_messages_in_any_mix_are_written_as_one_call_would(count):
    said = [{"role": "user", "content": f'{n} "é"' * (2000 if n % 45 == 32 else 1)} for n in range(count)]
    body = {"messages": said, "mixed": [*said, [], {}, None, [said[0]]]}
    assert to_bytes(body) == json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def test_attachments_follow_the_dialect_and_then_the_model():
    assert all(fit(Endpoint("", protocol), Model("m")) == Model("m") for protocol in PROTOCOLS)
    assert fit(endpoint_of("anthropic"), Model("m")) == Model("m", reads_pdf=True, image_side=2000)
    assert not fit(endpoint_of("openai"), Model("m", sees=False)).reads_pdf
    blind = Endpoint("", dialect={"sees": False})
    assert [fit(blind, Model("m", sees=sees)).sees for sees in (None, True)] == [False, True]
