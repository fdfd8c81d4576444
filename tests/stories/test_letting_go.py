"""A request can be megabytes, and full collections are rare, so no cycle may hold one after its turn."""

import gc

import httpx
import pytest

from chatdesk.chat.reply import Reply
from chatdesk.model import Target
from chatdesk.providers import PROTOCOLS


@pytest.fixture
def alive():
    """Counts the requests and replies that have been made since, with the collector off."""

    def count():
        return sum(type(each) in (httpx.Request, Reply) for each in gc.get_objects())

    gc.freeze()
    gc.disable()
    yield count
    gc.enable()
    gc.unfreeze()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("ending", ["finish", "reset", "stop", "stop early", "refuse", "retry"])
def test_nothing_of_a_turn_outlives_it(user, server, alive, protocol, ending):
    user.window.models.choose(Target("fake", server.url, "tiny", protocol))
    if ending == "refuse":
        server.will_fail(400, "No")
    elif ending == "retry":
        server.will_fail(429, "Later", {"Retry-After": "0"})
    response = server.will_stream()
    user.sends("Go")
    if ending == "stop early":
        user.waits_until(response.asked.is_set)
        user.presses("Esc")
    elif ending != "refuse":
        response.say("Some words")
        user.waits_to_see("Some words")
        assert alive()
        {"reset": response.reset, "stop": lambda: user.presses("Esc")}.get(ending, response.finish)()
    user.waits_for_the_reply()
    user.presses("Ctrl+N")
    user.waits_until(lambda: not alive(), seconds=5)


def test_nor_does_one_that_timed_out(user, server, alive):
    user.directory.transport.silence_seconds = 0.5
    server.will_stream().say("Some words")
    user.sends("Go")
    user.waits_to_see("Some words")
    user.waits_for_the_reply()
    user.presses("Ctrl+N")
    user.waits_until(lambda: not alive(), seconds=5)
