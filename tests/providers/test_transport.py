"""Requests over real sockets: errors, retries, time-outs, keys, reuse and TLS."""

import asyncio
import gzip
import json
import ssl
import sys
import time
from contextlib import aclosing, closing
from email.utils import formatdate

import pytest
import trustme

from chatdesk.model import Failure, Outcome, Remedy, UserError
from chatdesk.providers import failures, pacing, transport, watchdog
from chatdesk.providers.events import Endpoint, Finished, Retrying
from chatdesk.providers.server import Access, Server
from chatdesk.providers.transport import Transport
from tests.providers import sockets
from tests.providers.harness import REQUEST, answers, exchange, result, run, until, with_server
from tests.server import FakeServer, event

KEY = "sk-0123456789abcdefghij"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's sockets or certificates")


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(failures, "FIRST_BACKOFF", 0.001)


def waits(events):
    return [each.seconds for each in events if isinstance(each, Retrying)]


def models(url, key=""):
    return [model.id for model in with_server(Endpoint(url), Server.models, Access(key))]


def test_a_request_has_its_path_and_a_key_only_if_there_is_one(server):
    for key in (KEY, ""):
        server.will_say("Hi")
        exchange(server.url, key)
    keyed, bare = server.requests
    assert (keyed.path, keyed.turns) == ("/v1/chat/completions", ["Hello"])
    assert keyed.headers["Authorization"] == f"Bearer {KEY}"
    assert "Authorization" not in bare.headers


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [
        (401, '{"error": {"message": "密钥无效"}}', Failure("HTTP 401: 密钥无效", Remedy.KEY)),
        (402, '{"error": "Pay"}', Failure("HTTP 402: Pay", Remedy.CREDIT)),
        (404, '{"detail": "No model"}', Failure("HTTP 404: No model", Remedy.MODEL)),
        (422, '{"message": {"a": 1}}', Failure('HTTP 422: {"a": 1}')),
        (400, "\n" + "é" * 500, Failure("HTTP 400: " + "é" * 200)),
        (400, "", Failure("HTTP 400")),
    ],
)
def test_a_refusal_gives_its_status_and_words_and_is_not_retried(server, status, body, failure):
    server.will_stream(status).send(body.encode()).end()
    assert exchange(server.url) == [Finished(Outcome.ERROR, failure=failure)]


@pytest.mark.parametrize("breaks", [True, False])
def test_a_refusal_whose_body_breaks_or_stalls_keeps_its_status(server, monkeypatch, breaks):
    monkeypatch.setattr(transport, "_ERROR_BODY_SECONDS", 0.05)
    response = server.will_stream(401).send(b"")
    if breaks:
        response.reset()
    assert exchange(server.url) == [Finished(Outcome.ERROR, failure=Failure("HTTP 401", Remedy.KEY))]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 529])
def test_a_passing_failure_is_retried_twice_with_a_growing_wait(server, status):
    for number in range(4):
        server.will_fail(status, f"Busy {number}")
    events = exchange(server.url)
    assert waits(events) == [0.001, 0.002]
    assert events[-1].failure.message == f"HTTP {status}: Busy 2"


@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (429, {"Retry-After": "0.02"}, [0.02]),
        (429, {"Retry-After": "9", "retry-after-ms": "30"}, [0.03]),
        (429, {"Retry-After": "121"}, []),
        (429, {"Retry-After": "Fri, 01 Jan 2999 00:00:00 GMT"}, []),
        (429, {"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}, [0.001]),
        (429, {"Retry-After": "Mon, 01 Jan 99999999999999999999 00:00:00 GMT"}, [0.001]),
        *[(503, {"Retry-After": odd}, [0.001]) for odd in ("soon", "nan", "-1")],
        (500, {"x-should-retry": "false"}, []),
        (400, {"x-should-retry": "true"}, [0.001]),
    ],
)
def test_the_server_says_whether_and_when_to_retry(server, status, headers, expected):
    server.will_fail(status, "Wait", headers)
    server.will_say("Hi")
    events = exchange(server.url)
    assert waits(events) == expected
    assert result(events)["content"] == ("Hi" if expected else "")


