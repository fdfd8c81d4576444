"""The providers that chatdesk knows by name, and what their dialects say of a model."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chatdesk.model import Model
from chatdesk.providers.events import Endpoint

BUILTIN = "builtin"

_LIMITS = ("image_side", "image_bytes", "pdf_pages", "pdf_bytes")


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    title: str
    addresses: Sequence[str]  # the first is the usual one; a local server is looked for at each
    variable: str = ""  # where its key usually is in the environment
    local: bool = False
    protocol: str = "openai"
    dialect: Mapping[str, Any] = field(default_factory=dict)  # its keys are explained in providers.toml
    variables: Sequence[str] = ()  # where else its key may be, if `variable` is not set


def load_catalogue() -> list[Provider]:
    text = (Path(__file__).parents[1] / "resources" / "providers.toml").read_text(encoding="utf-8")
    return [Provider(name, **entry) for name, entry in tomllib.loads(text).items()]


def fit(endpoint: Endpoint, model: Model) -> Model:
    """The model, with the attachments that its provider takes. What is known of the model itself stands."""
    dialect = endpoint.dialect
    sees = dialect.get("sees") if model.sees is None else model.sees
    reads_pdf = model.reads_pdf or (dialect.get("reads_pdf", False) and sees is not False)
    limits = {name: dialect[name] for name in _LIMITS if name in dialect}
    return replace(model, sees=sees, reads_pdf=reads_pdf, **limits)
