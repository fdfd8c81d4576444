"""A scripted server on a real socket. It answers in the protocol that the path asks for."""

import itertools
import json
import queue
import select
import socket
import struct
import threading
from collections import deque
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from operator import methodcaller
from typing import NamedTuple

from tests.scripts import event, script_for

__all__ = ["FakeServer", "event"]

_END, _RESET = object(), object()
_KEY_HEADERS = ("Authorization", "x-api-key", "x-goog-api-key", "api-key")
_call_numbers = itertools.count(1)


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict | None
    port: int  # the client's, which tells one connection from another

    @property
    def turns(self):
        """The text of each message, in any protocol."""
        messages = self.body.get("messages") or self.body.get("input") or self.body["contents"]
        contents = [each.get("content", each.get("parts")) for each in messages if "role" in each]
        return [
            content if isinstance(content, str) else "\n\n".join(p["text"] for p in content if p.get("text"))
            for content in contents
        ]


class Response:
    """Sends what it is told to, before or after the request comes. Until then, not even its headers."""

    def __init__(self, status=200, headers=None):
        self.status, self.headers = status, {"Content-Type": "text/event-stream"} | (headers or {})
        self.asked, self.hung_up = threading.Event(), threading.Event()
        self.steps = queue.SimpleQueue()

    def send(self, *chunks):
        for chunk in chunks:
            self.steps.put(chunk)
        return self

    def say(self, *texts):
        return self.send(*(methodcaller("say", text) for text in texts))

    def think(self, *texts):
        return self.send(*(methodcaller("think", text) for text in texts))

    def sign(self, signature="c2lnbmVk"):
        """Seal the thinking so far with something opaque, which the client must send back."""
        return self.send(methodcaller("sign", signature))

    def call(self, name, arguments="{}", call_id=None):
        """The arguments are a dict, a string, or a list of the pieces to stream."""
        pieces = json.dumps(arguments) if isinstance(arguments, dict) else arguments
        pieces = [pieces] if isinstance(pieces, str) else pieces
        return self.send(methodcaller("call", call_id or f"call_{next(_call_numbers)}", name, pieces))

    def finish(self, reason="stop", **fields):
        """The reason and `usage` are given as Chat Completions has them."""
        return self.send(methodcaller("finish", reason, fields)).end()

    def end(self):
        return self.send(_END)

    def reset(self):
        return self.send(_RESET)


class FakeServer(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.models = ["tiny", "large"]
        self.pages = {}  # documents by path, with any query; they come before the list and the script
        self.key = None  # if set, any other is refused
        self.requests, self.script = [], deque()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def will_stream(self, status=200, headers=None):
        self.script.append(Response(status, headers))
        return self.script[-1]

    def will_say(self, *texts):
        return self.will_stream().say(*texts).finish()

    def will_call(self, name, arguments="{}", call_id=None):
        return self.will_stream().call(name, arguments, call_id).finish()

    def will_fail(self, status, message, headers=None):
        return self.will_stream(status, headers).send(_error(message)).end()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up at any moment here, on purpose."""


def _error(message):
    return json.dumps({"error": {"message": message}}).encode()


def _document(value):
    return Response().send(json.dumps(value).encode()).end()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format, *args):
        pass

    def do_GET(self):
        if "pageSize" in self.path:
            listing = {"models": [{"name": f"models/{model}"} for model in self.server.models]}
        else:
            listing = {"data": [{"id": model} for model in self.server.models]}
        self._answer(None, lambda: _document(listing))

    def do_POST(self):
        body, script = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.script
        self._answer(body, script.popleft if script else Response(400).send(_error("Not scripted")).end)

    def _answer(self, body, choose):
        self.server.requests.append(Received(self.path, dict(self.headers), body, self.client_address[1]))
        if self.path in self.server.pages:
            choose = partial(_document, self.server.pages[self.path])
        given = next(filter(None, map(self.headers.get, _KEY_HEADERS)), "").removeprefix("Bearer ")
        refused = self.server.key not in (None, given)
        response = Response(401).send(_error(f"Wrong key: {given}")).end() if refused else choose()
        response.asked.set()
        self.close_connection = True
        with suppress(OSError):
            self._play(response)
        if self.close_connection:
            response.hung_up.set()

    def _play(self, response):
        started, script = False, script_for(self.path)
        while (step := self._next_step(response)) is not _RESET:
            if not started:
                started = True
                self.send_response(response.status)
                for name, value in (response.headers | {"Transfer-Encoding": "chunked"}).items():
                    self.send_header(name, value)
                self.end_headers()
            if step is _END:
                self.wfile.write(b"0\r\n\r\n")
                self.close_connection = False
                return
            if step := step(script) if callable(step) else step:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(step), step))
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def _next_step(self, response):
        while not self.server.closing.is_set():
            with suppress(queue.Empty):
                return response.steps.get(timeout=0.002)
            if select.select([self.connection], [], [], 0)[0]:
                break
        return _RESET
