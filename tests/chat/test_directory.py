"""Choosing a model, and which key goes to which address."""

from contextlib import ExitStack, aclosing, closing

import pytest

from chatdesk.chat.directory import Directory
from chatdesk.model import Target, UserError
from chatdesk.providers.catalogue import Provider
from chatdesk.providers.transport import Transport
from chatdesk.store.database import Database
from tests.providers import sockets
from tests.providers.harness import REQUEST, run
from tests.server import FakeServer


class MemoryKeyring:
    priority = 5

    def __init__(self):
        self.keys = {}

    def get_password(self, service, name):
        return self.keys.get(name)

    def set_password(self, service, name, key):
        self.keys[name] = key


@pytest.fixture
def with_keyring(monkeypatch):
    made = MemoryKeyring()
    monkeypatch.setattr("keyring.get_keyring", lambda: made)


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
        return Directory(db, Transport(), catalogue, environment, data_folder / "models")

    with ExitStack() as stack:
        yield launch


def awaited(start, *arguments):
    async def story():
        return await start(*arguments)

    return run(story())


def key_sent(directory, server, **choice):
    """The key that reaches `server` when the user chats with this choice."""

    async def story():
        async with aclosing(directory):
            backend = await directory.connect(directory.choose(model="tiny", **choice))
            await backend.reply(REQUEST, lambda event: None)

    server.will_say("Hi")
    run(story())
    assert not server.script
    return server.requests[-1].headers.get("Authorization", "").removeprefix("Bearer ")


def test_a_providers_variable_goes_to_its_origin_only(launch, server, other):
    assert key_sent(launch(OPENAI_API_KEY=" 'mine'\n"), server, provider="OpenAI") == "mine"
    assert key_sent(launch(OPENAI_API_KEY="mine"), server, base_url=f"{server.url}/beta") == "mine"
    assert key_sent(launch(OPENAI_API_KEY="mine"), other, base_url=other.url) == ""


def test_the_key_of_a_launch_belongs_to_its_base_url(launch, server, other):
    assert key_sent(launch(CHATDESK_API_KEY="once"), other, base_url=other.url) == "once"
    assert key_sent(launch(CHATDESK_API_KEY="once"), server, provider="openai") == ""

    first = launch(CHATDESK_API_KEY="once")
    awaited(first.remember, first.choose(base_url=other.url, model="tiny"))
    assert awaited(first.server, server.url).key == ""
    assert key_sent(launch(CHATDESK_API_KEY="for another"), other) == ""


def test_a_relay_gets_the_key_of_its_environment_and_no_saved_one(launch, server, other, with_keyring):
    awaited(launch().save_key, server.url, "saved")
    awaited(launch().remember, Target("openai", server.url, "tiny"))
    relayed = {"OPENAI_BASE_URL": other.url, "OPENAI_API_KEY": "relay"}
    assert key_sent(launch(**relayed), other) == "relay"
    assert key_sent(launch(**relayed), other, provider="openai") == "relay"
    assert key_sent(launch(OPENAI_BASE_URL=other.url), other, provider="openai") == ""
    assert key_sent(launch(**relayed), server, base_url=server.url) == "saved"


def test_a_relay_of_an_earlier_launch_does_not_get_the_providers_key(launch, server, other):
    first = launch(OPENAI_BASE_URL=other.url)
    awaited(first.remember, first.choose(model="tiny"))
    assert key_sent(launch(OPENAI_API_KEY="real"), other) == ""
    assert key_sent(launch(OPENAI_API_KEY="real"), server, provider="openai") == "real"


def test_a_relay_that_is_no_address_stops_only_those_who_choose_it(launch, server):
    broken = {"OPENAI_BASE_URL": "not an address", "OPENAI_API_KEY": "relay"}
    assert key_sent(launch(**broken), server, base_url=server.url) == ""
    with pytest.raises(UserError, match="OPENAI_BASE_URL"):
        launch(**broken).choose(provider="openai", model="tiny")


def test_a_saved_key_outlives_the_app_and_does_not_follow_an_edit(
    launch, server, other, data_folder, with_keyring
):
    assert awaited(launch().save_key, server.url, "sk-saved")
    assert key_sent(launch(OPENAI_API_KEY="variable"), server, provider="openai") == "sk-saved"
    assert key_sent(launch(), other, base_url=other.url) == ""
    assert not any(b"sk-saved" in file.read_bytes() for file in data_folder.iterdir())


def test_with_no_keyring_a_key_lasts_until_exit(launch, server):
    first = launch()
    assert not awaited(first.save_key, server.url, "typed")
    assert key_sent(first, server, provider="openai") == "typed"
    assert key_sent(launch(), server, provider="openai") == ""


def test_local_servers_are_found_without_sending_a_key(launch, server, other):
    async def story(directory):
        async with aclosing(directory):
            return await directory.find_local()

    with sockets.refusing() as port:
        local = Provider("near", "Near", [sockets.url_of(port), server.url], "NEAR_KEY", local=True)
        found = run(story(launch([local, Provider("far", "Far", [other.url])], NEAR_KEY="secret")))
    assert found == [Target("near", server.url, model) for model in ("large", "tiny")]
    assert "Authorization" not in server.requests[0].headers
    assert not other.requests


def test_a_provider_that_refuses_unknown_fields_is_not_asked_for_usage(launch, server):
    key_sent(launch([Provider("strict", "Strict", [server.url], ask_usage=False)]), server, provider="strict")
    assert "stream_options" not in server.requests[0].body


def test_what_is_left_out_is_what_was_used_last(launch, server, other):
    assert launch().choose() is None
    known, typed = Target("openai", server.url, "large"), launch().choose(base_url=other.url, model="mine")
    for target in (known, typed):
        awaited(launch().remember, target)
    assert launch().choose() == launch().choose(provider=typed.provider) == typed
    assert launch().choose(provider="openai") == known
    assert launch().choose(model="new") == Target(typed.provider, other.url, "new")


def test_of_a_providers_addresses_the_one_used_last_is_chosen(launch, server, other):
    catalogue = [Provider("two", "Two", [server.url, other.url])]
    awaited(launch(catalogue).remember, Target("two", other.url, "tiny"))
    assert launch(catalogue).choose(provider="two").base_url == other.url


def test_a_model_file_is_remembered_by_its_whole_path(launch, tmp_path, monkeypatch):
    (tmp_path / "mine.gguf").touch()
    monkeypatch.chdir(tmp_path)
    assert launch().choose(provider="builtin", model="mine.gguf").model == str(tmp_path / "mine.gguf")
    assert launch().choose(provider="builtin", model="x" * 5000).model == "x" * 5000


@pytest.mark.parametrize(
    ("choice", "advice"),
    [
        ({"model": "m"}, "--provider"),
        ({"provider": "openai"}, "--model"),
        ({"provider": "no"}, "builtin, openai"),
    ],
)
def test_a_choice_that_is_not_whole_gets_advice(launch, choice, advice):
    with pytest.raises(UserError, match=advice):
        launch().choose(**choice)
