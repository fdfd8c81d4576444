"""What every test gets: a data folder of its own, no keyring, and none of the user's keys."""

import os
import signal

import pytest

import chatdesk.ui  # noqa: F401 (it loads Qt as the app does)
from tests.server import FakeServer

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["LANGUAGE"] = "en"
os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={os.devnull}"  # never the user's own
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # as in a background job, whose children inherit that
    signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["tests.providers.builtin.fixtures", "tests.keyrings", "tests.chat.launches"]


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_TOKEN", "_BASE_URL")) or name.startswith("CHATDESK_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CHATDESK_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def server():
    made = FakeServer()
    yield made
    made.close()
