"""All that a model can be given to act with: the servers of mcp.json, and a folder."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from chatdesk.model import Tool, ToolChoice, UserError
from chatdesk.phrases import tr
from chatdesk.store.database import Database
from chatdesk.store.keys import Keys
from chatdesk.tools import config, records, vault
from chatdesk.tools.entry import Entry
from chatdesk.tools.kit import Kit, Offer
from chatdesk.tools.server import Definition, Server
from chatdesk.tools.worker import Worker
lazy from chatdesk.tools.folder.offers import offers

__all__ = ["Kit", "Toolbox"]


class _Share(NamedTuple):
    """What one server or folder adds to a kit."""

    offers: list[Offer]
    problem: str = ""


class Toolbox:
    def __init__(self, db: Database, folder: Path, keys: Keys, proxy: Callable[[], Awaitable[str]]) -> None:
        self.path = folder / config.FILE_NAME
        self._db, self._keys, self._proxy = db, keys, proxy
        self._worker = Worker()
        self._servers: dict[str, Server] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    def names(self) -> list[str]:
        return [name for name, entry in config.read(self.path).items() if entry.is_enabled]

    def servers(self) -> dict[str, Server]:
        """As mcp.json has them now. One whose entry has changed or gone is ended."""
        entries = config.read(self.path)
        self._retire([name for name, old in self._servers.items() if old.entry != entries.get(name)])
        self._servers = {
            name: self._servers.get(name) or Server(entry, self._worker, self._keys, self._proxy)
            for name, entry in entries.items()
        }
        return dict(self._servers)

    async def open(self, choice: ToolChoice) -> Kit:
        """Start what a chat has chosen. Nothing that fails here keeps the rest from being used."""
        names = sorted(set(choice.servers))
        shares = await asyncio.gather(
            asyncio.to_thread(_of_folder, choice.folder), *map(self._of_server, names)
        )
        problems = dict.fromkeys(share.problem for share in shares if share.problem)  # a broken file once
        return Kit(self._db, [offer for share in shares for offer in share.offers], list(problems))

    async def start(self, server: Server) -> list[Definition]:
        """Its tools, or a `ToolError`."""
        tools = await server.tools()
        if tools != self.last_tools(server):
            await self._db.write(records.note_tools, server.entry, tools)
        return tools

    def last_tools(self, server: Server) -> list[Definition] | None:
        return self._db.read(records.last_tools, server.entry)

    async def save(self, entries: Sequence[Entry], replacing: Entry | None = None) -> bool:
        """Add servers, or replace one. Whether their secrets will outlast this run of the app."""
        await asyncio.to_thread(config.load_to_change, self.path)  # refuses before a secret is stored
        others = set(config.read(self.path)) - {replacing and replacing.name}
        for entry in entries:
            if entry.name in others:
                raise UserError(
                    tr("There is already a server named {}. Choose another name.").format(entry.name)
                )
            if entry.fault:
                raise UserError(tr("{} cannot be used. {}").format(entry.name, entry.fault))
            vault.check(entry, replacing)
        stored = [await vault.put_away(self._keys, entry, replacing) for entry in entries]
        await self._change([entry for entry, _ in stored], replacing)
        return all(is_kept for _, is_kept in stored)

    async def remove(self, entry: Entry) -> None:
        await self._change([], entry)

    def approvals(self) -> list[records.Approval]:
        """Those that still stand."""
        identities = {entry.identity for entry in config.read(self.path).values()}
        return [each for each in self._db.read(records.approvals) if each.identity in identities]

    async def take_back(self, approvals: Sequence[records.Approval]) -> None:
        await self._db.write(records.take_back, approvals)

    async def aclose(self) -> None:
        self._retire(list(self._servers))
        await asyncio.gather(*self._retiring)
        await self._worker.aclose()

    async def _of_server(self, name: str) -> _Share:
        """One that fails to start still offers the tools that it had, so that a call tells the model why."""
        try:
            server = self.servers().get(name)
        except UserError as error:
            return _Share([], str(error))
        if not server:
            return _Share([], tr("The server {} is not in {}.").format(name, self.path))
        try:
            tools, problem = await self.start(server) if server.entry.is_enabled else [], ""
        except UserError as error:
            tools, problem = self.last_tools(server) or [], str(error)
        return _Share([_offer(server, tool) for tool in sorted(tools, key=itemgetter("name"))], problem)

    async def _change(self, put: Sequence[Entry], old: Entry | None) -> None:
        await asyncio.to_thread(config.change, self.path, put, old.name if old else None)
        remaining = [server.entry for server in self.servers().values()]
        if old:
            if all(entry.identity != old.identity for entry in remaining):
                await self._db.write(records.forget, old.name)
            await vault.forget(self._keys, old, remaining)

    def _retire(self, names: Sequence[str]) -> None:
        for name in names:
            task = asyncio.ensure_future(self._servers.pop(name).retire())
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)


def _offer(server: Server, tool: Definition) -> Offer:
    """Providers refuse a whole request for one schema that is not an object with properties."""
    schema = {"properties": {}, **tool["inputSchema"], "type": "object"}
    described = Tool(tool["name"], tool.get("description") or tool.get("title", ""), schema)
    return Offer(
        server.entry.name, described, partial(server.call, tool), records.approval_for(server.entry, tool)
    )


def _of_folder(folder: str) -> _Share:
    if not folder:
        return _Share([])
    try:
        return _Share(offers(Path(folder)))
    except UserError as error:
        return _Share([], str(error))
