"""Past a limit comes a refusal that names it, though the server would go on, and the text is kept."""

import pytest

from chatdesk.providers.output import REPLY_LIMIT
from chatdesk.providers.sse import EVENT_LIMIT
from tests.providers.harness import PATIENCE, decode, exchange, result
from tests.server import event

MIB = 2**20


@pytest.mark.parametrize(
    ("start", "more"), [(b"data: ", b"x" * MIB), (b"", b"data: %s\n" % (b"x" * MIB))], ids=["line", "lines"]
)
def test_an_event_that_never_ends(server, start, more):
    response = server.will_stream().say("Kept").send(start, *[more] * 33)
    found = result(exchange(server.url))
    assert (found["content"], found["outcome"]) == ("Kept", "error")
    assert "32 MiB" in found["error"]
    assert response.hung_up.wait(PATIENCE)


def test_a_document_that_never_ends(server):
    server.will_stream().send(b'{"a": "', b"x" * EVENT_LIMIT)
    assert "32 MiB" in result(exchange(server.url))["error"]


@pytest.mark.parametrize("field", ["content", "reasoning"])
def test_a_reply_that_never_ends(server, field):
    response = server.will_stream().send(*[event({field: "é" * (MIB // 8)})] * 65)
    found = result(exchange(server.url))
    assert "16 MiB" in found["error"]
    assert len(found[field].encode()) == REPLY_LIMIT
    assert response.hung_up.wait(PATIENCE)


def test_tool_arguments_count_towards_the_reply():
    fragment = event({"tool_calls": [{"index": 0, "function": {"arguments": "x" * MIB}}]})
    assert "16 MiB" in decode(*[fragment] * 17)["error"]


def test_a_reply_of_just_the_limit_may_come_as_one_event(server):
    server.will_say("x" * REPLY_LIMIT)
    assert result(exchange(server.url))["outcome"] == "complete"


def test_an_error_page_that_never_ends(server):
    server.will_stream(400).send(b"x" * 2 * MIB)
    assert result(exchange(server.url))["error"] == "HTTP 400: " + "x" * 200


@pytest.mark.parametrize(
    "template",
    [
        b'{"error": %s}',
        b'{"error": {"message": %s}}',
        b'{"choices": [{"finish_reason": %s}]}',
        b'{"choices": [{"delta": {"tool_calls": [{"index": %s}]}}]}',
        b'{"choices": [{"delta": {"tool_calls": [{"function": {"arguments": %s}}]}}]}',
    ],
)
def test_json_nested_to_the_limit_of_the_parser_raises_nothing(template):
    for depth in [*range(850, 1010), 100_000]:
        nested = template % (b"[" * depth + b"]" * depth)
        assert decode(event({"content": "Kept"}), b"data: %s\n\n" % nested)["content"] == "Kept"
