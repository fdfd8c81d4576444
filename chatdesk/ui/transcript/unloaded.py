"""The huge messages that a page was read without. A thread reads each once it comes into sight."""

import asyncio

from chatdesk.model import Part
from chatdesk.store import parts
from chatdesk.store.database import Database


class Unloaded:
    def __init__(self, db: Database) -> None:
        self.ids = set[int]()
        self._db = db
        self._readings: dict[int, asyncio.Future[dict[int, list[Part]]]] = {}

    @property
    def is_reading(self) -> bool:
        return not all(reading.done() for reading in self._readings.values())

    def has_come(self, message_id: int) -> bool:
        """Asking sets the thread going."""
        if message_id not in self._readings:
            work = self._db.read_long(parts.load, [message_id], gently=True)
            self._readings[message_id] = asyncio.ensure_future(work)
        return self._readings[message_id].done()

    def take(self, message_id: int) -> tuple[Part, ...]:
        """Its parts, read here and now if they have not come. After a failure it is still unloaded."""
        reading = self._readings.pop(message_id, None)
        found = reading.result() if reading and reading.done() else self._db.read(parts.load, [message_id])
        self.ids.remove(message_id)
        return tuple(found.get(message_id, ()))
