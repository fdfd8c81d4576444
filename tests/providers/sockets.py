"""Ports of our own that refuse, ignore or never accept a connection, and a count of our connections."""

import socket
from contextlib import contextmanager

import psutil


def url_of(listener, scheme="http"):
    return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/v1"


@contextmanager
def refusing():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def mute():
    """The system completes connections, and nobody answers them."""
    return socket.create_server(("127.0.0.1", 0))


@contextmanager
def full():
    """Its queue is taken, so Linux leaves a further connection waiting."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        filler = socket.create_connection(listener.getsockname())
        with filler:
            yield listener


def connections_to(port):
    return [
        each for each in psutil.Process().net_connections("tcp") if each.raddr and each.raddr.port == port
    ]
