"""Three protocols against servers that we did not write, with a real model."""

import json
from dataclasses import replace

import pytest

from chatdesk.model import Model, Outcome, Remedy, Settings, Tool, ToolCall, ToolResult
from chatdesk.providers.events import Request, Sent, TextDelta
from chatdesk.providers.server import Server
from tests.providers.harness import events_of, result, with_server
from tests.providers.samples import IMAGE, assistant, endpoint_of, user

FRANCE = user("What is the capital of France?")
both = pytest.mark.parametrize("name", ["ollama", "llamacpp"])


@pytest.fixture(params=["openai", "anthropic", "responses"])
def endpoint(request, name):
    return replace(endpoint_of(name, request.getfixturevalue(name)), protocol=request.param)


def ask(endpoint, *messages, model="smol", **settings):
    settings = Settings(**{"temperature": 0, "reply_limit": 16} | settings)
    return events_of(endpoint, Request(Model(model), messages, settings))


@both
def test_a_chat_streams_with_its_usage(endpoint):
    japan = user("What is the capital of Japan?")
    events = ask(endpoint, FRANCE, assistant("The capital of France is Paris."), japan, system="Be brief.")
    assert "Tokyo" in result(events)["content"]
    assert sum(isinstance(event, TextDelta) for event in events) > 2
    assert sum(isinstance(event, Sent) for event in events) == 1
    assert events[-1].outcome is Outcome.COMPLETE
    assert events[-1].usage.input > 20 > events[-1].usage.output > 2


@both
def test_the_reply_limit_is_heeded(endpoint):
    finished = ask(endpoint, FRANCE, reply_limit=3)[-1]
    assert finished.usage.output == 3
    assert finished.outcome is Outcome.LENGTH


@both
def test_the_calls_of_another_model_are_accepted(endpoint):
    calls = assistant("Asking.", ToolCall("functions.atlas:0", "atlas", "{oops"))
    events = ask(
        endpoint, FRANCE, calls, user(ToolResult("functions.atlas:0", "Paris"), "So?"), reply_limit=4
    )
    assert (events[-1].failure, bool(result(events)["content"])) == (None, True)


@both
def test_the_model_is_listed_and_its_real_window_is_told(endpoint):
    [listed] = with_server(endpoint, Server.models)
    described = with_server(endpoint, lambda server: server.describe(listed))
    assert (listed.id.removesuffix(":latest"), described.context, described.sees) == ("smol", 2048, False)


@pytest.mark.parametrize("name", ["llamacpp"])
def test_llamacpp_reports_its_cache_and_refuses_what_it_cannot_take(endpoint):
    again = [ask(endpoint, FRANCE, reply_limit=1)[-1].usage for _ in range(2)]
    assert again[0].input == again[1].input > again[1].cached > 0
    finished = ask(endpoint, user("many words " * 2000))[-1]
    assert (finished.failure.remedy, finished.context) == (Remedy.CONTEXT, 2048)
    assert ask(endpoint, user("Look", IMAGE))[-1].failure.remedy is Remedy.SIGHT


@pytest.mark.parametrize("name", ["llamacpp"])
def test_a_call_is_read_and_answered(endpoint):
    """The model is too small to choose a tool, but it follows examples."""
    chat = []
    for country in ("Peru", "Chad", "Italy", "Japan"):
        call = ToolCall(country, "atlas", json.dumps({"country": country}))
        chat += [user(f"Look up {country}"), assistant(call), user(ToolResult(country, "Found"))]
    tool = Tool("atlas", "", {"properties": {"country": {"type": "string"}}, "required": ["country"]})
    request = Request(Model("smol"), [*chat, user("Look up France")], Settings("", 0, 60), [tool])
    found = result(events_of(endpoint, request))
    assert found["outcome"] is Outcome.TOOL_CALLS, found
    [call] = [ToolCall(**each) for each in found["tool_calls"]]
    assert (call.name, json.loads(call.arguments)) == ("atlas", {"country": "France"})
    assert not ask(endpoint, FRANCE, assistant(call), user(ToolResult(call.id, "Paris")))[-1].failure


@pytest.mark.parametrize("name", ["ollama"])
def test_ollama_refuses_an_unknown_model_and_an_effort_that_the_model_lacks(endpoint):
    assert ask(endpoint, FRANCE, model="none")[-1].failure.remedy is Remedy.MODEL
    if endpoint.protocol != "anthropic":  # where it answers without thinking
        assert ask(endpoint, FRANCE, effort="high")[-1].failure.remedy is Remedy.EFFORT
