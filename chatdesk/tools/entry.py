"""One server as mcp.json describes it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from chatdesk.phrases import tr

_ADDRESS_FIELDS = ("url", "serverUrl", "httpUrl")  # as different clients call it
REACH_FIELDS = ("command", "args", *_ADDRESS_FIELDS)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    fields: Mapping[str, Any]  # as written, with those that mean nothing to us

    @property
    def is_enabled(self) -> bool:
        return self.fields.get("disabled") is not True and self.fields.get("enabled") is not False

    def switched(self, is_enabled: bool) -> Entry:
        if is_enabled == self.is_enabled:
            return self
        fields = {name: value for name, value in self.fields.items() if name not in ("disabled", "enabled")}
        return Entry(self.name, fields if is_enabled else {**fields, "disabled": True})

    @property
    def url(self) -> str:
        return next((str(self.fields[name]).strip() for name in _ADDRESS_FIELDS if self.fields.get(name)), "")

    @property
    def command(self) -> list[str]:
        """With its arguments."""
        program, args = self.fields.get("command"), self.fields.get("args")
        rest = map(_text, args if isinstance(args, list) else ())
        return [program.strip(), *rest] if isinstance(program, str) and program.strip() else []

    @property
    def cwd(self) -> str:
        return str(self.fields.get("cwd") or "")

    @property
    def values_field(self) -> str:
        return "headers" if self.url else "env"

    @property
    def values(self) -> dict[str, str]:
        """Its environment, or its headers."""
        found = self.fields.get(self.values_field)
        pairs = found.items() if isinstance(found, dict) else ()
        return {name: _text(value) for name, value in pairs if value is not None}

    @property
    def identity(self) -> str:
        """Changes when the name comes to stand for another program or address."""
        return digest(self.name, self.url, self.command, self.cwd)

    @property
    def fault(self) -> str:
        """Why it cannot be used, if that can be told without trying."""
        if bool(self.url) == bool(self.command):
            return tr('It needs either a "command" or a "url", as text.')
        if not isinstance(self.fields.get("args") or [], list):
            return tr('Its "args" must be a list, such as ["-y", "name"].')
        if not isinstance(self.fields.get(self.values_field) or {}, dict):
            return tr('Its "{}" must be an object, such as {{"NAME": "value"}}.').format(self.values_field)
        if self.url and not self.origin:
            return tr("Its address must be a valid one that begins with http:// or https://.")
        if self.fields.get("type") == "sse":
            return tr(
                'It is of the older type "sse", which chatdesk does not speak. Use its streamable '
                'HTTP address, which often ends in /mcp, with the type "http".'
            )
        return ""

    @property
    def origin(self) -> str:
        """Empty for a command, and for an address that is not valid."""
        try:
            parts = urlsplit(self.url)
            port = {"http": 80, "https": 443}[parts.scheme]
            return f"{parts.scheme}://{parts.hostname}:{parts.port or port}" if parts.hostname else ""
        except KeyError, ValueError:
            return ""


def digest(*things: object) -> str:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()


def _text(value: object) -> str:
    """People write a port as a number, and a switch as `true`."""
    return value if isinstance(value, str) else json.dumps(value)
