import asyncio
import gc

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication

from chatdesk.providers.catalogue import Provider
from chatdesk.ui import language
from chatdesk.ui.loop import make_loop
from tests.stories.user import User


@pytest.fixture(scope="session")
def qt_loop(qapp):
    """qasync needs one loop for the whole run. Other tests run their own, so between stories it rests."""
    gc.freeze()  # each story ends with a collection, which need not walk all that other tests have imported
    qapp.setStyle("fusion")
    loop = make_loop(qapp, already_running=True)
    asyncio._set_running_loop(None)
    return loop


@pytest.fixture
def newcomer(qt_loop, qtbot, data_folder, server):
    """Has not opened the app yet. An exception that nobody handled, or a task left over, fails the story."""
    unhandled = []
    qt_loop.set_exception_handler(lambda _, context: unhandled.append(context))
    asyncio.set_event_loop(qt_loop)
    asyncio._set_running_loop(qt_loop)
    QApplication.clipboard().clear()
    QLocale.setDefault(QLocale("en_US"))  # whatever the system's
    user = User(qtbot, data_folder, [Provider("fake", "Fake", [server.url], "FAKE_API_KEY")])
    yield user
    try:
        user.quits()
        user.waits_until(lambda: not asyncio.all_tasks(qt_loop))
        gc.collect()
    finally:
        QApplication.clipboard().clear()
        language.follow("en")
        asyncio._set_running_loop(None)
    assert unhandled == []


@pytest.fixture
def user(newcomer, server):
    newcomer.opens_the_app(server)
    return newcomer
