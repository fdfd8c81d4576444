"""Reads the metadata at the head of a GGUF file."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

SUFFIX = ".gguf"
_MAGIC = b"GGUF"
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}


def is_gguf(path: Path) -> bool:
    if path.exists() and not path.is_file():  # opening a pipe would block
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def metadata(path: Path) -> dict[str, Any]:
    return dict(entries(path))


def entries(path: Path) -> Iterator[tuple[str, Any]]:
    """One at a time, so that a reader can stop before the long vocabulary."""
    with path.open("rb") as file:
        try:
            _magic, _version, _tensors, count = _unpack(file, "4sIQQ")
            for _ in range(count):
                yield _value(file, _STRING), _value(file, *_unpack(file, "I"))
        except (struct.error, KeyError, MemoryError, OverflowError) as error:
            raise ValueError("The GGUF file is damaged.") from error


def tokenizer(metadata: dict[str, Any]) -> dict[str, Any]:
    """The file's byte-level BPE vocabulary as a tokenizer.json, with GPT-2's way of splitting words."""
    tokens, kinds = metadata["tokenizer.ggml.tokens"], metadata["tokenizer.ggml.token_type"]
    control, user_defined = 3, 4
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    return {
        "added_tokens": [
            {"id": index, "content": tokens[index], "special": kind == control, **plain}
            for index, kind in enumerate(kinds)
            if kind in (control, user_defined)
        ],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {
            "type": "BPE",
            "vocab": {token: index for index, token in enumerate(tokens)},
            "merges": metadata["tokenizer.ggml.merges"],
        },
    }


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == _STRING:
        return file.read(*_unpack(file, "Q")).decode(errors="replace")
    if kind == _ARRAY:
        kind, count = _unpack(file, "IQ")
        return [_value(file, kind) for _ in range(count)]
    return _unpack(file, _NUMBERS[kind])[0]


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
