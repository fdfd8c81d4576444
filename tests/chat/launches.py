"""Starts of the app without a window, and what their requests carry."""

from contextlib import ExitStack, aclosing, closing

import pytest

from chatdesk.chat.directory import Directory
from chatdesk.chat.profile import Profile, Secrets
from chatdesk.providers.catalogue import Provider
from chatdesk.providers.transport import Transport
from chatdesk.store.database import Database
from tests.providers.harness import REQUEST, run
from tests.server import FakeServer


@pytest.fixture
def other():
    with closing(FakeServer()) as made:
        yield made


@pytest.fixture
def launch(server, data_folder):
    """Each call is a new start of the app, on the same data. Its "openai" is at `server`."""
    usual = [Provider("openai", "OpenAI", [server.url], "OPENAI_API_KEY")]

    def launch(catalogue=usual, **environment):
        db = stack.enter_context(closing(Database(data_folder)))
        directory = Directory(db, Transport(), catalogue, environment, data_folder / "models")
        directory.db = db
        return directory

    with ExitStack() as stack:
        yield launch


def awaited(start, *arguments):
    """Each call has a loop of its own, so a directory gets a transport for that loop."""

    async def story():
        async with aclosing(Transport()) as transport:
            if isinstance(owner := getattr(start, "__self__", None), Directory):
                owner.transport = transport
            return await start(*arguments)

    return run(story())


def save(directory, title, base_url, key="", headers=None, proxy="", old=None, **fields):
    """As the form does."""

    async def story():
        draft = Profile("", title, base_url, **fields)
        secrets = await directory.credentials.unmask(Secrets(key, headers or {}, proxy), draft, old)
        profile, is_kept = await directory.credentials.save(draft, secrets, old)
        await is_kept
        return profile

    return run(story())


def chat(directory, **choice):
    """The last event of a reply."""

    async def story():
        async with aclosing(Transport()) as directory.transport:
            link = await directory.connect(directory.choose(model="tiny", **choice))
            await link.backend.reply(REQUEST, events.append)

    events = []
    run(story())
    return events[-1]


def key_sent(directory, server, **choice):
    """The key that reaches `server` when the user chats with this choice."""
    server.will_say("Hi")
    chat(directory, **choice)
    assert not server.script
    return server.requests[-1].headers.get("Authorization", "").removeprefix("Bearer ")
