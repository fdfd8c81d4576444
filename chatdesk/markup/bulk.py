"""Keeps a document of very many pieces from stopping every thread while Python tidies its memory.

A full collection would walk them all, and dropping the document would free them all, in one step each.
"""

import gc
import threading
import time
import weakref
from queue import SimpleQueue

from chatdesk.markup.pieces import Piece

MANY_PIECES = 5000

_FREED_AT_ONCE = 1000
_NEVER = 2**30
_YOUNG, _MIDDLE, _OLD = gc.get_threshold()
_keepers: set[threading.Thread] = set()
_lock = threading.Lock()


def outlive(document: object, pieces: list[Piece]) -> None:
    """Put off full collections until the document is gone, and then empty the list a little at a time."""
    gone = SimpleQueue[bool]()  # unlike an event, it is safe to use in a finalizer
    weakref.finalize(document, gone.put, True).atexit = False

    def keep() -> None:
        gone.get()
        while pieces:
            del pieces[-_FREED_AT_ONCE:]
            time.sleep(0.001)
        _toggle(keeper)

    keeper = threading.Thread(target=keep, name="pieces", daemon=True)
    _toggle(keeper)
    keeper.start()


def _toggle(keeper: threading.Thread) -> None:
    with _lock:
        _keepers.symmetric_difference_update([keeper])
        gc.set_threshold(_YOUNG, _MIDDLE, _NEVER if _keepers else _OLD)
