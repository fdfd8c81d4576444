"""A server as it is typed into a form: one line to reach it, and a value a line."""

import re

from chatdesk import system
from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.tools import config, programs, vault
from chatdesk.tools.entry import REACH_FIELDS, Entry

KEPT = "••••••"  # stands for a value that is not shown

_PAIR = re.compile(r"(?:export\s+)?([\"']?)([\w.-]+)\1\s*[=:]\s*([\"']?)(.*)\3")


def is_address(reach: str) -> bool:
    return bool(re.match(r"[\s\"']*\w+://", reach))


def reach_of(entry: Entry) -> str:
    return entry.url or system.command_line(entry.command)


def summary(entry: Entry) -> str:
    """Without the parts of an address that may hold a secret."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", entry.url) or " ".join(reach_of(entry).split())


def values_of(entry: Entry) -> str:
    between = ": " if entry.url else "="
    return "\n".join(f"{name}{between}{_shown(value)}" for name, value in entry.values.items())


def entry_of(name: str, reach: str, values: str, before: Entry | None = None) -> Entry:
    """What the form does not show stays as it was."""
    before = before or Entry("", {})
    fields = dict(before.fields)
    if reach.strip() != reach_of(before):
        replaced = (*REACH_FIELDS, "type", "env", "headers")
        fields = _reach(reach.strip()) | {key: value for key, value in fields.items() if key not in replaced}
    entry = Entry(name, fields)
    fields.pop(entry.values_field, None)
    if found := _values(values, before):
        fields[entry.values_field] = found
    return Entry(" ".join(name.split()) or config.suggest_name(entry), fields)


def _reach(line: str) -> dict[str, object]:
    if is_address(line):
        return {"type": "http", "url": line.strip("\"'")}
    program, *args = programs.split(line.removeprefix("$ ")) or [""]
    if re.match(r"\w+=", program):
        raise UserError(
            tr("Put {} under Environment, and begin with the program.").format(program.partition("=")[0])
        )
    return {"command": program, "args": args}


def _values(text: str, before: Entry) -> dict[str, str]:
    found = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            if not (pair := _PAIR.fullmatch(line)):
                raise UserError(tr('Line {} should look like NAME=value or "Name: value".').format(number))
            name, value = pair[2], pair[4]
            is_unchanged = name in before.values and value == _shown(before.values[name])
            if "•" in value and not is_unchanged:
                raise UserError(tr("Enter the whole value of {}, in place of the dots.").format(name))
            found[name] = before.values[name] if is_unchanged else value
    return found


def _shown(value: str) -> str:
    is_simple = value.isprintable() and value == value.strip(" \"'")
    return value if is_simple and not vault.PLACEHOLDER.fullmatch(value) else KEPT
