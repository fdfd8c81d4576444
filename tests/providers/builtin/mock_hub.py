"""A stand-in for Hugging Face on a port of its own, which can stall, drop and damage what it sends."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "someone/tiny"
WEIGHTS = hashlib.shake_128().digest(2_000_000)
FILES = {"config.json": b"{}", "tokenizer.json": b"[]", "model.safetensors": WEIGHTS}
_LARGE = 1000


class MockHub(ThreadingHTTPServer):
    """Serves `files` under every model's name. As on the real hub, a large file is behind a redirect."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = dict(FILES)
        self.requests = []  # (path, headers)
        self.status = 200
        self.listing = None  # bytes to send in place of the list of files
        self.claimed_size = None  # of large files
        self.honours_range = True
        self.damages = False
        self.drops_after = None  # bytes of each response
        self.stalls_after = None  # bytes of each response; then it trickles until the client hangs up
        self.hung_up = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def offsets(self):
        """Where each request for a large file asked to start."""
        return [_offset(headers) for path, headers in self.requests if path.startswith("/cdn/")]

    def entry(self, name):
        body = self.files[name]
        entry = {"type": "file", "path": name, "size": len(body)}
        entry["oid"] = hashlib.sha1(b"blob %d\0%b" % (len(body), body)).hexdigest()
        if len(body) > _LARGE:
            entry |= {
                "lfs": {"oid": hashlib.sha256(body).hexdigest()},
                "size": self.claimed_size or len(body),
            }
        return entry


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.path, self.headers))
        if hub.status != 200:
            self._answer(hub.status, b"")
        elif self.path.startswith("/api/"):
            self._answer(200, hub.listing or json.dumps([hub.entry(name) for name in hub.files]).encode())
        elif self.path.startswith("/cdn/"):
            with suppress(ConnectionError):
                self._send_large(hub, hub.files[name])
            hub.hung_up.set()
        elif len(hub.files[name]) > _LARGE:
            self._answer(302, b"", Location=f"/cdn/{name}")
        else:
            self._answer(200, hub.files[name])

    def _send_large(self, hub, body):
        offset = _offset(self.headers) if hub.honours_range else 0
        body = (body[::-1] if hub.damages else body)[offset:]
        stall = hub.stalls_after
        self._answer(206 if offset else 200, body, limit=stall or hub.drops_after)
        if stall:
            for index in range(stall, len(body)):
                hub.hung_up.wait(0.01)
                self.wfile.write(body[index : index + 1])

    def _answer(self, status, body, limit=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:limit])

    def log_message(self, *_):
        pass


def _offset(headers):
    return int(headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
