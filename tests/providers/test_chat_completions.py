"""The rules of the protocol that no recorded stream shows."""

import json

import pytest

from chatdesk.providers.events import TextDelta
from chatdesk.providers.protocols.openai import Decoder
from tests.providers.harness import decode
from tests.scripts import data, event

DONE = b"data: [DONE]\n\n"


def says(*texts):
    return b"".join(event({"content": text}) for text in texts)


def decoded(*parts):
    """The result, which must be the same byte by byte, apart from ids that are made up."""
    body = b"".join(parts)
    whole, bytewise = decode(body), decode(*(bytes([byte]) for byte in body))
    assert whole | {"tool_calls": None} == bytewise | {"tool_calls": None}
    return whole


def call(name=None, arguments=None, **fields):
    return event({"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]})


FRAMINGS = {
    "mixed line ends": says("a").replace(b"\n\n", b"\r\n\r") + says("b").replace(b"\n\n", b"\n\r\n"),
    "a comment inside an event": b'data: {"choices":\n: hi\ndata: [{"delta":{"content":"ab"}}]}\n\n',
    "unknown fields": b"id: 1\nretry: 5\nwhat\ndata\n\n" + says("ab"),
    "an error with no data, whose name is then forgotten": b"event: error\n\n" + says("ab"),
    "blank lines first": b"\n \r\n" + says("ab"),
    "data that is no chunk": b'data: alive\n\ndata: 7\n\ndata: null\n\ndata: {"a":1}\n\n' + says("ab"),
    "any index": data({"choices": [{"index": 3, "delta": {"content": "ab"}}, {"delta": {"content": "!"}}]}),
    "a message in a stream": says("ab") + data({"choices": [{"message": {"content": "ab"}}]}),
    "a refusal": says("a") + event({"refusal": "b"}),
    "text after the finish": event({"content": "a"}, "stop") + says("b"),
    "a null or empty error": event({"content": "a"}, error=None) + event({"content": "b"}, error={}),
    "wrong types": says("ab", 5, {}) + data({"choices": [3], "usage": "x"}) + event({"tool_calls": [1, {}]}),
}


@pytest.mark.parametrize("name", FRAMINGS)
def test_what_does_not_disturb_an_answer(name):
    found = decoded(FRAMINGS[name], DONE, says("unread"), data({"error": "unread"}))
    assert (found["content"], found["outcome"]) == ("ab", "complete")


def test_only_the_first_byte_order_mark_is_dropped_and_bad_bytes_are_replaced():
    body = b'\xef\xbb\xbfdata: {"choices":[{"delta":{"content":"\xef\xbb\xbf\xff"}}]}\n\n'
    assert decoded(body)["content"] == "\ufeff\ufffd"


def test_equal_deltas_are_all_kept():
    assert decoded(says("ha", "ha", "ha"))["content"] == "hahaha"


def test_a_delta_is_emitted_as_soon_as_its_event_ends():
    events = []
    Decoder(events.append).feed(says("now").replace(b"\n", b"\r"))
    assert events == [TextDelta("now")]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (b"", "interrupted"),
        (b"data: [DONE]", "complete"),
        (b"data: [DONE] \r", "complete"),
        (b"data: [DO", "interrupted"),
        (b": [DONE]\n\n", "interrupted"),
        (event(finish="eos_token"), "complete"),
        (event(finish="LENGTH"), "length"),
        (event(finish="model_length"), "length"),
        (event(finish="model_context_window_exceeded"), "length"),
        (event(finish="length") + event(finish=""), "length"),
        (event(finish="length") + event(finish="stop"), "complete"),
        (event(finish="sensitive"), "filtered"),
        (event(finish="tool_calls"), "complete"),
        (event(finish="error") + DONE, "error"),
        (event(finish="network_error"), "error"),
        (event(finish="insufficient_system_resource"), "error"),
        (event(finish="length") + data({"error": "late"}), "error"),
        (call("f", "{}"), "interrupted"),
        (call("f", "{}") + DONE, "tool_calls"),
        (call("f", "{}") + event(finish="content_filter"), "filtered"),
        (b'data: {"choices":[{"del\n\n' + DONE, "error"),
    ],
)
def test_how_a_reply_ends(ending, outcome):
    found = decoded(says("kept"), ending)
    assert (found["content"], found["outcome"]) == ("kept", outcome)
    assert bool(found["error"]) == (outcome == "error")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (data({"choices": [{"error": {"message": "on the choice", "code": 502}}]}), "on the choice"),
        (data({"x_groq": {"error": "over capacity"}}), "over capacity"),
        (data([{"error": {"message": "wrapped"}}]), "wrapped"),
        (data({"error": {"code": 7}}), '{"code": 7}'),
        (data({"error": "half \ud83d"}), "half \ufffd"),
        (b"event: error\ndata: plain words\n\n", "plain words"),
        (b'data: {}\nerror: {"message":"a field"}\nevent: message\n\n', "a field"),
        (b' \n{"detail": [{"msg": "bad"}]}', '[{"msg": "bad"}]'),
        (b'{"message": {"why": "no"}}', '{"why": "no"}'),
        (b'{"response": "a"}\n{"response": "b"}\n', '{"response": "a"}\n{"response": "b"}'),
    ],
)
def test_an_error_is_given_in_the_words_of_the_server(body, message):
    assert decoded(body)["error"] == message


