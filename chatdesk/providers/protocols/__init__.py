"""The wire protocols. Each is a module that does no I/O, and is loaded when it is first spoken."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol, cast

from chatdesk.model import Model
from chatdesk.providers.events import Endpoint, Request
lazy from chatdesk.providers.protocols.decoding import BaseDecoder
lazy from chatdesk.providers.protocols.encoding import Dialect, Json, merged, to_bytes


class Wire(Protocol):
    """What a protocol's module has."""

    KEY_HEADER: str
    EXTRAS: Mapping[str, str]  # what `Request.without` may name, each with a pattern for a refusal of it
    Decoder: type[BaseDecoder]

    def path(self, model: Model) -> str: ...

    def headers(self, dialect: Dialect, request: Request | None) -> dict[str, str]:
        """Apart from the key's. There is no request when models are listed."""

    def body(self, dialect: Dialect, request: Request) -> Json: ...

    def models_path(self, previous: Json | None) -> str:
        """Of the list's first page, or of the one after `previous`; empty if there is none."""

    def read_models(self, page: Any) -> list[Model] | None:
        """None if this is no list of models."""


def named(protocol: str) -> Wire:
    return cast("Wire", import_module(f"{__name__}.{protocol}"))


def encode(endpoint: Endpoint, request: Request) -> bytes:
    """The body as it is sent. The same arguments always give the same bytes."""
    return to_bytes(merged(named(endpoint.protocol).body(endpoint.dialect, request), endpoint.extra))
