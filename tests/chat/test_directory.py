"""Choosing a model, and which key goes to which address."""

import pytest

from chatdesk.model import Target, UserError
from chatdesk.providers.catalogue import Provider, load_catalogue
from chatdesk.store import settings
from tests.chat.launches import awaited, key_sent, save
from tests.providers import sockets


def test_a_providers_variable_goes_to_its_origin_only(launch, server, other):
    assert key_sent(launch(OPENAI_API_KEY=" 'mine'\n"), server, provider="OpenAI") == "mine"
    assert key_sent(launch(OPENAI_API_KEY="mine"), server, base_url=f"{server.url}/beta") == "mine"
    assert key_sent(launch(OPENAI_API_KEY="mine"), other, base_url=other.url) == ""


def test_the_key_of_a_launch_belongs_to_its_base_url(launch, server, other):
    assert key_sent(launch(CHATDESK_API_KEY="once"), other, base_url=other.url) == "once"
    assert key_sent(launch(CHATDESK_API_KEY="once"), server, provider="openai") == ""

    first = launch(CHATDESK_API_KEY="once")
    awaited(first.profiles.remember, first.choose(base_url=other.url, model="tiny"))
    assert key_sent(first, server, provider="openai") == ""
    assert key_sent(launch(CHATDESK_API_KEY="for another"), other) == ""


def test_a_relay_gets_the_key_of_its_environment_and_no_saved_one(launch, server, other, system_keyring):
    save(launch(), "OpenAI", server.url, "saved")
    awaited(launch().profiles.remember, Target("openai", server.url, "tiny"))
    relayed = {"OPENAI_BASE_URL": other.url, "OPENAI_API_KEY": "relay"}
    assert key_sent(launch(**relayed), other) == "relay"
    assert key_sent(launch(**relayed), other, provider="openai") == "relay"
    assert key_sent(launch(OPENAI_BASE_URL=other.url), other, provider="openai") == ""
    assert key_sent(launch(**relayed), server, base_url=server.url) == "saved"


def test_a_relay_of_an_earlier_launch_does_not_get_the_providers_key(launch, server, other):
    first = launch(OPENAI_BASE_URL=other.url)
    awaited(first.profiles.remember, first.choose(model="tiny"))
    assert key_sent(launch(OPENAI_API_KEY="real"), other) == ""
    assert key_sent(launch(OPENAI_API_KEY="real"), server, provider="openai") == "real"


def test_a_relay_that_is_no_address_stops_only_those_who_choose_it(launch, server):
    broken = {"OPENAI_BASE_URL": "not an address", "OPENAI_API_KEY": "relay"}
    assert key_sent(launch(**broken), server, base_url=server.url) == ""
    with pytest.raises(UserError, match="OPENAI_BASE_URL"):
        launch(**broken).choose(provider="openai", model="tiny")


def test_a_saved_key_outlives_the_app_and_goes_to_no_other_address(
    launch, server, other, data_folder, system_keyring
):
    save(launch(), "OpenAI", server.url, "sk-saved")
    assert key_sent(launch(OPENAI_API_KEY="variable"), server, provider="openai") == "sk-saved"
    assert key_sent(launch(), other, base_url=other.url) == ""
    assert not any(b"sk-saved" in file.read_bytes() for file in data_folder.iterdir())


def test_with_no_keyring_a_key_lasts_until_exit(launch, server):
    first = launch()
    save(first, "OpenAI", server.url, "typed")
    assert key_sent(first, server, provider="openai") == "typed"
    assert key_sent(launch(), server, provider="openai") == ""


def test_local_servers_are_found_without_sending_a_key(launch, server, other):
    with sockets.refusing() as port:
        local = Provider("near", "Near", [sockets.url_of(port), server.url], "NEAR_KEY", local=True)
        found = awaited(launch([local, Provider("far", "Far", [other.url])], NEAR_KEY="secret").find_local)
    assert found == [Target("near", server.url, model) for model in ("large", "tiny")]
    assert "Authorization" not in server.requests[0].headers
    assert not other.requests


