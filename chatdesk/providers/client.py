"""Builds the one HTTP client. Importing this takes a third of a second, so it happens on a thread."""

import ssl

import anyio.streams.tls  # noqa: F401  (httpx would otherwise import it during the first request)
import httpx
import truststore

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def make_client(connect_seconds: float) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        timeout=httpx.Timeout(None, connect=connect_seconds),  # the transport watches for silence itself
        limits=httpx.Limits(max_connections=None, keepalive_expiry=60),
        mounts={f"all://{host}": None for host in _LOOPBACK},  # never through a proxy
        headers={"User-Agent": "chatdesk", "Accept-Encoding": "identity"},
        follow_redirects=False,  # a key stays with its origin
    )
