"""The models on offer, and the library of those that are on this computer."""

import importlib.util
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.providers.builtin import gguf, hub, room
from chatdesk.providers.builtin.download import Download

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Offer:
    id: str
    title: str
    note: str
    size: int
    memory: int
    file: str = ""


def offers() -> list[Offer]:
    """The recommended model comes first."""
    text = resources.files("chatdesk").joinpath("resources/models.toml").read_text("utf-8")
    return [Offer(**entry) for entry in tomllib.loads(text)["model"]]


def engine_available() -> bool:
    return importlib.util.find_spec("mistralrs") is not None


def is_hub_id(model: str) -> bool:
    return bool(_HUB_ID.fullmatch(model)) and not model.endswith(gguf.SUFFIX)


def check_path(path: Path) -> None:
    """Raise `UserError` unless the folder or GGUF file is a model that fits in memory."""
    try:
        if path.is_dir():
            weights = {file.name: file.stat().st_size for file in path.iterdir()}
            if missing := hub.missing_from(weights):
                raise UserError(
                    tr("{} has no {}. Choose a model's folder, or a GGUF file.").format(path, missing)
                )
        elif gguf.is_gguf(path):
            weights = {f"model{gguf.SUFFIX}": path.stat().st_size}
        else:
            raise UserError(tr("{} is not a GGUF file. Choose one, or a model's folder.").format(path))
    except OSError as error:
        raise UserError(
            tr("Could not read {}: {}. Choose another model.").format(path, error.strerror)
        ) from error
    room.check_memory(room.memory_for(weights))


class Library:
    """Keeps each download in a folder of its own, which gets its final name only once it is whole."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def locate(self, model: str) -> Path | None:
        """The folder or GGUF file of a hub id that has been downloaded, or of a path that exists."""
        try:
            if is_hub_id(model) and (home := self._home(model)).is_dir():
                return next(home.glob(f"*{gguf.SUFFIX}"), home)
            path = Path(model).expanduser()
            return path.absolute() if model and path.exists() else None
        except OSError, RuntimeError:  # a name that is too long, or an unknown ~user
            return None

    async def download(
        self, model: str, progress: Callable[[int, int], None], mirror: str = "", proxy: str = ""
    ) -> None:
        """Fetch what is still missing, calling `progress(done, total)` in bytes. Raises `UserError`."""
        if not is_hub_id(model):
            raise UserError(
                tr("{} is not a model's name on Hugging Face, which looks like owner/name.").format(model)
            )
        home = self._home(model)
        if home.is_dir():
            return
        offer = next((offer for offer in offers() if offer.id == model), None)
        partial = self.folder / "partial" / home.name
        try:
            async with hub.connect(model, mirror, proxy) as repository:
                files = await repository.files(only=offer.file if offer else "")
                room.check_memory(offer.memory if offer else room.memory_for({f.name: f.size for f in files}))
                await Download(repository, files, partial, progress).run()
            partial.rename(home)
        except OSError as error:
            if not home.is_dir():  # else another process has just finished the same download
                raise UserError(
                    tr("Could not save the model in {}: {}. Fix that and try again.").format(
                        self.folder, error.strerror
                    )
                ) from error

    def _home(self, model: str) -> Path:
        return self.folder / model.replace("/", "--")