def test_a_date_to_retry_at_is_counted_from_now(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    assert failures.retry_delay(429, {"retry-after": formatdate(1e9 + 7, usegmt=True)}, Failure(""), 0) == 7


@pytest.mark.parametrize(
    "error",
    [
        {"type": "insufficient_quota"},
        {"code": "credit_balance_exhausted"},
        {"code": "organization_usage_limit_exceeded"},
        {"code": "project_spend_limit_exceeded"},
    ],
)
def test_spent_credit_is_not_retried(server, error):
    server.will_stream(429, {"Retry-After": "1"}).send(json.dumps({"error": error}).encode()).end()
    [finished] = exchange(server.url)
    assert finished.failure.remedy is Remedy.CREDIT


def test_a_connection_that_breaks_is_retried_before_output_and_never_after(server):
    server.will_stream().reset()
    server.will_stream().say("Half").reset()
    server.will_say("Again")
    events = exchange(server.url)
    found = result(events)
    assert (len(waits(events)), found["content"], found["outcome"]) == (1, "Half", "interrupted")
    assert found["error"].endswith(
        ("broke: the server closed it too early.", "broke: Connection reset by peer")
    )


def test_a_break_or_a_stall_after_the_end_is_no_failure(server):
    server.will_stream().say("All").send(event(finish="stop")).reset()
    server.will_stream().say("All").send(b"data: [DONE]\n\n")
    assert [exchange(server.url)[-1] for _ in range(2)] == [Finished(Outcome.COMPLETE)] * 2


def test_a_refused_connection_names_the_host():
    with sockets.refusing() as port:
        events = exchange(sockets.url_of(port))
        assert f"Could not connect to 127.0.0.1:{port.getsockname()[1]}" in events[-1].failure.message
    assert (len(waits(events)), events[-1].failure.remedy) == (2, Remedy.ADDRESS)


@pytest.mark.parametrize(
    ("listen", "scheme"), [pytest.param(sockets.full, "http", marks=linux_only), (sockets.mute, "https")]
)
def test_connecting_has_a_time_limit(listen, scheme):
    with listen() as port:
        assert "in 0.05 s" in exchange(sockets.url_of(port, scheme), connect_seconds=0.05)[-1].failure.message


def test_silence_before_the_headers_is_not_retried(server):
    server.will_stream()
    [finished] = exchange(server.url, silence_seconds=0.1)
    assert "sent nothing for 0.1 s" in finished.failure.message


def test_heartbeats_count_as_life_and_silence_keeps_the_text(server):
    """The loop's clock is put forward: by 2 s a beat, against a limit of 5 s."""

    async def story():
        loop, ahead, events = asyncio.get_running_loop(), [0], []
        loop.time = lambda: time.monotonic() + ahead[0]
        async with aclosing(Transport(silence_seconds=5)) as made:
            reply = asyncio.create_task(Server(made, Endpoint(server.url)).reply(REQUEST, events.append))
            await until(lambda: answers(events))
            for _ in range(6):
                before = len(beats)
                response.send(b": alive\n\n")
                await until(lambda before=before: len(beats) > before)
                ahead[0] += 2
            response.say(" here")
            await until(lambda: len(answers(events)) > 1)
            while not reply.done():
                ahead[0] += 0.5
                await asyncio.wait([reply], timeout=0.001)
        return result(events)

    response, beats, heard = server.will_stream().say("Still"), [], watchdog.Watchdog.heard
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watchdog, "_LATE", 10)
        patch.setattr(watchdog.Watchdog, "heard", lambda self: beats.append(heard(self)))
        found = run(story())
    assert (found["content"], found["outcome"]) == ("Still here", "interrupted")
    assert "sent nothing for 5 s" in found["error"]


def test_time_spent_suspended_is_not_the_silence_of_the_server():
    async def story():
        loop = asyncio.get_running_loop()
        async with watchdog.Watchdog(5):
            loop.time = lambda: time.monotonic() + 30
            for _ in range(5):
                await asyncio.sleep(0)

    run(story())


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_is_reported_and_not_followed(server, status):
    with closing(FakeServer()) as other:
        server.will_stream(status, {"Location": other.url}).end()
        [finished] = exchange(server.url, KEY)
        assert not other.requests
    assert finished.failure == Failure(f"HTTP {status}: the server redirects to {other.url}", Remedy.ADDRESS)


