"""Whether a model fits this computer's memory and disk."""

import shutil
from collections.abc import Mapping
from pathlib import Path

lazy import psutil

from chatdesk.model import UserError
from chatdesk.phrases import tr

# The engine holds quantised weights twice over. Safetensors are halved by quantising as they load.
_MEMORY_PER_BYTE = {".gguf": 2.2, ".safetensors": 1.2}
_WORKING_MEMORY = 400_000_000
_SHARE_OF_MEMORY = 0.8  # the rest is for the system and the window
_SPARE_DISK = 100_000_000  # so that chats can still be saved


def memory_for(sizes: Mapping[str, int]) -> int:
    """An estimate from a model's file names and sizes."""
    weights = sum(size * _MEMORY_PER_BYTE.get(Path(name).suffix, 0) for name, size in sizes.items())
    return int(weights) + _WORKING_MEMORY


def check_memory(needed: int) -> None:
    total = psutil.virtual_memory().total
    if needed > total * _SHARE_OF_MEMORY:
        raise UserError(
            tr(
                "This model needs about {} of memory, more than this computer can spare of its {}. "
                "Choose a smaller model."
            ).format(_gigabytes(needed), _gigabytes(total))
        )


def check_disk(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed and needed + _SPARE_DISK > free:
        raise UserError(
            tr(
                "This download needs {} of disk space, but {} has {}. Free some space, or choose a "
                "smaller model."
            ).format(_gigabytes(needed + _SPARE_DISK), folder, _gigabytes(free))
        )


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"
