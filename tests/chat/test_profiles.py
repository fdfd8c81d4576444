"""Saved providers: their secrets, their fields and their lists of models."""

from dataclasses import replace

import pytest

from chatdesk.chat import model_lists
from chatdesk.chat.profile import MASK, Profile, Secrets
from chatdesk.model import Model, Target, UserError
from chatdesk.providers.catalogue import Provider
from chatdesk.store import settings
from tests.chat.launches import awaited, chat, key_sent, save

pytestmark = pytest.mark.usefixtures("system_keyring")


def test_two_providers_at_one_address_keep_their_own_keys(launch, server):
    for key in ("first", "second"):
        save(launch(), "My Work", server.url, key)
    assert key_sent(launch(), server, provider="my-work") == "first"
    assert key_sent(launch(), server, provider="My work 2") == "second"
    directory = launch(CHATDESK_API_KEY="once")
    assert key_sent(directory, server, base_url=server.url) == "once"
    assert key_sent(directory, server, provider="my-work-2") == "second"


def test_headers_and_body_fields_are_sent_and_no_secret_is_in_a_file(launch, server, data_folder):
    secrets = {
        "key": "hush-key",
        "headers": {"X-Gate": "hush-header"},
        "proxy": "http://me:hush-proxy@a.test:1",
    }
    profile = save(launch(), "Work", server.url, **secrets, extra={"top_p": 0.5})
    key_sent(launch(), server, provider="work")
    assert server.requests[0].headers["X-Gate"] == "hush-header"
    assert server.requests[0].body["top_p"] == 0.5
    assert "hush" not in f"{profile} {Secrets(**secrets)}"
    assert not any(b"hush" in file.read_bytes() for file in data_folder.iterdir())


def test_secrets_do_not_cross_a_redirect_or_come_back_in_an_error(launch, server, other):
    save(launch(), "Work", server.url, "hush-key", {"X-Gate": "hush-header"})
    server.will_fail(307, "", {"Location": f"{other.url}/chat/completions"})
    assert "redirects" in chat(launch(), provider="work").failure.message
    assert not other.requests
    server.will_fail(400, "You sent hush-key and hush-header.")
    assert "hush" not in chat(launch(), provider="work").failure.message


def test_an_edit_keeps_masked_secrets_only_within_their_origin(launch, server, other, system_keyring):
    old = save(launch(), "Work", server.url, "key", {"X-Gate": "open"})
    for kept in ({"key": MASK}, {"headers": {"X-Gate": MASK}}):
        with pytest.raises(UserError, match="no other address"):
            save(launch(), "Work", other.url, old=old, **kept)
    with pytest.raises(UserError, match="typed again"):
        save(launch(), "Work", server.url, headers={"X-Other": MASK}, old=old)
    save(launch(), "Renamed", f"{server.url}/beta", MASK, {"X-Gate": MASK}, old=old)
    assert key_sent(launch(), server, provider="work") == "key"
    assert server.requests[0].headers["X-Gate"] == "open"
    assert len(system_keyring) == 1


def test_a_record_from_a_backup_does_not_get_the_key_of_a_later_address(launch, server, other):
    old = save(launch(), "Work", server.url, "first")
    backup = launch().db.read(settings.get, "providers")
    save(launch(), "Work", other.url, "second", old=old)
    awaited(launch().db.write, settings.put, "providers", backup)
    with pytest.raises(UserError, match="type them again"):
        chat(launch(), provider="work")
    assert not server.requests


def test_a_chats_model_follows_its_provider_until_that_is_removed(launch, server, other, system_keyring):
    old = save(launch(), "Work", server.url, "key")
    awaited(launch().profiles.remember, old.target("tiny"))
    awaited(launch().profiles.toggle_favourite, old.target("large"))
    awaited(launch().refresh, old)
    new = save(launch(), "Work", other.url, "new", old=old)
    assert launch().current(old.target("tiny")) == launch().choose() == new.target("tiny")
    assert launch().profiles.favourites == [new.target("large")]
    assert launch().current(Target("stranger", "https://example.test/v1", "tiny")) is None

    assert awaited(launch().credentials.remove, new)
    assert launch().current(old.target("tiny")) is None
    assert (launch().profiles.all(), launch().lists.titles(old), system_keyring) == ([], {}, {})