def test_a_provider_that_refuses_unknown_fields_is_not_asked_for_usage(launch, server):
    key_sent(
        launch([Provider("strict", "Strict", [server.url], dialect={"ask_usage": False})]),
        server,
        provider="strict",
    )
    assert "stream_options" not in server.requests[0].body


def test_what_is_left_out_is_what_was_used_last(launch, server, other):
    assert launch().choose() is None
    known, typed = Target("openai", server.url, "large"), launch().choose(base_url=other.url, model="mine")
    for target in (known, typed):
        awaited(launch().profiles.remember, target)
    assert launch().choose() == launch().choose(provider=typed.provider) == typed
    assert launch().choose(provider="openai") == known
    assert launch().choose(model="new") == Target(typed.provider, other.url, "new")


def test_of_a_providers_addresses_the_one_used_last_is_chosen(launch, server, other):
    catalogue = [Provider("two", "Two", [server.url, other.url])]
    awaited(launch(catalogue).profiles.remember, Target("two", other.url, "tiny"))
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
        ({"provider": "openai", "protocol": "gemini"}, "--base-url"),
        ({"provider": "no"}, "builtin, openai"),
    ],
)
def test_a_choice_that_is_not_whole_gets_advice(launch, choice, advice):
    with pytest.raises(UserError, match=advice):
        launch().choose(**choice)


def test_a_key_as_the_first_version_filed_it_still_works(launch, server, system_keyring):
    system_keyring[server.url] = "old"
    awaited(launch().db.write, settings.put, f"keyring has {server.url}", True)
    assert key_sent(launch(), server, provider="openai") == "old"


def test_a_provider_is_offered_once_for_any_of_its_variables(launch):
    directory = launch(load_catalogue(), GEMINI_API_KEY="g", OPENAI_API_KEY="o", GROQ_API_KEY=" ")
    offered = directory.profiles.all()
    assert [profile.name for profile in offered] == ["openai", "gemini"]
    assert [awaited(directory.credentials.access, profile).key for profile in offered] == ["o", "g"]


def test_a_relays_key_goes_to_no_other_entry_of_its_provider(launch, server):
    directory = launch(load_catalogue(), OPENAI_BASE_URL=server.url, OPENAI_API_KEY="relay")
    profile = directory.profiles.of(directory.choose(provider="openai-responses", model="m"))
    assert awaited(directory.credentials.access, profile).key == ""


def test_azures_key_goes_only_to_the_resource_that_its_environment_names(launch):
    def key_for(directory, **choice):
        target = directory.choose(model="m", **choice)
        assert directory.endpoint(target).dialect["key_header"] == "api-key"
        return awaited(directory.credentials.access, directory.profiles.of(target)).key

    with pytest.raises(UserError, match="RESOURCE"):
        launch(load_catalogue(), AZURE_OPENAI_API_KEY="k").choose(provider="azure", model="m")
    mine = launch(
        load_catalogue(), AZURE_OPENAI_API_KEY="k", AZURE_OPENAI_ENDPOINT="https://a.openai.azure.com/"
    )
    assert mine.choose(provider="azure", model="m").base_url == "https://a.openai.azure.com/openai/v1"
    assert key_for(mine, provider="azure") == "k"
    assert key_for(mine, base_url="https://b.openai.azure.com/openai/v1") == ""


def test_an_address_on_ollamas_port_gets_its_dialect(launch):
    directory = launch(load_catalogue())
    target = directory.choose(base_url="box.test:11434", model="m")
    assert directory.endpoint(target).dialect["describe"] == "ollama"


def test_an_address_of_its_own_gets_one_request_for_one_reply(launch, other):
    key_sent(launch(), other, base_url=other.url)
    assert [request.path for request in other.requests] == ["/v1/chat/completions"]
