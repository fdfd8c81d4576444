"""Where an export goes: files with safe names, in a folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from chatdesk.files.writing import write_file

_NAME_BYTES = 120
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def safe_name(title: str) -> str:
    """A file name, less its suffix, that every system takes and that is neither hidden nor an option."""
    words = " ".join(_UNSAFE.sub(" ", unicodedata.normalize("NFC", title)).split()).lstrip(". -~")
    name = words.encode(errors="ignore")[:_NAME_BYTES].decode(errors="ignore").rstrip(". ") or "Chat"
    return f"_{name}" if _DEVICE.match(name) else name


class Folder:
    """Takes a new file for each title, numbered if the name is taken."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_new = path, not path.exists()
        self._uses = Counter[str]()
        self._written: list[Path] = []
        path.mkdir(parents=True, exist_ok=True)

    def add(self, title: str, suffix: str, pieces: Iterable[str]) -> None:
        name = safe_name(title)
        while True:
            self._uses[name.casefold()] += 1
            use = self._uses[name.casefold()]
            path = self._path / (f"{name} ({use}){suffix}" if use > 1 else name + suffix)
            if not os.path.lexists(path):
                break
        write_file(path, pieces, overwrite=False)
        self._written.append(path)

    def undo(self) -> None:
        for path in self._written:
            path.unlink(missing_ok=True)
        if self._is_new and not any(self._path.iterdir()):
            self._path.rmdir()