def test_a_record_that_cannot_be_written_is_reported_and_changes_nothing(launch, server, system_keyring):
    directory = launch()
    awaited(directory.db.maintain, lambda db: db.execute("PRAGMA query_only = ON"))
    with pytest.raises(UserError):
        save(directory, "Work", server.url, "key")
    assert (directory.profiles.all(), system_keyring) == ([], {})


def test_a_list_is_kept_until_it_is_stale(launch, monkeypatch):
    far = Profile("far", "Far", "https://example.test/v1")
    assert launch().lists.is_stale(far)
    awaited(launch().lists.put, far, [Model("big", "Big", context=9000, sees=False)])
    assert launch().known(far.target("big")) == Model("big", "Big", context=9000, sees=False)
    assert launch().known(far.target("typed")) == Model("typed")
    assert not launch().lists.is_stale(far)
    monkeypatch.setattr(model_lists, "FRESH_SECONDS", 0)
    assert launch().lists.is_stale(far)


def test_a_server_tells_its_real_window_unless_the_user_overrules_it(launch, server):
    catalogue = [
        Provider("llamacpp", "llama.cpp", ["http://a.test/v1"], local=True, dialect={"describe": "llamacpp"})
    ]
    server.pages["/props"] = server.pages["/props?model=tiny"] = {
        "default_generation_settings": {"n_ctx": 2048}
    }
    directory, draft = launch(catalogue), Profile("", "Box", server.url)
    kind = awaited(directory.recognise, draft, Secrets())
    box = save(directory, "Box", server.url, kind=kind)
    assert directory.known(box.target("tiny")).context is None
    assert awaited(directory.connect, box.target("tiny")).model.context == 2048
    assert directory.known(box.target("tiny")).context == 2048

    save(directory, "Box", server.url, old=box, kind=kind, context=999, sees=True)
    model = awaited(directory.connect, box.target("tiny")).model
    assert (model.context, model.sees) == (999, True)


def test_ollama_is_recognised_and_another_server_is_not(launch, server):
    draft = Profile("", "Box", server.url)
    assert awaited(launch().recognise, draft, Secrets()) == ""
    server.pages["/"] = "Ollama is running"
    assert awaited(launch().recognise, draft, Secrets()) == "ollama"


def test_a_provider_follows_replaces_or_bypasses_the_apps_proxy(launch, data_folder, system_keyring):
    def proxy_of(own):
        far = save(launch(), "Far", "https://example.test/v1", proxy=own)
        return awaited(launch().credentials.access, far).proxy

    usual, own = "http://me:hush@usual.test:1", "socks5://me:hush@own.test:2"
    assert awaited(launch().credentials.set_proxy, usual)
    assert [proxy_of(setting) for setting in ("", own, "none")] == [usual, own, "none"]
    assert not any(b"hush" in file.read_bytes() for file in data_folder.iterdir())

    assert awaited(launch().credentials.set_proxy, launch().credentials.masked_proxy())
    assert awaited(launch().proxy) == usual
    awaited(launch().credentials.set_proxy, "")
    assert usual not in system_keyring.values()


def test_a_second_launch_hands_over_only_a_key_that_the_first_lacks(launch, server):
    target = Target("openai", server.url, "tiny")
    second = launch(OPENAI_API_KEY="variable")
    first = launch()
    first.credentials.lend(replace(target, model="large"), second.credentials.of_launch(target))
    assert key_sent(first, server, provider="openai") == "variable"
    save(first, "OpenAI", server.url, "saved")
    assert key_sent(first, server, provider="openai") == "saved"
    assert launch(OPENAI_API_KEY="variable").credentials.of_launch(target) == ""
