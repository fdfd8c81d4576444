"""Presets as a JSON file to pass on. It never carries an address, a key, a path or a tool, in or out."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from chatdesk.chat.presets import FIELD, NAME_LENGTH
from chatdesk.files import typed_json
from chatdesk.files.reading import decode, read_file
from chatdesk.files.writing import write_file
from chatdesk.model import EFFORTS, HOTTEST, LONGEST_REPLY, Settings, Target, UserError
from chatdesk.phrases import later, tr, tr_entry
from chatdesk.providers.output import mend_surrogates
from chatdesk.store.options import Options
from chatdesk.store.presets import Preset

MOST_PRESETS = 500
MOST_BYTES = 4 * 2**20

_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "name": (later("text of 1 to {0} characters"), lambda v: 0 < len(v.strip()) <= NAME_LENGTH),
    "system": (later("text"), lambda v: isinstance(v, str)),
    "template": (later("text with {1} in it"), lambda v: not v.strip() or FIELD in v),
    "temperature": (later("a number from 0 to 2"), lambda v: type(v) in (int, float) and 0 <= v <= HOTTEST),
    "reply_limit": (later("a whole number of tokens"), lambda v: type(v) is int and 0 < v <= LONGEST_REPLY),
    "effort": (later("one of {2}"), lambda v: v in ("", *EFFORTS)),
    "provider": (later("text"), lambda v: isinstance(v, str)),
    "model": (later("text"), lambda v: isinstance(v, str)),
}


class Arrival(NamedTuple):
    preset: Preset  # with no model yet
    provider: str
    model: str


def write(path: Path, presets: Sequence[Preset]) -> None:
    text = json.dumps({"presets": list(map(_row, presets))}, ensure_ascii=False, indent=2)
    write_file(path, [text, "\n"])


def read(path: Path) -> list[Arrival]:
    """All of the file's presets, or a `UserError`."""
    if len(data := read_file(path)) > MOST_BYTES:
        raise UserError(tr("{} is over the limit of {} MiB for presets.").format(path.name, MOST_BYTES >> 20))
    try:
        document = typed_json.loads(decode(data) or "", strict=False)
    except (ValueError, RecursionError) as error:
        raise UserError(tr("{} is not a JSON file of presets: {}.").format(path.name, error)) from error
    match document:
        case {"presets": [*rows]} if len(rows) > MOST_PRESETS:
            raise UserError(tr("{} is over the limit of {} presets.").format(path.name, MOST_PRESETS))
        case {"presets": [*rows]} if rows and all(isinstance(row, dict) for row in rows):
            return [
                _arrival(row, tr("Preset {} of {}").format(number, path.name))
                for number, row in enumerate(rows, 1)
            ]
    raise UserError(tr("{} has no list of presets.").format(path.name))


def _row(preset: Preset) -> dict[str, Any]:
    target = preset.options.target
    row = {"name": preset.name, **asdict(preset.options.settings or Settings()), "template": preset.template}
    if target and not _is_path(target):
        row |= {"provider": target.provider, "model": target.model}
    return {name: value for name, value in row.items() if value not in ("", None)}


def _is_path(target: Target) -> bool:
    """A local server may list a model by its file."""
    return bool(PureWindowsPath(target.model).anchor) or target.model.startswith(("~", "."))


def _arrival(row: dict[str, Any], where: str) -> Arrival:
    fields: dict[str, Any] = {"name": ""} | {name: row[name] for name in _RULES if row.get(name) is not None}
    if isinstance(effort := fields.get("effort"), str):
        fields["effort"] = effort.strip().lower()
    for name, value in fields.items():
        wanted, is_right = _RULES[name]
        if (name in ("name", "template") and not isinstance(value, str)) or not is_right(value):
            wanted = tr_entry(wanted).format(NAME_LENGTH, FIELD, ", ".join(EFFORTS))
            raise UserError(tr("{}: “{}” must be {}.").format(where, name, wanted))
        if isinstance(value, str):
            fields[name] = mend_surrogates(value).replace("\r\n", "\n").strip()
    name, template, provider, model = (fields.pop(n, "") for n in ("name", "template", "provider", "model"))
    settings = Settings(**fields)
    options = Options(settings=None if settings == Settings() else settings)
    return Arrival(Preset(" ".join(name.split()), template, options), provider, model)
