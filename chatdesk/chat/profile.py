"""A provider as the user has set it up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from chatdesk.model import Model, Target
from chatdesk.providers.proxies import with_password

MASK = "********"  # stands for a secret that is in the keyring


class Secrets(NamedTuple):
    key: str = ""
    headers: Mapping[str, str] = {}
    proxy: str = ""  # as `Transport.open` takes it, but empty to follow the app's

    def masked(self) -> Secrets:
        """All that may be stored and shown."""
        return Secrets(self.key and MASK, dict.fromkeys(self.headers, MASK), with_password(self.proxy, MASK))

    def __repr__(self) -> str:
        return repr(tuple(self.masked()))


@dataclass(frozen=True, slots=True)
class Profile:
    name: str  # what chats know it by, so it never changes
    title: str
    base_url: str
    protocol: str = "openai"
    kind: str = ""  # the catalogue's entry whose dialect it speaks
    extra: Mapping[str, Any] = field(default_factory=dict)
    context: int | None = None  # this and `sees` overrule what the provider says of its models
    sees: bool | None = None
    masked: Secrets = field(default_factory=Secrets)
    entry: str = ""  # the name of its secrets in the keyring
    in_keyring: bool = False

    def target(self, model: str) -> Target:
        return Target(self.name, self.base_url, model, self.protocol)

    def serves(self, target: Target) -> bool:
        return self.target(target.model) == target

    def overrule(self, model: Model) -> Model:
        sees = model.sees if self.sees is None else self.sees
        return replace(model, context=self.context or model.context, sees=sees)
