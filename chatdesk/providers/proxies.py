"""Which proxy, if any, a request goes through."""

import ipaddress
import re
from base64 import b64encode
from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit
lazy from urllib.request import getproxies, proxy_bypass

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.providers import addresses

SYSTEM, DIRECT = "", "none"  # any other setting is a proxy's address

_SCHEMES = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_PARTS = re.compile(r"(?:(\w+)://)?(?:(.*)@)?([^@/\s]*)/?")


def proxy_for(url: str, setting: str) -> str | None:
    """The proxy's address, or None to go directly. Raises `UserError` if the system's is not valid."""
    if setting == DIRECT or addresses.is_loopback(url):
        return None
    if setting != SYSTEM:
        return setting
    known, parts = getproxies(), urlsplit(url)
    found = known.get(parts.scheme) or known.get("all")
    if not found or proxy_bypass(parts.netloc) or _in_networks(parts.hostname or "", known.get("no", "")):
        return None
    try:
        return clean_proxy(found)
    except UserError as error:
        raise UserError(tr("The system's proxy settings cannot be used. {}").format(error)) from None


def clean_proxy(text: str) -> str:
    """A proxy's address in full. Its password may be typed as it is, or escaped."""
    with suppress(ValueError, KeyError):
        if parts := _PARTS.fullmatch(addresses.trim(text)):
            scheme = re.sub("^socks$", "socks5", (parts[1] or "http").lower())
            place, usual_port = urlsplit(f"//{parts[3]}"), _SCHEMES[scheme]
            login = ":".join(quote(unquote(part), safe="*") for part in (parts[2] or "").split(":", 1))
            if place.hostname and place.port != 0 and place.netloc == parts[3]:
                port = "" if place.port else f":{usual_port}"
                return f"{scheme}://{login}{'@' * bool(login)}{place.netloc.lower().rstrip(':')}{port}"
    raise UserError(tr("A proxy's address looks like http://host:8080 or socks5://name:password@host:1080."))


def with_password(proxy: str, password: str) -> str:
    """With another password in the place of its own, if it has one."""
    return re.sub(r"(?<=//)([^:@]*):[^@]+@", lambda login: f"{login[1]}:{password}@", proxy)


def secrets_of(proxy: str | None) -> list[str]:
    """Its password in the forms that its error pages may repeat."""
    parts = urlsplit(proxy or "")
    login = unquote(f"{parts.username}:{parts.password}")
    return [unquote(parts.password), b64encode(login.encode()).decode()] if parts.password else []


def _in_networks(hostname: str, exceptions: str) -> bool:
    """`NO_PROXY` often holds ranges such as 10.0.0.0/8, which urllib does not read."""
    for exception in exceptions.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(hostname) in ipaddress.ip_network(exception.strip(), strict=False):
                return True
    return False