def test_a_key_that_the_server_echoes_is_never_shown(server):
    server.will_fail(500, f"Bad {KEY}!")
    server.will_stream(400).send(f"{'.' * 185}{KEY}".encode()).end()
    server.will_stream(307, {"Location": f"/login?key={KEY}"}).end()
    server.will_stream().send(event(error=f"Bad {KEY}!")).end()
    server.will_stream().send(f"<p>{'.' * 182}{KEY}".encode()).end()
    shown = [each.failure.message for _ in range(4) for each in exchange(server.url, KEY)]
    assert len(shown) == 5
    assert all("[key]" in message and "sk-" not in message for message in shown)
    assert KEY not in repr(Server(None, Endpoint(server.url), Access(KEY)))


def test_models_are_listed_or_the_refusal_is_told(server):
    server.key = "another"
    assert models(server.url, "another") == ["large", "tiny"]
    assert server.requests[0].path == "/v1/models"
    with pytest.raises(UserError, match=r"HTTP 401: Wrong key: \[key\]"):
        models(server.url, KEY)


def test_one_connection_serves_many_requests_and_keeps_no_cookies(server, monkeypatch):
    monkeypatch.setattr("chatdesk.providers.server._LINGER_SECONDS", 30)

    async def story():
        async with aclosing(Transport()) as made:
            await Server(made, Endpoint(server.url)).models()
            for _ in range(2):
                await Server(made, Endpoint(server.url)).reply(REQUEST, lambda event: None)

    server.will_fail(500, "Busy", {"Set-Cookie": "id=1; Path=/"})
    server.will_say("One")
    server.will_say("Two")
    run(story())
    assert len(server.requests) == 4
    assert len({request.port for request in server.requests}) == 1
    assert not any("Cookie" in request.headers for request in server.requests)


def test_this_computer_is_never_reached_through_a_proxy(server, monkeypatch):
    with closing(FakeServer()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert models(server.url)
        assert not proxy.requests


@linux_only
@pytest.mark.parametrize(
    ("name", "trusted", "works"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("a.test", True, False)],
)
def test_tls_needs_a_trusted_certificate_for_the_host(monkeypatch, tmp_path, name, trusted, works):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "trusted.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
    with closing(FakeServer(context)) as server:
        server.will_say("Safe")
        events = exchange(server.url, KEY)
    if works:
        assert result(events)["content"] == "Safe"
    else:
        [finished] = events
        assert "certificate verify failed" in finished.failure.message
        assert not server.requests


def test_the_socket_is_read_once_a_frame(server, monkeypatch):
    async def receive(self, max_bytes=65536):
        reads.append(time.monotonic())
        return await paced(self, max_bytes)

    def answer_each_delta_with_another(event):
        events.append(event)
        if count := len(answers(events)):
            response.say("x") if count < 12 else response.finish()

    async def story():
        async with aclosing(Transport()) as transport:
            await Server(transport, Endpoint(server.url)).reply(REQUEST, answer_each_delta_with_another)

    events, reads, paced = [], [], pacing.PacedStream.receive
    monkeypatch.setattr(pacing.PacedStream, "receive", receive)
    response = server.will_stream().say("x")
    run(story())
    assert result(events)["content"] == "x" * 12
    assert reads[-1] - reads[0] >= 6 * pacing.FRAME


def test_a_body_that_is_compressed_unasked_is_read(server):
    body = gzip.compress(event({"content": "Packed"}, "stop"))
    server.will_stream(headers={"Content-Encoding": "gzip"}).send(body).end()
    assert result(exchange(server.url))["content"] == "Packed"
    assert server.requests[0].headers["Content-Type"] == "application/json"


@pytest.mark.parametrize("ending", ["finish", "end"])
def test_the_deltas_of_one_read_come_as_one_and_none_is_lost(server, ending):
    words = [f"{n} " for n in range(3000)]
    getattr(server.will_stream().say(*words), ending)()
    *deltas, _ = exchange(server.url)
    assert "".join(delta.text for delta in deltas) == "".join(words)
    assert len(deltas) < len(words) / 3
