"""A toolbox on a real database, and the servers that it is tried with."""

import asyncio
import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from keyring.backend import KeyringBackend

from chatdesk.model import ToolCall, ToolChoice
from chatdesk.store.database import Database
from chatdesk.store.keys import Keys
from chatdesk.tools.toolbox import Toolbox
from tests.tools import faulty


class Puppet:
    """The controls of one `faulty` server."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.entry = {"command": sys.executable, "args": [faulty.__file__, str(folder)]}

    def set(self, **settings):
        for name, value in settings.items():
            (self.folder / "draft").write_text(json.dumps(value))
            (self.folder / "draft").replace(self.folder / name)

    def processes(self):
        everyone = psutil.process_iter(["cmdline"])
        return [each for each in everyone if str(self.folder) in (each.info["cmdline"] or ())]

    def heard(self, method):
        path = self.folder / "heard"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [message for message in map(json.loads, lines) if message.get("method") == method]


class HttpPuppet(Puppet):
    """The same on a port of its own."""

    def __init__(self, folder):
        super().__init__(folder)
        self.requests, self.session, self.status, self.streams = [], "first", None, False
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.puppet, self._http.block_on_close = self, False
        self.address = f"http://127.0.0.1:{self._http.server_port}"
        self.entry = {"url": f"{self.address}/mcp"}
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.set(go=True)
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        puppet, server = self.server.puppet, faulty.Faulty(self.server.puppet.folder)
        puppet.requests.append((self.path, self.headers))
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if puppet.status or self.headers.get("Mcp-Session-Id", puppet.session) != puppet.session:
            return self.begin(puppet.status or 404, Location="/elsewhere")
        server.hear(message)
        if "id" not in message:
            return self.begin(202)
        if message.get("params", {}).get("name") == "die":
            return None
        kind = "text/event-stream" if puppet.streams else "application/json"
        self.begin(200, **{"Content-Type": kind, "Mcp-Session-Id": puppet.session})
        return self.say(server.answer(message, self.say))

    def do_GET(self):
        self.begin(405)

    do_DELETE = do_GET

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def say(self, line):
        with suppress(OSError):
            self.wfile.write((f"data: {line}\n\n" if self.server.puppet.streams else line).encode())

    def log_message(self, *_):
        pass


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.values = {}

    def get_password(self, service, name):
        return self.values.get(name)

    def set_password(self, service, name, value):
        self.values[name] = value

    def delete_password(self, service, name):
        del self.values[name]


class Rig:
    def __init__(self, folder):
        self.folder, self.proxy_setting = folder, "none"
        self.db = Database(folder)
        self.toolbox = Toolbox(self.db, folder, Keys(), self._proxy)

    async def restart(self):
        await self.toolbox.aclose()
        self.toolbox = Toolbox(self.db, self.folder, Keys(), self._proxy)

    async def open(self, **servers):
        """A kit of just these servers."""
        write_servers(self.folder, **servers)
        return await self.toolbox.open(ToolChoice(tuple(servers)))

    async def _proxy(self):
        return self.proxy_setting


def write_servers(folder, **servers):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "mcp.json").write_text(json.dumps({"mcpServers": servers}))


def call(name, /, **arguments):
    return ToolCall("call_1", name, json.dumps(arguments))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110 (another process makes it true)
            await asyncio.sleep(0.01)
