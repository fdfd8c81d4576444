"""What the four protocols' streams come to, whole, cut anywhere, cut short or malformed."""

import json

import pytest

from chatdesk.model import Outcome, Usage
from chatdesk.providers import PROTOCOLS
from tests.providers.harness import decode, decoded_events, result
from tests.providers.samples import body_for, next_round, stream
from tests.scripts import SCRIPTS, data, event

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


@each_protocol
def test_every_cut_gives_the_same_events(protocol):
    body = stream(protocol)
    whole = decoded_events(protocol, body)
    found = result(whole)
    assert (found["reasoning"], found["content"]) == ("Let me see ☀", "Two\u2028things 🚀")
    assert [json.loads(call["arguments"]) for call in found["tool_calls"]] == [{"city": "北京"}, {}]
    assert whole[-1].usage == Usage(30, 7, 20)
    assert decoded_events(protocol, *(bytes([byte]) for byte in body)) == whole
    assert all(decoded_events(protocol, body[:at], body[at:]) == whole for at in range(len(body)))


@each_protocol
def test_a_stream_that_is_cut_short_keeps_its_text_and_has_no_replay(protocol):
    body = stream(protocol)
    for at in range(0, body.rindex(b'"usage'), 7):
        events = decoded_events(protocol, body[:at])
        assert (events[-1].outcome, events[-1].replay) == (Outcome.INTERRUPTED, "")
    assert result(events)["content"] == "Two\u2028things 🚀"


@each_protocol
@pytest.mark.parametrize(("reason", "outcome"), [("length", "length"), ("content_filter", "filtered")])
def test_a_reply_that_did_not_end_whole_has_no_replay(protocol, reason, outcome):
    finished = decoded_events(protocol, stream(protocol, reason))[-1]
    assert (finished.outcome, finished.replay) == (outcome, "")


@each_protocol
def test_there_is_a_replay_only_if_something_is_opaque(protocol):
    signed, plain = (
        decoded_events(protocol, stream(protocol, signed=s, calls=False))[-1] for s in (True, False)
    )
    assert (signed.outcome, plain.outcome, plain.replay) == ("complete", "complete", "")
    assert "c2ln" in signed.replay


def spoiled(value):
    """The value with one of its fields, at any depth, of another type."""
    yield from (None, 7, "x", [], [[]], {"a": {}})
    if isinstance(value, dict):
        yield from (value | {key: each} for key in value for each in spoiled(value[key]))
    elif isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in spoiled(value[0]))


@each_protocol
def test_no_field_of_the_wrong_type_breaks_this_reply_or_the_next_request(protocol):
    lines = [line for line in stream(protocol).split(b"\n") if line.startswith(b"data: {")]
    documents = [json.loads(line.removeprefix(b"data: ")) for line in lines]
    events = list(map(data, documents))
    for at, document in enumerate(documents):
        for odd in spoiled(document):
            body = b"".join([*events[:at], data(odd), *events[at + 1 :]])
            assert "More" in json.dumps(body_for(f"any {protocol}", next_round(protocol, body)))


@pytest.mark.parametrize(
    ("protocol", "ending", "error"),
    [
        ("anthropic", data({"type": "error", "error": {"message": "Overloaded"}}, named=True), "Overloaded"),
        ("responses", data({"type": "error", "code": "server_error", "message": "Flat"}), "Flat"),
        ("responses", data({"type": "response.failed", "response": {"error": {"message": "No"}}}), "No"),
        ("gemini", json.dumps({"error": {"code": 503, "message": "Bare: é"}}, indent=2).encode(), "Bare: é"),
        ("gemini", data({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}), "MALFORMED_FUNCTION"),
    ],
)
def test_an_error_in_mid_stream_keeps_the_text(protocol, ending, error):
    body = SCRIPTS[protocol]().say("Kept") + ending
    for chunks in ([body], [bytes([byte]) for byte in body]):
        found = decode(*chunks, protocol=protocol)
        assert (found["content"], found["outcome"]) == ("Kept", "error")
        assert error in found["error"]


