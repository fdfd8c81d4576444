"""Secrets in the system keyring, each under a name."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

lazy import keyring
lazy from keyring.backend import KeyringBackend

_SERVICE = "chatdesk"


class Keys:
    """A locked keyring may keep any of these waiting. A change goes on even if its caller is cancelled."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._last: threading.Thread | None = None

    def hold(self, name: str, secret: str) -> None:
        """Keep a secret until exit."""
        self._known[name] = secret

    def held(self, name: str) -> str:
        return self._known.get(name, "")

    async def save(self, name: str, secret: str) -> bool:
        """Whether the keyring took it. Either way it works until exit."""
        self.hold(name, secret)

        def store(keyring: KeyringBackend) -> bool:
            keyring.set_password(_SERVICE, name, secret)
            return True

        return bool(await asyncio.shield(self._ask(store)))

    async def load(self, name: str) -> str:
        """Empty if there is none, or the keyring refuses."""
        if name not in self._known and (secret := await self._ask(lambda k: k.get_password(_SERVICE, name))):
            self._known.setdefault(name, secret)
        return self.held(name)

    async def forget(self, name: str) -> bool:
        """Whether the keyring is known to be without it."""
        self.hold(name, "")

        def delete(keyring: KeyringBackend) -> bool:
            if keyring.get_password(_SERVICE, name) is not None:
                keyring.delete_password(_SERVICE, name)
            return True

        return bool(await asyncio.shield(self._ask(delete)))

    def _ask[T](self, job: Callable[[KeyringBackend], T]) -> asyncio.Future[T | None]:
        """Jobs run in order, so one prompt to unlock shows at a time, on threads that hold no exit up."""
        result: Future[T | None] = Future()

        def run(before: threading.Thread | None) -> None:
            if before:
                before.join()
            if result.set_running_or_notify_cancel():
                result.set_result(_with_keyring(job))

        self._last = threading.Thread(target=run, args=(self._last,), daemon=True)
        self._last.start()
        return asyncio.wrap_future(result)


def _with_keyring[T](job: Callable[[KeyringBackend], T]) -> T | None:
    """None if there is no keyring or it refuses."""
    try:
        chosen = keyring.get_keyring()
        best = getattr(chosen, "backends", [chosen])[0]
        return job(best) if best.priority >= 1 else None  # lower ones write plain files
    except Exception:  # each back end has errors of its own
        return None
