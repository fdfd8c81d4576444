"""Addresses and keys, as people paste them and as requests need them."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit, urlunsplit

from chatdesk.model import UserError
from chatdesk.phrases import tr

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_QUOTES = "\"'`“”‘’<>"
_KEY_LABEL = re.compile(
    r"(?i:(authorization:\s*)?bearer\s+|(x-(goog-)?)?api-key:)|(export\s+)?[A-Z_]+_(KEY|TOKEN)="
)
_KEY_FIELDS = ("key", "api_key", "api-key", "apikey")
_ENDPOINT = re.compile(r"/(chat/completions|messages|responses|models(/[^/]+:\w*[gG]enerateContent)?)$")
_ENDINGS = {
    "/chat/completions": "openai",
    "/responses": "responses",
    "/messages": "anthropic",
    "enerateContent": "gemini",
}
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([ -~]+)", re.ASCII)
_FRAMING = ("content-length", "transfer-encoding")


def trim(text: str) -> str:
    return _INVISIBLE.sub("", text).strip().strip(_QUOTES).strip()


def clean_address(text: str, protocol: str = "openai") -> str:
    """A base URL from whatever form of it was typed: a bare host, or a whole endpoint."""
    text = trim(text)
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        has_host = url.hostname and url.port != 0 and not url.netloc.endswith(":")
        valid = has_host and text.isprintable() and " " not in text
    except ValueError:
        valid = False
    if not valid or url.scheme not in ("", "http", "https"):
        raise UserError(tr("That is not a web address. One looks like https://example.com/v1."))
    if url.netloc.startswith("RESOURCE."):
        raise UserError(
            tr("The address needs the name of your resource in the place of RESOURCE: {}").format(text)
        )
    if url.username or url.password:
        raise UserError(tr("An address cannot hold a name or password. Give the key on its own."))
    scheme = url.scheme or ("http" if _is_nearby(url.hostname or "") else "https")
    if any(name.lower() in _KEY_FIELDS for name in parse_qs(url.query)):
        raise UserError(tr("An address cannot hold a key. Give the key on its own."))
    bare = "/v1beta" if protocol == "gemini" else "/v1"
    path = _ENDPOINT.sub("", url.path.rstrip("/")) if url.path.strip("/") else bare
    query = url.query.removesuffix("alt=sse").rstrip("&")
    return urlunsplit((scheme, url.netloc.lower(), path, query, ""))


def clean_key(text: str) -> str:
    """The key, without the quotes, header or variable that it was copied with."""
    key = trim(text)
    if label := _KEY_LABEL.match(key):
        key = trim(key[label.end() :])
    if not (key.isascii() and key.isprintable()):
        raise UserError(tr("The key holds a line break or a character that no key has. Copy it again."))
    return key


def clean_headers(text: str) -> dict[str, str]:
    """From a line for each, such as `X-Team: blue`."""
    headers = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line := _INVISIBLE.sub("", line).strip():
            header = _HEADER.fullmatch(re.sub(r"""^(?:-H\s+)?(["'])(.*)\1[\s\\]*$""", r"\2", line))
            if not header or header[1].lower() in _FRAMING:
                raise UserError(
                    tr("Line {} of the headers cannot be sent. One looks like X-Team: blue.").format(number)
                )
            headers[header[1]] = header[2].strip()
    return headers


def protocol_of(text: str) -> str:
    """The protocol whose whole endpoint was typed, if one was."""
    path = trim(text).partition("?")[0].rstrip("/")
    return next((protocol for end, protocol in _ENDINGS.items() if path.endswith(end)), "")


def endpoint(base_url: str, path: str) -> str:
    url = urlsplit(base_url)
    return url._replace(path=f"{url.path.rstrip('/')}/{path}").geturl()


def host(address: str) -> str:
    return urlsplit(address).netloc.rpartition("@")[2].lower()


def host_header(address: str) -> str:
    name = host(address).removesuffix(":443" if address.startswith("https:") else ":80")
    with suppress(UnicodeError):  # such a name is refused when the request is made
        name = name.encode("idna").decode()
    return name


def origin(address: str) -> tuple[str, str | None, int]:
    url = urlsplit(address)
    return url.scheme, url.hostname, url.port or (443 if url.scheme == "https" else 80)


def is_loopback(address: str) -> bool:
    """Whether it is on this computer."""
    hostname = (urlsplit(address).hostname or "").rstrip(".")
    try:
        number = ipaddress.ip_address(hostname)
    except ValueError:
        return f".{hostname}".endswith(".localhost")
    number = getattr(number, "ipv4_mapped", None) or number
    return number.is_loopback or number.is_unspecified


def _is_nearby(hostname: str) -> bool:
    try:
        return ipaddress.ip_address(hostname).is_private
    except ValueError:
        return is_loopback(f"//{hostname}")
