"""`python -m tests.translations` brings the catalogues up to date with the code, and says what they lack."""

import ast
import sys
import tomllib
from collections import Counter
from itertools import count
from string import Formatter

import polib

from chatdesk.phrases import CATALOGUES

PACKAGE = CATALOGUES.parents[1]
MARKS = ("tr", "later")


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        yield path.relative_to(PACKAGE).as_posix(), ast.parse(path.read_bytes())


def called(node):
    """The last name of what a call calls."""
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def texts():
    """Each text that is to be translated, with its file."""
    for name, tree in modules():
        for node in ast.walk(tree):
            if called(node) in MARKS and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value, name
    for row in _table("presets")["presets"]:
        yield from ((row[field], "resources/presets.toml") for field in ("name", "about"))
    yield from ((row["note"], "resources/models.toml") for row in _table("models")["model"])
    yield from ((row["title"], "resources/providers.toml") for row in _table("providers").values())


def _table(name):
    return tomllib.loads((PACKAGE / "resources" / f"{name}.toml").read_text("utf-8"))


def fields(text):
    """Each field's number and format. Braces around anything else are text."""
    numbers = count()
    try:
        found = [(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None]
    except ValueError:
        return None
    if any(not name for name, _ in found) and any(name.isdigit() for name, _ in found):
        return None
    return sorted((name or str(next(numbers)), spec) for name, spec in found)


def faults(catalogue, wanted):
    known = {entry.msgid for entry in catalogue if not entry.obsolete}
    yield from (f"missing: {text!r}" for text in wanted if text not in known)
    uses = Counter(entry.msgstr for entry in catalogue if not fields(entry.msgid))
    for entry in catalogue:
        if entry.obsolete or entry.msgid not in wanted:
            yield f"obsolete: {entry.msgid!r}"
        elif not entry.msgstr.strip():
            yield f"empty: {entry.msgid!r}"
        elif entry.fuzzy:
            yield f"fuzzy: {entry.msgid!r}"
        elif fields(entry.msgid) != fields(entry.msgstr):
            yield f"other fields: {entry.msgid!r}"
        elif uses[entry.msgstr] > 1:  # an open window is re-worded by looking its words up
            yield f"same as another: {entry.msgid!r}, {entry.msgstr!r}"


def update(path):
    old, files = polib.pofile(str(path)), {}
    for text, name in texts():
        files.setdefault(text, set()).add(name)
    new, entries = polib.POFile(wrapwidth=0), {entry.msgid: entry for entry in old}
    new.header, new.metadata = old.header, old.metadata
    for text, names in sorted(files.items(), key=lambda item: (min(item[1]), item[0])):
        entry = entries.get(text) or polib.POEntry(msgid=text)
        entry.occurrences, entry.obsolete = [(name, "") for name in sorted(names)], False
        new.append(entry)
    new.save(str(path), newline="\n")
    new.save_as_mofile(str(path.with_suffix(".mo")))
    return [f"{path.name}: {fault}" for fault in faults(new, files)]


if __name__ == "__main__":
    sys.exit("\n".join(fault for path in CATALOGUES.glob("*.po") for fault in update(path)) or None)
