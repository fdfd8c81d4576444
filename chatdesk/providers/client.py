"""Builds the one HTTP client. Importing this is slow, so it happens on a thread."""

import ssl
import sys
from http.cookiejar import CookieJar, DefaultCookiePolicy

import anyio
import truststore

# httpx does without its command line, and so without click, rich and pygments, if that fails to import.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
import httpx  # noqa: E402

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def make_client(connect_seconds: float) -> httpx.AsyncClient:
    anyio.run(anyio.sleep, 0)  # loads its back end, which the first request would otherwise wait for
    return httpx.AsyncClient(
        verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        timeout=httpx.Timeout(None, connect=connect_seconds),  # the transport watches for silence itself
        limits=httpx.Limits(max_connections=None, keepalive_expiry=60),
        mounts={f"all://{host}": None for host in _LOOPBACK},  # never through a proxy
        headers={"User-Agent": "chatdesk", "Accept-Encoding": "identity"},
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # they would pass between a host's ports
        follow_redirects=False,  # a key stays with its origin
    )
