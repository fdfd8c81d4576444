"""A chat and a response that use everything, for the tests of each protocol."""

import json

from chatdesk.model import (
    CallState,
    Media,
    Model,
    Reasoning,
    Role,
    Settings,
    Text,
    Tool,
    ToolCall,
    ToolResult,
)
from chatdesk.providers.catalogue import load_catalogue
from chatdesk.providers.events import Endpoint, Request, Said
from chatdesk.providers.protocols import encode
from tests.providers.harness import decoded_events, result
from tests.scripts import SCRIPTS

PROVIDERS = {provider.name: provider for provider in load_catalogue()}
IMAGE = Media("sea.png", "image/png", b"\x89PNG\xff\xfe")
PDF = Media("tides.pdf", "application/pdf", b"%PDF-1.7")
TOOLS = [
    Tool("weather", "Of a city", {"type": "object", "properties": {"city": {"type": "string"}}}),
    Tool("clock", "", {}),
]
USAGE = {"prompt_tokens": 30, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 20}}


def user(*parts):
    return Said(Role.USER, tuple(Text(part) if isinstance(part, str) else part for part in parts))


def assistant(*parts, replay=""):
    return Said(Role.ASSISTANT, user(*parts).parts, replay)


CHAT = [
    Said(Role.SYSTEM, (Text("Imported."),)),
    user("Look", IMAGE, PDF),
    user("And?"),
    assistant(
        Reasoning("Hm"),
        "Asking.",
        ToolCall("functions.weather:0", "weather", '{"city": "北京"}'),
        ToolCall("b" * 70, "clock", "{oops"),
    ),
    user(ToolResult("functions.weather:0", "Sunny"), ToolResult("b" * 70, "No", CallState.DENIED), IMAGE),
    assistant("It is sunny."),
    assistant("\n"),
    user("Thanks"),
]


def endpoint_of(name, url="http://unused.test"):
    """Of the catalogue's provider, or of an unknown server if `name` starts with "any "."""
    if name.startswith("any "):
        return Endpoint(url, name.removeprefix("any "))
    return Endpoint(url, PROVIDERS[name].protocol, PROVIDERS[name].dialect)


def body_for(name, messages=CHAT, model=None, tools=(), without=(), **settings):
    request = Request(model or Model("m"), messages, Settings(**settings), tools, without)
    return json.loads(encode(endpoint_of(name), request))


def stream(protocol, reason="stop", signed=True, calls=True):
    script = SCRIPTS[protocol]()
    steps = [script.think("Let me "), script.think("see ☀"), script.sign("c2ln") if signed else b""]
    steps += [script.say("Two\u2028"), script.say("things 🚀")]
    if calls:
        steps += [
            script.call("one", "weather", ['{"city":', ' "北京"}']),
            script.call("two", "clock", ["{}"]),
        ]
    return b"".join([*steps, script.finish(reason, {"usage": USAGE})])


def next_round(protocol, body=None):
    """The chat after that stream, with the results of its calls."""
    events = decoded_events(protocol, body or stream(protocol))
    found = result(events)
    calls = [ToolCall(**call) for call in found["tool_calls"]]
    response = assistant(Reasoning(found["reasoning"]), found["content"], *calls, replay=events[-1].replay)
    return [user("Go"), response, user(*(ToolResult(call.id, "Done") for call in calls), "More")]
