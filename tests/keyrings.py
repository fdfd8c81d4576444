"""Keyrings to test with: one in memory, and a real Secret Service on a bus of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager

import pytest


@pytest.fixture
def system_keyring(monkeypatch):
    """Its secrets, by name."""

    class InMemory(dict):
        priority = 5

        def get_password(self, service, name):
            return self.get(name)

        def set_password(self, service, name, secret):
            self[name] = secret

        def delete_password(self, service, name):
            del self[name]

    made = InMemory()
    monkeypatch.setattr("keyring.get_keyring", lambda: made)
    return made


class GnomeKeyring:
    def __init__(self, pid):
        self._pid = pid

    @contextmanager
    def _collection(self):
        import secretstorage

        with closing(secretstorage.dbus_init()) as bus:
            yield secretstorage.get_default_collection(bus)

    def secrets(self):
        with self._collection() as collection:
            return [item.get_secret().decode() for item in collection.get_all_items()]

    def lock(self):
        with self._collection() as collection:
            collection.lock()

    @contextmanager
    def not_answering(self):
        """As while it waits for a password."""
        os.kill(self._pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self._pid, signal.SIGCONT)


@pytest.fixture
def gnome_keyring(monkeypatch):
    if not all(map(shutil.which, ["dbus-run-session", "gnome-keyring-daemon"])):
        pytest.skip("dbus-run-session and gnome-keyring-daemon are not installed")
    from keyring.backends.SecretService import Keyring

    script = 'echo $$ "$DBUS_SESSION_BUS_ADDRESS"; exec gnome-keyring-daemon -f --unlock -c secrets >&2'
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            ["dbus-run-session", "--", "sh", "-c", script],
            env={"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as session,
    ):
        session.stdin.write("password")
        session.stdin.close()
        pid, address = session.stdout.readline().split()
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
            _wait_for_the_service(session)
            monkeypatch.setattr("keyring.get_keyring", Keyring)
            yield GnomeKeyring(int(pid))
        finally:
            os.kill(int(pid), signal.SIGKILL)


def _wait_for_the_service(session):
    """Asking it any sooner would make the bus start another."""
    from jeepney.bus_messages import message_bus
    from jeepney.io.blocking import open_dbus_connection

    with open_dbus_connection() as bus:
        while not bus.send_and_get_reply(message_bus.NameHasOwner("org.freedesktop.secrets")).body[0]:
            assert session.poll() is None, "gnome-keyring-daemon did not start"
            time.sleep(0.01)
