"""Runs coroutines on a loop of their own, and gathers a reply's events."""

import asyncio
import json
from contextlib import aclosing
from pathlib import Path

from chatdesk.model import Model, Outcome, Role, Text
from chatdesk.providers import protocols
from chatdesk.providers.events import Endpoint, ReasoningDelta, Request, Said, Sent, TextDelta, ToolCallDelta
from chatdesk.providers.output import joined
from chatdesk.providers.server import Access, Server
from chatdesk.providers.transport import Transport

PATIENCE = 60  # seconds, after which a test counts as hung
REQUEST = Request(Model("tiny"), [Said(Role.USER, (Text("Hello"),))])
with (Path(__file__).parents[1] / "cases" / "streams.jsonl").open(encoding="utf-8") as lines:
    CASES = {case["name"]: case for case in map(json.loads, lines)}


def run(coroutine, patience=PATIENCE):
    """Like `asyncio.run`, but leaves the thread's loop as it is, even the window's running one."""
    outer = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(asyncio.wait_for(coroutine, patience))
    finally:
        asyncio._set_running_loop(outer)


async def until(condition):
    while not condition():  # noqa: ASYNC110 (threads and other processes set no asyncio events)
        await asyncio.sleep(0.002)


def with_server(endpoint, use, access=None, **time_outs):
    """What `use(server)` comes to."""

    async def story():
        async with aclosing(Transport(**time_outs)) as transport:
            return await use(Server(transport, endpoint, access or Access()))

    return run(story())


def events_of(endpoint, request=REQUEST, access=None, **time_outs):
    events = []
    with_server(endpoint, lambda server: server.reply(request, events.append), access, **time_outs)
    return events


def answers(events):
    return [event for event in events if not isinstance(event, Sent)]


def exchange(url, key="", **time_outs):
    """What an address that speaks Chat Completions answers."""
    return answers(events_of(Endpoint(url), REQUEST, Access(key), **time_outs))


def decoded_events(protocol, *chunks):
    events = []
    decoder = protocols.named(protocol).Decoder(events.append)
    for chunk in chunks:
        decoder.feed(chunk)
    events.append(decoder.end())
    return list(joined(events))


def decode(*chunks, protocol="openai"):
    """The result of a body that comes in these chunks."""
    return result(decoded_events(protocol, *chunks))


def result(events):
    """What events add up to, in the form of `ask --json`."""
    calls, finished = {}, events[-1]
    for delta in (each for each in events if isinstance(each, ToolCallDelta)):
        arguments = calls.get(delta.index, {}).get("arguments", "") + delta.arguments
        calls[delta.index] = {"id": delta.id, "name": delta.name, "arguments": arguments}
    return {
        "content": "".join(each.text for each in events if isinstance(each, TextDelta)),
        "reasoning": "".join(each.text for each in events if isinstance(each, ReasoningDelta)),
        "tool_calls": list(calls.values()) if finished.outcome is Outcome.TOOL_CALLS else [],
        "outcome": finished.outcome,
        "error": finished.failure and finished.failure.message,
        "usage": finished.usage and {"input": finished.usage.input, "output": finished.usage.output},
    }


def serve_case(server, case, chunks):
    headers = {"Content-Type": case["content_type"], "x-should-retry": "false"}
    server.will_stream(case["status"], headers).send(*chunks).end()


def check_case(case, found):
    def parsed(calls):
        return [call | {"arguments": json.loads(call["arguments"])} for call in calls]

    expected = {"reasoning": "", "tool_calls": [], "usage": None} | case["expect"]
    assert expected.pop("error_contains", "") in (found["error"] or "")
    assert bool(found["error"]) == (found["outcome"] == "error")
    assert parsed(expected.pop("tool_calls")) == parsed(found["tool_calls"])
    assert expected == {name: found[name] for name in expected}