WHOLE = {
    "anthropic": {
        "content": [
            {"type": "text", "text": "Hi"},
            {"type": "tool_use", "id": "a", "name": "f", "input": {"n": 1}},
        ],
        "stop_reason": "tool_use",
    },
    "responses": {
        "status": "completed",
        "output": [
            {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]},
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": '{"n": 1}'},
        ],
    },
    "gemini": {
        "candidates": [
            {
                "content": {
                    "parts": [{"text": "Hi"}, {"functionCall": {"id": "a", "name": "f", "args": {"n": 1}}}]
                },
                "finishReason": "STOP",
            }
        ]
    },
}


@pytest.mark.parametrize("protocol", WHOLE)
def test_a_server_that_does_not_stream(protocol):
    found = decode(json.dumps(WHOLE[protocol]).encode(), protocol=protocol)
    assert (found["content"], found["tool_calls"]) == (
        "Hi",
        [{"id": "a", "name": "f", "arguments": '{"n": 1}'}],
    )


def test_a_prompt_that_gemini_blocks_is_filtered():
    assert (
        decode(data({"promptFeedback": {"blockReason": "OTHER"}}), protocol="gemini")["outcome"] == "filtered"
    )


def test_gemini_gets_back_only_the_ids_that_it_gave():
    parts = [
        {"functionCall": {"name": "clock"}, "thoughtSignature": "c2ln"},
        {"functionCall": {"name": "clock"}},
    ]
    body = data({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]})
    _, response, results, _ = body_for("gemini", next_round("gemini", body))["contents"]
    assert response["parts"] == parts
    assert [set(part["functionResponse"]) for part in results["parts"]] == [{"name", "response"}] * 2
    results = body_for("gemini", next_round("gemini"))["contents"][2]
    assert [part["functionResponse"]["id"] for part in results["parts"]] == ["one", "two"]


def test_hidden_and_redacted_thinking_go_back_in_order_and_empty_text_does_not():
    script, redacted = SCRIPTS["anthropic"](), {"type": "redacted_thinking", "data": "xyz"}
    start = data({"type": "content_block_start", "index": 9, "content_block": redacted})
    body = (
        script.sign("c2ln") + start + script.say("") + script.call("a", "f", [""]) + script.finish("stop", {})
    )
    assert body_for("anthropic", next_round("anthropic", body))["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "", "signature": "c2ln"},
        redacted,
        {"type": "tool_use", "id": "a", "name": "f", "input": {}},
    ]


@pytest.mark.parametrize("protocol", ["anthropic", "responses"])
def test_each_stretch_of_thought_is_a_paragraph(protocol):
    script = SCRIPTS[protocol]()
    body = script.think("One") + script.sign("a") + script.think("Two") + script.think("!")
    assert decode(body, protocol=protocol)["reasoning"] == "One\n\nTwo!"


def test_the_pieces_of_reasoning_details_are_joined_and_a_call_keeps_its_signature():
    pieces = [{"text": "a", "signature": ""}, {"text": "b"}, {"signature": "one"}, {"text": "c"}]
    call = {"id": "", "function": {"name": "f"}, "extra_content": {"google": {"thought_signature": "two"}}}
    deltas = [{"reasoning_details": [{"type": "reasoning.text", **piece}]} for piece in pieces]
    body = b"".join(map(event, deltas)) + event({"tool_calls": [call]}, "stop")
    message = body_for("gemini-compatible", next_round("openai", body))["messages"][1]
    assert message["reasoning_details"] == [
        {"type": "reasoning.text", "text": "ab", "signature": "one"},
        {"type": "reasoning.text", "text": "c"},
    ]
    assert message["tool_calls"][0]["extra_content"] == call["extra_content"]


@each_protocol
def test_signatures_without_end_meet_a_limit(protocol):
    script = SCRIPTS[protocol]()
    chunks = (script.sign("s" * 2**22) + script.call(f"call{n}", "f", ["{}"]) for n in range(9))
    assert "32 MiB" in decode(*chunks, protocol=protocol)["error"]
