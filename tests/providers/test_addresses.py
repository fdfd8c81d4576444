"""Addresses and keys, as people paste them."""

import pytest

from chatdesk.model import UserError
from chatdesk.providers.addresses import (
    clean_address,
    clean_headers,
    clean_key,
    endpoint,
    origin,
    protocol_of,
)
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
        ("https://example.test/v1/messages\n", "https://example.test/v1"),
        ("https://example.test/v1/responses", "https://example.test/v1"),
        ("example.test/v1beta/models/a-1.5:streamGenerateContent?alt=sse", "https://example.test/v1beta"),
        ("app.localhost:9", "http://app.localhost:9/v1"),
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
        "me:secret@host",
        "https://host/v1?key=secret",
        "Bearer secret",
        "https://RESOURCE.example.test/v1",
    ],
)
def test_what_is_no_address_is_refused(pasted):
    with pytest.raises(UserError) as refusal:
        clean_address(pasted)
    assert "secret" not in str(refusal.value)


def test_a_whole_endpoint_tells_its_protocol():
    ends = ("/v1/messages ", "/v1/responses/", "/v1/chat/completions?a=1", "/models/m:generateContent", "/v1")
    found = [protocol_of(f"https://example.test{end}") for end in ends]
    assert found == ["anthropic", "responses", "openai", "gemini", ""]
    assert clean_address("example.test", "gemini") == "https://example.test/v1beta"


@pytest.mark.parametrize(
    "pasted",
    [
        " sk-a=\r\n",
        "'sk-a='",
        "\ufeffsk-a=\xa0",
        "Bearer sk-a=",
        "x-api-key: sk-a=",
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


def test_headers_are_taken_as_typed_or_as_copied_from_curl():
    pasted = '\ufeffX-Team:blue \r\n\r\n  -H "X-Gate: Bearer a:b" \\\n'
    assert clean_headers(pasted) == {"X-Team": "blue", "X-Gate": "Bearer a:b"}


@pytest.mark.parametrize("line", ["secret", "X Y: secret", "X:", "X: secret…", "Content-Length: 1"])
def test_what_is_no_header_is_refused_by_its_line(line):
    with pytest.raises(UserError, match="Line 2") as refusal:
        clean_headers(f"A: b\n{line}")
    assert "secret" not in str(refusal.value)


def test_an_address_of_the_catalogue_stays_with_its_provider_when_tidied():
    for provider in load_catalogue():
        whole = [address.replace("RESOURCE", "mine") for address in provider.addresses]
        assert set(map(clean_address, whole)) <= set(whole)
