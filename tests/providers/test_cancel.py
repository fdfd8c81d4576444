"""Stopping a reply, in each phase, closes its socket without help from the garbage collector."""

import asyncio
import gc
import select
import sys
from contextlib import ExitStack, aclosing

import pytest

from chatdesk.providers.events import Endpoint, TextDelta
from chatdesk.providers.server import Server
from chatdesk.providers.transport import Transport
from tests.providers import sockets
from tests.providers.harness import REQUEST, answers, run, until


@pytest.fixture(autouse=True)
def no_collector():
    gc.disable()
    yield
    gc.enable()


async def stop(task):
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


def stop_when(url, is_time, then=lambda: True):
    """Cancels a reply once `is_time(events)`, then waits for `then()` with the client still open."""

    async def story():
        sys.set_asyncgen_hooks(None, None)  # as under qasync
        async with aclosing(Transport()) as transport:
            task = asyncio.create_task(Server(transport, Endpoint(url)).reply(REQUEST, events.append))
            await until(lambda: is_time(answers(events)))
            await stop(task)
            await until(then)

    events = []
    run(story(), 10)
    return answers(events)


def test_while_the_client_is_being_built(server):
    assert stop_when(server.url, lambda events: True) == []


@pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux treats a full queue")
def test_while_connecting():
    with sockets.full() as listener:

        def count():
            return len(sockets.connections_to(listener.getsockname()[1]))

        stop_when(sockets.url_of(listener), lambda events: count() == 2, lambda: count() == 1)


def test_during_the_tls_handshake():
    with sockets.mute() as listener, ExitStack() as stack:
        accepted = []

        def has_said_hello(events):
            if select.select([listener], [], [], 0)[0]:
                accepted.append(stack.enter_context(listener.accept()[0]))
            return accepted and select.select(accepted, [], [], 0)[0]

        port = listener.getsockname()[1]
        stop_when(sockets.url_of(listener, "https"), has_said_hello, lambda: not sockets.connections_to(port))


@pytest.mark.parametrize("status", [None, 200, 500], ids=["headers", "first word", "error text"])
def test_while_waiting(server, status):
    response = server.will_stream(status).send(b"") if status else server.will_stream()

    def is_waiting(events):
        return response.asked.is_set() and response.steps.empty()

    assert stop_when(server.url, is_waiting, response.hung_up.is_set) == []


def test_while_backing_off(server):
    server.will_fail(429, "Wait", {"Retry-After": "100"})
    stop_when(server.url, bool)
    assert len(server.requests) == 1


def test_in_a_flood(server):
    response = server.will_stream().say(*["word "] * 5000)
    stop_when(
        server.url, lambda events: sum(len(each.text) for each in events) > 250, response.hung_up.is_set
    )


def test_text_that_was_held_back_is_released(server):
    response = server.will_stream().say("Go\ud83d")
    assert stop_when(server.url, bool, response.hung_up.is_set) == [TextDelta("Go"), TextDelta("\ufffd")]


def test_after_any_number_of_steps_of_the_loop(server):
    async def story():
        sys.set_asyncgen_hooks(None, None)
        async with aclosing(Transport()) as transport:
            await transport.warm_up()
            for steps in range(60):
                server.will_stream().say("One", "Two")
                task = asyncio.create_task(
                    Server(transport, Endpoint(server.url)).reply(REQUEST, lambda event: None)
                )
                for _ in range(steps):
                    await asyncio.sleep(0)
                await stop(task)
                await until(lambda: not sockets.connections_to(server.server_port))

    run(story(), 10)
