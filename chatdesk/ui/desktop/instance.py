"""Keeps to one window for each data folder. A second launch hands its request to the first."""

import json
import secrets
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QDeadlineTimer, QLockFile, QObject, Qt, Signal
from PySide6.QtNetwork import QLocalServer
from PySide6.QtWidgets import QWidget

from chatdesk import launches
from chatdesk.model import UserError
from chatdesk.ui.words import tr


class Instance(QObject):
    asked = Signal(object)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._lock = QLockFile(str(folder / "window.lock"))
        self._lock.setStaleLockTime(0)  # stale only when its process is gone
        self._address_file = folder / launches.ADDRESS_FILE
        self._server = QLocalServer(self)

    def claim(self, request: launches.Request) -> bool:
        """Become the window's process, or else pass `request` to the process that is."""
        deadline = QDeadlineTimer(launches.PATIENCE_SECONDS * 1000)
        while not self._lock.tryLock(20):
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                return True  # nothing can be written here, which the store will report
            with suppress(TimeoutError):
                if launches.hand_over(self._address_file.parent, request):
                    return False
            if deadline.hasExpired():
                raise UserError(tr("chatdesk is already running, but does not answer."))
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        if self._server.listen(f"chatdesk-{secrets.token_hex(8)}"):
            self._address_file.write_text(self._server.fullServerName(), encoding="utf-8")
        return True

    def close(self) -> None:
        if self._server.isListening():
            self._address_file.unlink(missing_ok=True)
        self._server.close()
        self._lock.unlock()

    def _accept(self) -> None:
        socket = self._server.nextPendingConnection()
        socket.disconnected.connect(socket.deleteLater)

        def read() -> None:
            if socket.canReadLine():
                request = json.loads(bytes(socket.readLine().data()))
                socket.write(launches.TAKEN)
                socket.flush()
                self.asked.emit(request)

        socket.readyRead.connect(read)


def bring_forward(window: QWidget) -> None:
    """Also one that is minimised or closed."""
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    if window.isHidden():
        window.show()
    window.raise_()
    window.activateWindow()
