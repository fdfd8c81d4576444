"""Connects a turn to its model, or else to a reply under way that it is to take over."""

from dataclasses import replace

from chatdesk.chat.directory import Directory, Link
from chatdesk.model import Target
from chatdesk.providers.events import Backend


class Relay:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._leads: dict[int, tuple[Target, Backend]] = {}

    def lead_to(self, backend: Backend, target: Target) -> Target:
        """A copy of `target` for one turn, which is known here by its identity."""
        copy = replace(target)
        self._leads[id(copy)] = copy, backend
        return copy

    async def connect(self, target: Target) -> Link:
        if lead := self._leads.pop(id(target), None):
            return Link(lead[1], self._directory.endpoint(target), self._directory.known(target))
        return await self._directory.connect(target)
