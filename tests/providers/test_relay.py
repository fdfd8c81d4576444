"""The manual's nginx example, as it is printed, in a real nginx."""

import asyncio
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from chatdesk.model import Outcome, Remedy
from chatdesk.providers.events import Endpoint, TextDelta
from chatdesk.providers.server import Access
from tests.providers.harness import REQUEST, events_of, until, with_server
from tests.server import FakeServer

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
MANUAL = Path(__file__).parents[2] / "docs" / "models.md"
KEY = "sk-the-teams-key"

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate = authority.issue_cert("127.0.0.1", common_name="127.0.0.1")
    certificate.configure_cert(tls)
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "relay.pem")
    authority.cert_pem.write_to_path(tmp_path / "trusted.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
    with closing(FakeServer(tls)) as made:
        made.key = KEY
        yield made


@pytest.fixture
def relay(upstream, tmp_path, request):
    """Only addresses and paths differ from the manual."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    example = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    for printed, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "https://api.openai.com": f"https://127.0.0.1:{upstream.server_port}",
        "/etc/nginx/relay.pem": tmp_path / "relay.pem",
        "/etc/ssl/certs/ca-certificates.crt": tmp_path / "trusted.pem",
        "10.0.0.0/8": getattr(request, "param", "127.0.0.1"),
    }.items():
        assert printed in example
        example = example.replace(printed, str(ours))
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {}"
        f" http {{ access_log off; {folders}\n{example} }}"
    )
    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not (tmp_path / "pid").exists():
                assert nginx.poll() is None
                time.sleep(0.005)
            yield Endpoint(f"https://127.0.0.1:{port}/v1")
        finally:
            nginx.kill()


def test_deltas_pass_one_by_one_with_no_key_and_stop_reaches_the_provider(relay, upstream):
    async def story(backend):
        task = asyncio.create_task(backend.reply(REQUEST, events.append))
        for word in ("one", "two", "three"):
            response.say(word)
            await until(lambda word=word: TextDelta(word) in events or task.done())
        assert not response.hung_up.is_set()
        task.cancel()
        await until(response.hung_up.is_set)

    response, events = upstream.will_stream(), []
    with_server(relay, story)
    assert events[1:] == [TextDelta("one"), TextDelta("two"), TextDelta("three")]
    assert "Authorization" not in events[0].headers
    assert upstream.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_models_are_listed_and_a_large_request_passes(relay, upstream):
    assert [model.id for model in with_server(relay, lambda backend: backend.models())] == ["large", "tiny"]
    upstream.will_say("Hi")
    large = Endpoint(relay.base_url, extra={"padding": "x" * 3_000_000})
    assert events_of(large, access=Access("a-key-of-my-own"))[-1].outcome is Outcome.COMPLETE


@pytest.mark.parametrize("relay", ["10.0.0.0/8"], indirect=True)
def test_someone_outside_the_teams_network_is_refused(relay, upstream):
    assert events_of(relay)[-1].failure.remedy is Remedy.KEY
    assert not upstream.requests
