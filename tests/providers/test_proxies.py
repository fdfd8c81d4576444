"""Which proxy is taken, and replies that come through real ones."""

import asyncio
import os
import ssl
from contextlib import ExitStack, closing

import pytest
import trustme

from chatdesk.model import Outcome, UserError
from chatdesk.providers.events import Endpoint, Sent, TextDelta
from chatdesk.providers.proxies import clean_proxy, proxy_for
from chatdesk.providers.server import Access
from tests.providers import sockets
from tests.providers.harness import REQUEST, events_of, until, with_server
from tests.providers.proxy import FAR, Proxy
from tests.server import FakeServer


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def route(monkeypatch, tmp_path):
    """Makes a server and a proxy before it, each with TLS if its scheme says so."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(FAR, "127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "trusted.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))

    def route(scheme, proxy_scheme):
        server = stack.enter_context(closing(FakeServer(tls if scheme == "https" else None)))
        return server, stack.enter_context(closing(Proxy(server, tls if proxy_scheme == "https" else None)))

    with ExitStack() as stack:
        yield route


WAYS = pytest.mark.parametrize(
    ("scheme", "proxy_scheme", "how"),
    [
        ("http", "http", "forward"),
        ("https", "http", "connect"),
        ("https", "https", "connect"),
        ("http", "socks5", "socks"),
        ("https", "socks5", "socks"),
    ],
)


@WAYS
def test_a_reply_streams_through_a_proxy_and_stop_closes_it(route, scheme, proxy_scheme, how):
    async def stop_after_a_delta(backend):
        task = asyncio.create_task(backend.reply(REQUEST, events.append))
        await until(lambda: TextDelta("Hi") in events or task.done())
        task.cancel()
        await until(lambda: response.hung_up.is_set() or not response.asked.is_set())

    (server, proxy), events = route(scheme, proxy_scheme), []
    response, proxy.login = server.will_stream().say("Hi"), b"me:p@ss/w#rd"
    access = Access(proxy=clean_proxy(f"{proxy_scheme}://me:p@ss/w#rd@{proxy.place}"))
    with_server(Endpoint(f"{scheme}://{FAR}/v1"), stop_after_a_delta, access)
    assert events[1:] == [TextDelta("Hi")]
    assert proxy.asked == [(how, FAR)]


@WAYS
def test_a_wrong_password_names_the_proxy_and_is_not_shown(route, scheme, proxy_scheme, how):
    server, proxy = route(scheme, proxy_scheme)
    proxy.login = b"me:right"
    access = Access(proxy=f"{proxy_scheme}://me:hush@{proxy.place}")
    events = events_of(Endpoint(f"{scheme}://{FAR}/v1"), access=access)
    assert f"through the proxy {proxy.place}" in events[-1].failure.message
    assert "hush" not in str(events)
    assert not server.requests


def test_a_proxy_that_is_down_is_named(monkeypatch):
    monkeypatch.setattr("chatdesk.providers.failures.RETRIES", 0)
    with sockets.refusing() as port:
        place = f"127.0.0.1:{port.getsockname()[1]}"
        events = events_of(Endpoint(f"https://{FAR}/v1"), access=Access(proxy=f"http://me:hush@{place}"))
    assert events[-1].failure.message.startswith(f"Could not connect to {FAR} through the proxy {place}: ")


def test_a_proxy_that_does_not_speak_socks_is_given_up_on(monkeypatch):
    monkeypatch.setattr("chatdesk.providers.failures.RETRIES", 0)
    with sockets.mute() as port:
        access = Access(proxy=f"socks5://127.0.0.1:{port.getsockname()[1]}")
        events = events_of(Endpoint(f"https://{FAR}/v1"), access=access, connect_seconds=0.2)
    assert events[-1].failure.message.endswith("in 0.2 s.")


def test_a_proxys_error_page_does_not_bring_its_password_back(server):
    server.will_fail(403, "Denied to me:hush-hush, Basic bWU6aHVzaC1odXNo")
    access = Access(proxy=f"http://me:hush-hush@127.0.0.1:{server.server_port}")
    message = events_of(Endpoint(f"http://{FAR}/v1"), access=access)[-1].failure.message
    assert "Denied" in message
    assert "hush" not in message
    assert "bWU6" not in message


def test_the_proxy_variables_apply(route, monkeypatch):
    server, proxy = route("https", "socks5")
    monkeypatch.setenv("ALL_PROXY", f"socks://{proxy.place}/")
    server.will_say("Hi")
    assert events_of(Endpoint(f"https://{FAR}/v1"))[-1].outcome is Outcome.COMPLETE
    assert proxy.asked == [("socks", FAR)]


def test_what_is_said_to_be_sent_is_all_that_is_sent(server):
    server.will_say("Hi")
    [sent] = [event for event in events_of(Endpoint(server.url)) if isinstance(event, Sent)]
    assert server.requests[0].headers == sent.headers


@pytest.mark.parametrize(
    "host", ["localhost", "a.LOCALHOST.", "127.0.0.1", "127.8.9.1:80", "[::1]", "0.0.0.0"]
)
def test_this_computer_has_no_proxy(host, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://system.test:1")
    assert proxy_for(f"http://{host}/v1", "") is proxy_for(f"http://{host}/v1", "http://own.test:1") is None


def test_the_setting_comes_before_the_variables_which_have_exceptions(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "system.test:1")
    monkeypatch.setenv("NO_PROXY", ".inside.test, 10.0.0.0/8")
    assert proxy_for("https://notlocalhost", "") == "http://system.test:1"
    assert proxy_for("https://a.test", "socks5://own.test:2") == "socks5://own.test:2"
    assert proxy_for("https://a.test", "none") is None
    for url in ("http://a.test", "https://a.inside.test:8", "https://10.1.2.3"):
        assert proxy_for(url, "") is None


@pytest.mark.parametrize(
    ("typed", "proxy"),
    [
        (' "a.test:3128/"\r\n', "http://a.test:3128"),
        ("SOCKS5H://[::1]", "socks5h://[::1]:1080"),
        ("me:a%40b@a.test:1", "http://me:a%40b@a.test:1"),
    ],
)
def test_a_proxys_address_is_tidied(typed, proxy):
    assert clean_proxy(typed) == proxy


@pytest.mark.parametrize(
    "typed", ["", "socks4://a:1", "me:hush", "me:hush@", "a:99999", "a:0", "http://a:1/b.pac"]
)
def test_what_is_no_proxy_is_refused_without_showing_it(typed):
    with pytest.raises(UserError, match="looks like") as refusal:
        clean_proxy(typed)
    assert "hush" not in str(refusal.value)
