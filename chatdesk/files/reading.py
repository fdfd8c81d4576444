"""A file's bytes, and bytes as text."""

import re
import stat
from pathlib import Path

lazy import chardet

from chatdesk.model import UserError
from chatdesk.phrases import tr

ATTACHMENT_LIMIT = 50 * 2**20

# A log's colours do not make it binary, and pages of code must not outvote its one Chinese comment.
_SAYS_NOTHING = re.compile(rb"\x1b(?=\[)|(?<=\n)[\t\n\r -~]{200,}\n")


def check_size(name: str, size: int) -> None:
    if size > ATTACHMENT_LIMIT:
        raise UserError(tr("{} is over the limit of {} MiB.").format(name, ATTACHMENT_LIMIT >> 20))


def read_file(path: Path) -> bytes:
    name = path.name or str(path)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise UserError(tr("{} is a folder, not a file.").format(name))
        if not stat.S_ISREG(status.st_mode):
            raise UserError(tr("{} is a pipe or a device, not a file.").format(name))
        check_size(name, status.st_size)
        with path.open("rb") as stream:
            data = stream.read(ATTACHMENT_LIMIT + 1)
    except (OSError, ValueError) as error:
        raise UserError(
            tr("Could not read {}: {}.").format(name, getattr(error, "strerror", error))
        ) from error
    check_size(name, len(data))  # it may have grown
    return data


def decode(data: bytes) -> str | None:
    """With "\\n" for every kind of line end. None if the bytes are not text."""
    encoding = chardet.detect(
        _SAYS_NOTHING.sub(b" ", data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    return encoding and data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
