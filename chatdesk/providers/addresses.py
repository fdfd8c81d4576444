"""Addresses and keys, as people paste them and as requests need them."""

import ipaddress
import re
from urllib.parse import urlsplit

from chatdesk.model import UserError

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_QUOTES = "\"'`“”‘’<>"
_KEY_LABEL = re.compile(r"(?i:(authorization:\s*)?bearer\s+)|(export\s+)?[A-Z_]+_(KEY|TOKEN)=")


def _trim(text: str) -> str:
    return _INVISIBLE.sub("", text).strip().strip(_QUOTES).strip()


def clean_address(text: str) -> str:
    """A base URL from whatever form of it was typed: a bare host, or a whole endpoint."""
    text = _trim(text)
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        has_host = url.hostname and url.port != 0 and not url.netloc.endswith(":")
        valid = has_host and text.isprintable() and " " not in text
    except ValueError:
        valid = False
    if not valid or url.scheme not in ("", "http", "https"):
        raise UserError(f"“{text}” is not a web address. One looks like https://example.com/v1.")
    if url.username or url.password:
        raise UserError("An address cannot hold a name or password. Give the key on its own.")
    scheme = url.scheme or ("http" if _is_nearby(url.hostname or "") else "https")
    path = re.sub(r"/(chat/completions|models)$", "", url.path.rstrip("/")) if url.path.strip("/") else "/v1"
    return url._replace(scheme=scheme, netloc=url.netloc.lower(), path=path, fragment="").geturl()


def clean_key(text: str) -> str:
    """The key, without the quotes, header or variable that it was copied with."""
    key = _trim(text)
    if label := _KEY_LABEL.match(key):
        key = _trim(key[label.end() :])
    if not (key.isascii() and key.isprintable()):
        raise UserError("The key holds a line break or a character that no key has. Copy it again.")
    return key


def key_headers(address: str, key: str) -> dict[str, str]:
    if not key:
        return {}
    is_azure = (urlsplit(address).hostname or "").endswith(".openai.azure.com")
    return {"api-key": key} if is_azure else {"Authorization": f"Bearer {key}"}


def endpoint(base_url: str, path: str) -> str:
    url = urlsplit(base_url)
    return url._replace(path=f"{url.path.rstrip('/')}/{path}").geturl()


def host(address: str) -> str:
    return urlsplit(address).netloc.lower()


def origin(address: str) -> tuple[str, str | None, int]:
    url = urlsplit(address)
    return url.scheme, url.hostname, url.port or (443 if url.scheme == "https" else 80)


def _is_nearby(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname).is_private
    except ValueError:
        return hostname == "localhost"
