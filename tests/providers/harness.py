"""Runs coroutines on a loop of their own, and gathers a reply's events."""

import asyncio
import json
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path

from chatdesk.chat.reply import Reply
from chatdesk.model import Message, Outcome, Reasoning, Role, Text, ToolCall, text_of
from chatdesk.providers.chat_completions import Decoder
from chatdesk.providers.events import Request
from chatdesk.providers.server import Server
from chatdesk.providers.transport import Transport

PATIENCE = 60  # seconds, after which a test counts as hung
REQUEST = Request("tiny", [Message(1, Role.USER, (Text("Hello"),))])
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


def exchange(url, key="", **time_outs):
    """The events of one reply from an address."""

    async def story():
        async with aclosing(Transport(**time_outs)) as transport:
            await Server(transport, url, key).reply(REQUEST, events.append)

    events = []
    run(story())
    return events


def decode(*chunks):
    """The result of a body that comes in these chunks."""
    events = []
    decoder = Decoder(events.append)
    for chunk in chunks:
        decoder.feed(chunk)
    events.append(decoder.end())
    return result(events)


def result(events):
    """What events add up to, in the form of `ask --json`."""
    reply = Reply(Message(0, Role.ASSISTANT, ()), lambda: None)
    for event in events:
        reply.take(event)
    message = reply.message()
    calls = [asdict(part) for part in message.parts if isinstance(part, ToolCall)]
    return {
        "content": message.text,
        "reasoning": text_of(message.parts, Reasoning),
        "tool_calls": calls if message.outcome is Outcome.TOOL_CALLS else [],
        "outcome": message.outcome,
        "error": message.failure and message.failure.message,
        "usage": message.usage and asdict(message.usage),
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
