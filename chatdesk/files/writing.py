"""Writes a file that appears whole or not at all."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from chatdesk.model import UserError
from chatdesk.phrases import tr


class ExistsError(UserError):
    """A file is in the way, and was left alone."""


def write_file(path: Path, pieces: Iterable[str], *, overwrite: bool = True) -> None:
    """Only its owner can read it. A link stays a link, and a device or pipe is just written to."""
    try:
        if path.is_char_device() or path.is_fifo():
            with _opened(path) as stream:
                stream.writelines(pieces)
        elif overwrite or not os.path.lexists(path):
            _replace(Path(os.path.realpath(path)), pieces, overwrite)
        else:
            raise FileExistsError
    except FileExistsError as error:
        raise ExistsError(tr("{} exists already.").format(path)) from error
    except OSError as error:
        raise UserError(tr("Could not write {}: {}.").format(path, error.strerror)) from error


def _replace(path: Path, pieces: Iterable[str], overwrite: bool) -> None:
    draft = path.with_name(f".chatdesk-{secrets.token_hex(6)}.part")
    try:
        draft.touch(0o600, exist_ok=False)
        with _opened(draft) as stream:
            stream.writelines(pieces)
            if path.exists():
                if not overwrite:
                    raise FileExistsError
                stream.flush()
                os.fsync(stream.fileno())  # or a power cut could take the old file and the new
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _opened(path: Path) -> TextIO:
    """Half of a surrogate pair, which JSON can bring in, goes out as the same escape."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
