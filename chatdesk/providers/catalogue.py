"""The providers that chatdesk knows by name."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BUILTIN = "builtin"


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    title: str
    addresses: Sequence[str]  # the first is the usual one; a local server is looked for at each
    variable: str = ""  # where its key usually is in the environment
    local: bool = False
    ask_usage: bool = True  # false where `stream_options` is an unknown field


def load_catalogue() -> list[Provider]:
    text = (Path(__file__).parents[1] / "resources" / "providers.toml").read_text(encoding="utf-8")
    return [Provider(name, **entry) for name, entry in tomllib.loads(text).items()]
