"""Builds the window's objects once, hands each what it uses, and runs until the window closes."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import astuple
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from chatdesk import markup, system
from chatdesk.chat.directory import Directory
from chatdesk.launches import Request, data_folder
from chatdesk.model import Target, UserError
from chatdesk.phrases import english
from chatdesk.providers.catalogue import load_catalogue
from chatdesk.providers.transport import Transport
from chatdesk.store.database import DamagedError, Database
from chatdesk.ui import language
from chatdesk.ui.desktop import input_method
from chatdesk.ui.desktop.instance import Instance
from chatdesk.ui.error_log import ErrorLog
from chatdesk.ui.loop import make_loop
from chatdesk.ui.theme import Theme
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.icons import app_icon
from chatdesk.ui.window import Window
from chatdesk.ui.words import tr
lazy from chatdesk.ui.history.backups import recover

_WARM_UP_SECONDS = 0.25  # after the first paint, so that the first keys are not kept waiting


def run(choice: Mapping[str, str], request: Request) -> int:
    app, folder = _make_app(), data_folder()
    language.follow("system")  # for what may go wrong before the setting can be read
    try:
        with closing(make_loop(app)) as loop:
            while True:
                try:
                    return _open(app, loop, folder, choice, request)
                except DamagedError as damage:
                    request = {}
                    Theme(app, None)
                    with closing(Instance(folder)) as instance:  # a running window would still hold the file
                        if not (instance.claim({}) and recover(folder, damage)):
                            return 1
    except UserError as error:
        print(english(error), file=sys.stderr)
        Theme(app, None)
        Dialog(None, tr("chatdesk cannot go on"), str(error), way_out=tr("Quit")).exec()
        return 1


def _open(
    app: QApplication,
    loop: asyncio.AbstractEventLoop,
    folder: Path,
    choice: Mapping[str, str],
    request: Request,
) -> int:
    with closing(Database(folder)) as db, closing(Instance(folder)) as instance:
        directory = Directory(db, Transport(), load_catalogue(), os.environ, folder / "models")
        try:
            target = directory.choose(**choice) if any(choice.values()) else None
        except UserError as error:
            print(english(error), file=sys.stderr)
            return system.WRONG_CALL
        if instance.claim(request | _model_request(directory, target)):
            window = Window(db, directory, Theme(app), target)
            presence = window.presence
            instance.asked.connect(presence.take)
            window.quit_asked.connect(QApplication.exit)
            with ErrorLog(folder, window.pane.new_notice()).watching(), presence.attending(app):
                _run_window(loop, window, directory, partial(presence.take, request))
            if window.damage:
                raise window.damage
    return 0


def _make_app() -> QApplication:
    def explain(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
        if kind is not QtMsgType.QtFatalMsg:
            heard.append(message)
            return
        missing = system.missing_libraries()
        advice = system.missing_advice(missing) if missing else system.no_display_advice()
        print(*heard[:1], advice, sep="\n", file=sys.stderr, flush=True)
        os._exit(1)  # Qt would abort

    heard: list[str] = []
    qInstallMessageHandler(explain)
    with input_method.chosen():
        app = QApplication(["chatdesk", "-style", "fusion"])
    qInstallMessageHandler(None)
    app.setQuitOnLastWindowClosed(False)  # the tray icon may keep it alive
    app.setWindowIcon(app_icon())
    app.setDesktopFileName("chatdesk")  # by which a task bar finds our name and icon
    return app


def _model_request(directory: Directory, target: Target | None) -> Request:
    """What a second launch hands to the first: its model, and the key that came with it."""
    if not target:
        return {}
    return {"target": astuple(target), "key": directory.credentials.of_launch(target)}


def _run_window(
    loop: asyncio.AbstractEventLoop, window: Window, directory: Directory, show: Callable[[], object]
) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(number, QApplication.exit)
    painted = asyncio.Event()
    window.painted.connect(painted.set, Qt.ConnectionType.SingleShotConnection)
    window.tasks.start(_warm_up(painted, window, directory))
    if (view := window.pane.view).branch.count:
        view.wait_for(_load_markup(painted))
    show()
    gc.freeze()
    gc.enable()
    loop.run_forever()  # until anything at all ends the application
    try:
        loop.run_until_complete(window.aclose())
    finally:
        loop.run_until_complete(directory.aclose())


async def _load_markup(painted: asyncio.Event) -> None:
    """The last chat needs it at once, but the window and the first keys do not wait for it."""
    await painted.wait()
    await asyncio.to_thread(lambda: markup.warm_up())  # so that the import too happens in the thread


async def _warm_up(painted: asyncio.Event, window: Window, directory: Directory) -> None:
    """Load what the first message will need."""
    await painted.wait()
    await asyncio.sleep(_WARM_UP_SECONDS)
    await asyncio.wait([directory.transport.warm_up()])
    await asyncio.to_thread(_load_the_rest)
    gc.freeze()
    await window.upkeep.begin()


def _load_the_rest() -> None:
    import chatdesk.providers.server  # noqa: F401

    markup.warm_up()
