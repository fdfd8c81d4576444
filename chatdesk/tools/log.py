"""The end of what a server has said about itself, with its secrets taken out. Any thread may add to it."""

import json
import re
from collections import deque
from collections.abc import Iterable
from urllib.parse import quote

_LINES, _LINE_LENGTH = 400, 1000
_SHORTEST_SECRET = 6  # "1" and "true" are switches
_TOKEN = re.compile(r"(?=.*\d)\w[\w.+/=%-]{15,}")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Log:
    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=_LINES)
        self._secrets: list[str] = []

    def begin(self, secrets: Iterable[str]) -> None:
        """For a new run. A token is a secret also without its "Bearer", and in quotes or an address."""
        parts = {part for secret in secrets for part in (*secret.splitlines(), *secret.split()[-1:])}
        forms = {form for part in parts for form in (part, json.dumps(part)[1:-1], quote(part, safe=""))}
        self._secrets = sorted((form for form in forms if len(form) >= _SHORTEST_SECRET), key=len)[::-1]
        self._lines.clear()

    @property
    def longest_secret(self) -> int:
        return max(map(len, self._secrets), default=0)

    def redact(self, text: str, *, only_tokens: bool = False) -> str:
        """Other values, such as a folder's path, may be what a result is about."""
        for secret in filter(_TOKEN.fullmatch, self._secrets) if only_tokens else self._secrets:
            text = text.replace(secret, "•••")
        return text

    def add(self, text: str) -> None:
        lines = self.redact(_COLOUR.sub("", text)).splitlines()
        self._lines.extend(line[:_LINE_LENGTH] for line in lines if line.strip())

    def tail(self, lines: int = _LINES) -> str:
        return "\n".join(list(self._lines.copy())[-lines:])
