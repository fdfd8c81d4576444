"""A proxy that speaks HTTP and SOCKS5 on one port, and alone knows where the host `FAR` is."""

import base64
import select
import socket
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

FAR = "far.invalid"


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server, tls=None):
        """Whatever is asked for, it connects to `server` only."""
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.place, self.upstream = f"127.0.0.1:{self.server_address[1]}", server.server_address
        self.login = None  # b"name:password", if one is demanded
        self.asked = []  # how, and for which host
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up at any moment here, on purpose."""


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        onward = self._socks() if first == b"\5" else self._http(first + self.rfile.readline())
        if onward is not None:
            with socket.create_connection(self.server.upstream) as upstream:
                upstream.sendall(onward)
                other = {upstream: self.connection, self.connection: upstream}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    def _http(self, line):
        method, target, _ = line.decode().split()
        head = b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n"
        if self.server.login and b"Basic " + base64.b64encode(self.server.login) not in head:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return None
        if method == "CONNECT":
            self.server.asked.append(("connect", target.partition(":")[0]))
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return b""
        self.server.asked.append(("forward", urlsplit(target).hostname))
        return f"{method} {urlsplit(target).path} HTTP/1.1\r\n".encode() + head

    def _socks(self):
        self._counted()  # the ways to log in
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            is_right = self._counted() + b":" + self._counted() == self.server.login
            self.wfile.write(b"\1\0" if is_right else b"\1\1")
            if not is_right:
                return None
        assert self.rfile.read(4) == b"\5\1\0\3"  # connect, by name
        self.server.asked.append(("socks", self._counted().decode()))
        self.rfile.read(2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return b""

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])
