"""Builds an HTTP client. Importing this is slow, so it happens on a thread."""

import os
import ssl
import sys
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path

import anyio
import truststore

from chatdesk.providers.transport import STANDING_HEADERS

# httpx does without its command line, and so without click, rich and pygments, if that fails to import.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
import httpx  # noqa: E402


def make_client(connect_seconds: float, via: str | None) -> httpx.AsyncClient:
    """`via` is the proxy of all its requests."""
    anyio.run(anyio.sleep, 0)  # loads its back end, which the first request would otherwise wait for
    return httpx.AsyncClient(
        verify=trusted(),
        proxy=httpx.Proxy(via, ssl_context=trusted() if via.startswith("https:") else None) if via else None,
        trust_env=False,
        timeout=httpx.Timeout(None, connect=connect_seconds),  # the transport watches for silence itself
        limits=httpx.Limits(max_connections=None, keepalive_expiry=60),
        headers=STANDING_HEADERS,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # they would pass between a host's ports
        follow_redirects=False,  # a key stays with its origin
    )


def trusted() -> ssl.SSLContext:
    """The system's certificates, and those of `SSL_CERT_FILE`, which only Linux reads unasked."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if sys.platform != "linux" and (file := Path(os.environ.get("SSL_CERT_FILE", ""))).is_file():
        context.load_verify_locations(file)
    return context
