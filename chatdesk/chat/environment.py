"""What the environment's variables say of the catalogue's providers: their keys, and moved addresses."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.providers.addresses import clean_address, clean_key, origin
from chatdesk.providers.catalogue import Provider

# Each variable gives its provider an address, and the provider's key goes there alone.
MOVERS = {"openai": "OPENAI_BASE_URL", "azure": "AZURE_OPENAI_ENDPOINT"}


class Environment:
    def __init__(self, catalogue: Sequence[Provider], variables: Mapping[str, str]) -> None:
        self._variables = variables
        relayed = {p.variable for p in catalogue if self.moves(p.name)}
        self.catalogue = [self._placed(p, is_key_taken=p.variable in relayed) for p in catalogue]

    def get(self, variable: str) -> str:
        return self._variables.get(variable, "").strip()

    def moves(self, name: str) -> bool:
        return bool(self.get(MOVERS.get(name, "")))

    def address_of(self, provider: Provider) -> str:
        """Raises `UserError` if it has none that can be used."""
        if not self.moves(provider.name):
            return clean_address(provider.addresses[0])
        try:
            address = clean_address(self.get(MOVERS[provider.name]))
        except UserError as error:
            raise UserError(tr("{} cannot be used. {}").format(MOVERS[provider.name], error)) from error
        return urljoin(address, "/openai/v1") if provider.name == "azure" else address

    def variable_for(self, base_url: str) -> str:
        """The variable whose key belongs to this address's origin: one that is set, or else the usual one."""
        ours = [p for p in self.catalogue if origin(base_url) in map(origin, p.addresses)]
        names = [name for p in ours for name in (p.variable, *p.variables) if name]
        return max(names, key=lambda name: bool(self.get(name)), default="")

    def key_for(self, base_url: str) -> str:
        return clean_key(self.get(self.variable_for(base_url)))

    def source_for(self, typed: str) -> str:
        """The variable that holds a key for an address as it was typed, if one does."""
        with suppress(UserError):
            if self.get(variable := self.variable_for(clean_address(typed))):
                return variable
        return ""

    def _placed(self, provider: Provider, *, is_key_taken: bool) -> Provider:
        with suppress(UserError):
            address = self.address_of(provider)
            if self.moves(provider.name):
                return replace(provider, addresses=[address])
            if not is_key_taken:
                return provider
        return replace(provider, variable="", variables=())