def test_a_document_that_is_cut_short_is_interrupted():
    assert decoded(b'{"choices":[{"message":{"content":"Half')["outcome"] == "interrupted"


@pytest.mark.parametrize(
    ("text", "reasoning", "content"),
    [
        (" \n<think> a </think>\n\n b", " a ", "b"),
        ("<think>a</think>b</think><think>c", "a", "b</think><think>c"),
        ("<think>a <</thin", "a <</thin", ""),
        ("<think></think>", "", ""),
        (" <thing>", "", " <thing>"),
        ("\n<thi", "", "\n<thi"),
        ("  ", "", "  "),
        ("a<think>b</think>", "", "a<think>b</think>"),
    ],
)
def test_think_tags_cut_anywhere(text, reasoning, content):
    for deltas in (text, *([text[:at], text[at:]] for at in range(len(text)))):
        found = decode(says(*deltas), DONE)
        assert (found["reasoning"], found["content"]) == (reasoning, content)


def test_halves_of_a_character_are_joined_or_replaced_in_every_kind_of_text():
    halves = ["\ud83d", "\ude80\ude80a\ud83d", "b\ud83d"]
    events = [event({"content": half, "reasoning": half}) + call("f", half, index=0) for half in halves]
    found = decoded(*events, DONE)
    texts = {found["content"], found["reasoning"], found["tool_calls"][0]["arguments"]}
    assert texts == {"🚀\ufffda\ufffdb\ufffd"}


def test_the_last_usage_counts_and_that_of_the_chunk_comes_first():
    def usage(count):
        return {"usage": {"prompt_tokens": count, "completion_tokens": count}}

    assert decoded(data(usage(1)), data({"choices": [usage(2)]}), data({"usage": {}}))["usage"]["input"] == 2
    assert decoded(data({"choices": [usage(2)], "x_groq": usage(3), **usage(4)}))["usage"]["output"] == 4
    assert decoded(data(usage(True)))["usage"] is None
    assert decoded(data(usage(10**30)))["usage"] == {"input": 0, "output": 0}


CALLS = {
    "an index is a key": (
        [call("b", "[", index=7), call("a", "{}", index=1), call("", "]", index=7)],
        "b[] a{}",
    ),
    "an id finds its call": (
        [call("a", "[", id="1"), call("b", "{}", id="2"), call("", "]", id="1")],
        "a[] b{}",
    ),
    "no id means the latest": (
        [call("a", index=0, id="1"), call("b", index=0, id="2"), call("", "[]")],
        "a{} b[]",
    ),
    "an id at two indexes": ([call("a", index=0, id="1"), call("b", index=1, id="1")], "a{} b{}"),
    "a name after whole arguments": ([call("a", "[1]"), call("a", "[2"), call("a", "]")], "a[1] a[2]"),
    "a name after an empty object": ([call("a", {}), call("b", {})], "a{} b{}"),
    "text after an empty object": ([call("a", {}, index=0), call("", "[1]", index=0)], "a[1]"),
    "a name inside arguments": ([call("a", "[[1]"), call("a", "]")], "a[[1]]"),
    "an empty index": ([call("a", "[", index=0), call(None, "]", index="", id="")], "a[]"),
    "arguments that are no JSON": ([call("a", "{oops", index=0)], "a{oops"),
}


@pytest.mark.parametrize("name", CALLS)
def test_fragments_are_gathered_into_calls(name):
    fragments, expected = CALLS[name]
    calls = decoded(*fragments, DONE)["tool_calls"]
    assert " ".join(each["name"] + each["arguments"] for each in calls) == expected


def test_each_call_of_a_whole_completion_stands_alone_and_gets_an_id():
    calls = [{"index": 0, "function": {"name": "f"}}] * 2
    first, second = decoded(json.dumps({"choices": [{"message": {"tool_calls": calls}}]}).encode())[
        "tool_calls"
    ]
    assert len({first["id"], second["id"], ""}) == 3
