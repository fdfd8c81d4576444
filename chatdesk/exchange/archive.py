"""A zip, a folder or one file, as files by name. A name is only ever a key here, never a path to open."""

import os
import posixpath
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from lzma import LZMAError
from pathlib import Path
from typing import IO

from chatdesk.exchange.worker import Meter
from chatdesk.files.reading import ATTACHMENT_LIMIT
from chatdesk.model import UserError
from chatdesk.phrases import tr

UNPACKED_LIMIT = 8 * 2**30

_ZIP_START = b"PK"
_FAULTS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, LZMAError, NotImplementedError, UnicodeError)


class UnreadableError(UserError):
    """One file can be read no further."""


@dataclass(frozen=True, slots=True)
class Member:
    archive: Archive
    path: str
    size: int
    opener: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def beside(self, path: str) -> Member | None:
        return self.archive.members.get(posixpath.join(posixpath.dirname(self.path), path))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _explained(self.name), self.opener() as stream:
            yield stream

    def read(self) -> bytes | None:
        """The bytes of an attachment, or None if it is damaged or over the limit."""
        try:
            with self.open() as stream:
                return stream.read(self.size + 1) if self.size <= ATTACHMENT_LIMIT else None
        except UnreadableError:
            return None

    def copy_to(self, target: IO[bytes]) -> None:
        with self.open() as stream:
            while chunk := stream.read(2**20):
                self.archive.meter.advance()
                target.write(chunk)
            target.flush()


class Archive:
    def __init__(self, path: Path, meter: Meter, stack: ExitStack) -> None:
        self.members: dict[str, Member] = {}
        self.meter = meter
        self.is_one_file = False
        self._name, self._stack, self._size = path.name, stack, 0
        with _explained(str(path)):
            if path.is_dir():
                self._add_folder(path)
            elif not stat.S_ISREG(path.stat().st_mode):
                raise UserError(
                    tr("{} is not a file or a folder. Save the export to a file first.").format(path)
                )
            elif (stream := stack.enter_context(path.open("rb"))).read(2) == _ZIP_START:
                self._add_zip(stream, "")
            else:
                self.is_one_file = True
                self._add(path.name, path.stat().st_size, partial(_open, path))

    def open_inner_zips(self) -> None:
        """Each is copied to a file that has no name, and so cannot be left behind."""
        for member in [each for each in self.members.values() if each.name.lower().endswith(".zip")]:
            copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            member.copy_to(copy)
            self._size -= member.size
            with _explained(member.name):
                self._add_zip(copy, f"{member.path}/")

    def _add_folder(self, root: Path) -> None:
        """Links are left out, as they could lead to any of the user's files."""
        for folder, _, names in os.walk(root):
            self.meter.advance()
            for path in (Path(folder, name) for name in names):
                if stat.S_ISREG((status := path.lstat()).st_mode):
                    self._add(path.relative_to(root).as_posix(), status.st_size, partial(_open, path))

    def _add_zip(self, stream: IO[bytes], prefix: str) -> None:
        """A zip file never gives more bytes than its directory states."""
        packed = self._stack.enter_context(zipfile.ZipFile(stream))
        for entry in packed.infolist():
            if entry.flag_bits & 1:
                raise UserError(tr("{} has a password. Unpack it, and import the folder.").format(self._name))
            if not entry.filename.endswith("/"):
                self._add(
                    prefix + entry.filename.replace("\\", "/"), entry.file_size, partial(packed.open, entry)
                )

    def _add(self, path: str, size: int, opener: Callable[[], IO[bytes]]) -> None:
        self._size += size
        if self._size > UNPACKED_LIMIT:
            raise UserError(
                tr("{} is over the limit of {} GiB unpacked.").format(self._name, UNPACKED_LIMIT >> 30)
            )
        if "__MACOSX/" not in path:
            self.members[path] = Member(self, path, size, opener)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        why = getattr(error, "strerror", None) or tr("it is damaged or incomplete ({})").format(error)
        raise UnreadableError(tr("Could not read {}: {}.").format(name, why)) from error
