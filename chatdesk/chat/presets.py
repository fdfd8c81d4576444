"""Presets at work: finding one, what it makes of a chat's options and of a message, and changing the list."""

import sqlite3
import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from chatdesk.chat.directory import Directory
from chatdesk.chat.order import Draft
from chatdesk.model import Settings, ToolChoice, UserError
from chatdesk.phrases import tr, tr_entry
from chatdesk.store import presets
from chatdesk.store.options import Options
from chatdesk.store.presets import Preset

FIELD = "{text}"
NAME_LENGTH = 60

_SHIPPED = Path(__file__).parents[1] / "resources" / "presets.toml"
_ONLY_FILES = "(See what is attached.)"


def shipped() -> list[Preset]:
    return [
        Preset(row["name"], row["template"], Options(settings=Settings(row["system"]))) for row in _rows()
    ]


def title(name: str) -> str:
    """A shipped preset is stored under its English name, and shown in the window's language."""
    return tr_entry(name) if name and any(row["name"] == name for row in _rows()) else name


def about(system: str) -> str:
    """What a shipped prompt does. Any other speaks for itself."""
    return next((tr_entry(row["about"]) for row in _rows() if row["system"] == system), system)


@cache
def _rows() -> list[dict[str, str]]:
    return list(tomllib.loads(_SHIPPED.read_text(encoding="utf-8"))["presets"])


def listed(db: sqlite3.Connection) -> list[Preset]:
    own = presets.listed(db)
    return shipped() if own is None else own


def key(name: str) -> str:
    """Names with the same key are the same name: "Explain code" is also "explain-code"."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("-", " ").split())


def find(among: Sequence[Preset], name: str) -> Preset | None:
    found = (preset for say in (str, title) for preset in among if key(say(preset.name)) == key(name))
    return next(found, None)


def named(db: sqlite3.Connection, name: str) -> Preset:
    if preset := find(known := listed(db), name):
        return preset
    others = (
        tr("There are: {}.").format(tr(", ").join(title(each.name) for each in known))
        if known
        else tr("Make one in Settings.")
    )
    raise UserError(tr("There is no preset “{}”. {}").format(name, others))


def free_name(among: Sequence[Preset], wish: str) -> str:
    taken = {key(say(preset.name)) for preset in among for say in (str, title)}
    names = (f"{wish[: NAME_LENGTH - 5]} {number}" if number > 1 else wish for number in count(1))
    return next(name for name in names if key(name) not in taken)


def lay_over(preset: Preset, base: Options, directory: Directory) -> Options:
    """If its provider is gone, no other stands in: the text may have been meant for a local model alone."""
    own = preset.options
    target = own.target and directory.current(own.target)
    if own.target and not target:
        raise UserError(
            tr("The provider of “{}” is gone. Give the preset another model in Settings.").format(preset.name)
        )
    tools = base.tools if own.tools == ToolChoice() else own.tools
    return Options(target or base.target, own.settings or base.settings, tools)


def fill(template: str, draft: Draft) -> Draft:
    """An edited message has been through the template already, and so has one that came back unsent."""
    if not template or draft.editing or draft.is_empty:
        return draft
    first, *_, last = template.split(FIELD)
    if (first + last).strip() and draft.text.startswith(first) and draft.text.endswith(last):
        return draft
    return draft._replace(text=template.replace(FIELD, draft.text if draft.text.strip() else _ONLY_FILES))


def save(db: sqlite3.Connection, preset: Preset, old_name: str = "") -> None:
    """In the place of the one that has `old_name`, or else at the end."""
    known = listed(db)
    old = find(known, old_name)
    if find(known, preset.name) not in (None, old):
        raise UserError(tr("There is a preset “{}” already.").format(preset.name))
    presets.put(db, [preset if each is old else each for each in known] if old else [*known, preset])
    if old:
        presets.rename_in_folders(db, old.name, preset.name)


def remove(db: sqlite3.Connection, name: str) -> None:
    presets.put(db, [preset for preset in listed(db) if preset.name != name])
    presets.rename_in_folders(db, name, "")


def add(db: sqlite3.Connection, arrivals: Sequence[Preset]) -> int:
    """How many were new. Nothing is replaced: one whose name is taken gets a number."""
    known, added = listed(db), 0
    for preset in arrivals:
        if not any(_is_copy(preset, each) for each in known):
            is_taken = find(known, preset.name)
            known.append(replace(preset, name=free_name(known, preset.name)) if is_taken else preset)
            added += 1
    presets.put(db, known)
    return added


def _is_copy(arrival: Preset, known: Preset) -> bool:
    """A file has no tools, and may have lost its model on the way."""
    return (
        (arrival.template, arrival.options.settings) == (known.template, known.options.settings)
        and arrival.options.target in (None, known.options.target)
        and key(arrival.name) in (key(known.name), key(known.name).rstrip("0123456789").rstrip())
    )
