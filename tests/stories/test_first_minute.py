import socket
from dataclasses import replace

import pytest

from chatdesk.model import Outcome
from chatdesk.providers.builtin.models import offers
from chatdesk.providers.catalogue import Provider
from chatdesk.store import messages
from tests.server import FakeServer

KEY = "sk-very-secret-key"


def set_up_provider(user, key):
    card = user.window.models.page.provider
    card.fields.key.setFocus()
    user.sends(key)
    user.waits_to_see("Models listed: 2")
    card.model.setCurrentText("tiny")
    user.clicks(card.use)
    user.waits_until(user.view.isVisible)


def test_a_message_waits_in_the_composer_until_there_is_a_model(newcomer):
    newcomer.opens_the_app()
    newcomer.sends("Hello")
    newcomer.waits_to_see("Choose a model first")
    newcomer.waits_to_see("No Ollama, LM Studio or llama.cpp")
    assert newcomer.draft() == "Hello"


@pytest.mark.parametrize("by_keys", [False, True])
def test_a_local_server_is_found_and_is_one_step_away(newcomer, server, by_keys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        absent = Provider("absent", "Absent", [f"http://127.0.0.1:{unused.getsockname()[1]}/v1"], local=True)
        newcomer.catalogue = [absent, replace(newcomer.catalogue[0], local=True)]
        newcomer.opens_the_app()
        card = newcomer.window.models.page.local
        newcomer.waits_until(card.use.isVisible)
    if by_keys:
        newcomer.presses("Ctrl+Shift+M", "Enter")
    else:
        newcomer.clicks(card.use)
    newcomer.restarts_the_app()
    newcomer.chats(server, "Hello", "Hi")
    assert server.requests[-1].body["model"] == "large"


def test_a_key_goes_to_the_keyring_and_to_no_file(newcomer, server, system_keyring, data_folder):
    server.key = KEY
    newcomer.opens_the_app()
    set_up_provider(newcomer, f" Bearer {KEY} ")
    newcomer.restarts_the_app()
    newcomer.chats(server, "Hello", "Hi")

    assert newcomer.transcript() == ["Hello", "Hi"]
    assert [KEY in secret for secret in system_keyring.values()] == [True]
    assert not any(KEY.encode() in path.read_bytes() for path in data_folder.iterdir())


def test_with_no_keyring_a_key_lasts_until_exit_and_the_variable_is_named(newcomer, server, monkeypatch):
    server.key = KEY
    newcomer.opens_the_app()
    set_up_provider(newcomer, KEY)
    newcomer.waits_to_see("set the environment variable FAKE_API_KEY")
    newcomer.chats(server, "one", "1")

    newcomer.restarts_the_app()
    newcomer.chats(server, "two", "2")
    newcomer.waits_to_see("Check the key")

    monkeypatch.setenv("FAKE_API_KEY", KEY)
    newcomer.clicks_control("Retry")
    newcomer.waits_for_the_reply()
    assert newcomer.transcript() == ["one", "1", "two", "2"]


def test_a_provider_whose_variable_is_set_needs_no_setting_up(newcomer, server, monkeypatch):
    monkeypatch.setenv("FAKE_API_KEY", KEY)
    server.key = KEY
    newcomer.opens_the_app()
    newcomer.clicks(newcomer.pane.composer.model)
    newcomer.waits_to_see("Models: 2")
    newcomer.presses("Return")
    newcomer.chats(server, "Hello", "Hi")
    assert newcomer.transcript() == ["Hello", "Hi"]


def test_the_connection_test_names_a_wrong_key_without_showing_it(newcomer, server):
    server.key = "another"
    newcomer.opens_the_app()
    newcomer.window.models.page.provider.fields.key.setFocus()
    newcomer.sends(KEY)
    newcomer.waits_to_see("HTTP 401: Wrong key: [key]")


def test_a_saved_key_does_not_follow_an_edited_address(newcomer, server, system_keyring, request):
    other = FakeServer()
    request.addfinalizer(other.close)
    newcomer.opens_the_app()
    set_up_provider(newcomer, KEY)
    newcomer.presses("Ctrl+Shift+M", "Ctrl+L")
    card = newcomer.window.models.page.provider
    card.fields.address.setEditText(other.url)
    for button in (card.test, card.use):
        newcomer.clicks(button)
        newcomer.waits_to_see("go to no other address")
        card.say("")
    assert not other.requests

    card.fields.key.clear()
    newcomer.clicks(card.use)
    newcomer.waits_until(newcomer.view.isVisible)
    newcomer.chats(other, "Hello", "Hi")
    assert not any("Authorization" in request.headers for request in other.requests)
    newcomer.waits_until(lambda: not system_keyring)


def test_chatting_with_the_real_built_in_model(trial_library, newcomer, pytestconfig):
    newcomer.models_folder = pytestconfig.cache.mkdir("models")
    newcomer.opens_the_app()
    newcomer.clicks(newcomer.window.models.page.builtin.buttons[offers()[-1]])
    newcomer.waits_until(newcomer.view.isVisible)

    newcomer.sends("Count from one to a thousand, in words.")
    newcomer.waits_until(lambda: newcomer.view.branch.count == 2)
    newcomer.waits_until(lambda: newcomer.view.branch.bubble(1).snapshot().text.strip(), seconds=180)
    newcomer.presses("Esc")
    newcomer.waits_for_the_reply()

    reply = newcomer.db.read(messages.page, newcomer.pane.chat_id)[-1]
    assert reply.text.strip()
    assert reply.outcome in (Outcome.STOPPED, Outcome.COMPLETE)
