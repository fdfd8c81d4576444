"""Keeps to one window for each data folder. A second launch hands its request to the first."""

import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QDeadlineTimer, QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from chatdesk.model import UserError
from chatdesk.ui.words import tr

_PATIENCE_MS = 5000


class Instance(QObject):
    asked = Signal(object)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._lock = QLockFile(str(folder / "window.lock"))
        self._lock.setStaleLockTime(0)  # stale only when its process is gone
        self._address_file = folder / "window.address"
        self._server = QLocalServer(self)

    def claim(self, request: Any) -> bool:
        """Become the window's process, or else pass `request` to the process that is."""
        deadline = QDeadlineTimer(_PATIENCE_MS)
        while not self._lock.tryLock(20):
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                return True  # nothing can be written here, which the store will report
            if self._hand_over(request):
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

    def _hand_over(self, request: Any) -> bool:
        """The address is random and only the user can read it, since a request may hold a key."""
        socket = QLocalSocket()
        with suppress(FileNotFoundError):
            socket.connectToServer(self._address_file.read_text(encoding="utf-8"))
        if socket.state() == QLocalSocket.LocalSocketState.UnconnectedState or not socket.waitForConnected(
            200
        ):
            return False
        socket.write(json.dumps(request).encode() + b"\n")
        return socket.waitForBytesWritten(_PATIENCE_MS)

    def _accept(self) -> None:
        socket = self._server.nextPendingConnection()
        socket.disconnected.connect(socket.deleteLater)

        def read() -> None:
            if socket.canReadLine():
                self.asked.emit(json.loads(bytes(socket.readLine().data())))

        socket.readyRead.connect(read)
