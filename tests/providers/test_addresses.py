"""Addresses and keys, as people paste them."""

import pytest

from chatdesk.model import UserError
from chatdesk.providers.addresses import clean_address, clean_key, endpoint, key_headers, origin
from chatdesk.providers.catalogue import load_catalogue


@pytest.mark.parametrize(
    ("pasted", "address"),
    [
        ("example.test", "https://example.test/v1"),
        ("localhost:9", "http://localhost:9/v1"),
        ("192.168.1.5:9/", "http://192.168.1.5:9/v1"),
        ("[::1]:9", "http://[::1]:9/v1"),
        (' "HTTPS://Example.test/V4/"\r\n', "https://example.test/V4"),
        ("“\u200bhttps://example.test/v1#docs”", "https://example.test/v1"),
        ("<https://example.test/api/v1/chat/completions/>", "https://example.test/api/v1"),
        ("https://example.test/chat/completions", "https://example.test"),
        ("`https://example.test/v1/models`", "https://example.test/v1"),
        ("https://example.test/d/chat/completions?api-version=1", "https://example.test/d?api-version=1"),
    ],
)
def test_an_address_is_tidied(pasted, address):
    assert clean_address(pasted) == address


@pytest.mark.parametrize(
    "pasted",
    [
        "",
        "https://",
        "http:/host",
        "ftp://host",
        "my server",
        "host:port",
        "host:99999",
        "[::1",
        "a\nb",
        "me:pw@host",
    ],
)
def test_what_is_no_address_is_refused(pasted):
    with pytest.raises(UserError):
        clean_address(pasted)


@pytest.mark.parametrize(
    "pasted",
    [
        " sk-a=\r\n",
        "'sk-a='",
        "\ufeffsk-a=\xa0",
        "Bearer sk-a=",
        "Authorization: bearer sk-a=",
        'export MY_API_KEY="sk-a="',
    ],
)
def test_a_key_is_tidied(pasted):
    assert clean_key(pasted) == "sk-a="


@pytest.mark.parametrize("pasted", ["sk-secret\nmore", "sk-secret…"])
def test_what_is_no_key_is_refused_without_showing_it(pasted):
    with pytest.raises(UserError) as refusal:
        clean_key(pasted)
    assert "secret" not in str(refusal.value)


def test_a_path_goes_after_one_slash_and_before_the_query():
    assert endpoint("https://example.test/v1/?a=1", "models") == "https://example.test/v1/models?a=1"


def test_an_origin_is_scheme_host_and_port():
    assert origin("https://a.test/v1") == origin("https://A.test:443/v2")
    assert (
        len(set(map(origin, ["https://a.test", "http://a.test:443", "https://a.test:8", "https://b.a.test"])))
        == 4
    )


def test_azure_takes_its_key_in_a_header_of_its_own():
    assert key_headers("https://mine.openai.azure.com/openai/v1", "k") == {"api-key": "k"}


def test_an_address_of_the_catalogue_stays_with_its_provider_when_tidied():
    for provider in load_catalogue():
        assert set(map(clean_address, provider.addresses)) <= set(provider.addresses)
