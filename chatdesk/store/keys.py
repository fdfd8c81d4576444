"""Keys in the system keyring, each filed under the address that it was given for."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

T = TypeVar("T")

_SERVICE = "chatdesk"


class Keys:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def hold(self, base_url: str, key: str) -> None:
        """Keep a key until exit."""
        self._known[base_url] = key

    def held(self, base_url: str) -> str:
        return self._known.get(base_url, "")

    async def save(self, base_url: str, key: str) -> bool:
        """Whether the keyring took the key. Either way it works until exit."""
        self.hold(base_url, key)

        def store(keyring: KeyringBackend) -> bool:
            keyring.set_password(_SERVICE, base_url, key)
            return True

        return bool(await _with_keyring(store))

    async def load(self, base_url: str) -> str:
        if key := await _with_keyring(lambda keyring: keyring.get_password(_SERVICE, base_url)):
            self._known.setdefault(base_url, key)
        return self.held(base_url)


def _with_keyring(job: Callable[[KeyringBackend], T]) -> asyncio.Future[T | None]:
    """None if there is no keyring or it refuses. A locked one may wait for ever, hence a daemon thread."""
    result: Future[T | None] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            import keyring

            chosen = keyring.get_keyring()
            best = getattr(chosen, "backends", [chosen])[0]
            result.set_result(job(best) if best.priority >= 1 else None)  # lower ones write plain files
        except Exception:  # each back end has errors of its own
            result.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(result)
