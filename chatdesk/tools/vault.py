"""A server's environment values and headers in the keyring, with placeholders for them in mcp.json.

A value is filed under its placeholder and the command or origin that it was given for, so no other gets it.
"""

import re
import secrets

from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.store.keys import Keys
from chatdesk.tools.entry import Entry, digest

PLACEHOLDER = re.compile(r"\$\{keyring:(\w+)\}")


async def put_away(keys: Keys, entry: Entry, before: Entry | None) -> tuple[Entry, bool]:
    """The entry with placeholders for its new values, and whether the keyring took them all."""
    values, is_kept = entry.values, True
    written = before.values if before else {}
    for name, value in values.items():
        if value and value != written.get(name) and not PLACEHOLDER.fullmatch(value):
            values[name] = f"${{keyring:{secrets.token_hex(4)}}}"
            is_kept &= await keys.save(_key(entry, values[name]), value)
    return Entry(entry.name, {**entry.fields, entry.values_field: values}) if values else entry, is_kept


async def fetch(keys: Keys, entry: Entry) -> dict[str, str]:
    values = entry.values
    for name, key in _keys(entry).items():
        values[name] = await keys.load(key)
        if not values[name]:
            place = tr("address") if entry.url else tr("command")
            raise UserError(
                tr(
                    "The keyring has no value of {} for this {}. Edit the server under Tools in the "
                    "settings, and enter the value again."
                ).format(name, place)
            )
    return values


async def forget(keys: Keys, entry: Entry, remaining: list[Entry]) -> None:
    """The values of an entry, unless one that remains shares them."""
    for key in set(_keys(entry).values()).difference(*(_keys(other).values() for other in remaining)):
        await keys.forget(key)


def check(entry: Entry, before: Entry | None) -> None:
    """Refuse what only looks like a value."""
    known = _keys(before).values() if before else ()
    for name, key in _keys(entry).items():
        if key not in known:
            raise UserError(
                tr("Enter {} again: a saved value goes only where it was first meant to go.").format(name)
            )
    for name, value in entry.values.items():
        if found := re.search(r"\$\{(?!keyring:)[\w:-]+\}", value):
            raise UserError(
                tr("In {}, replace {} with the value itself. It will go to the keyring.").format(
                    name, found[0]
                )
            )


def _keys(entry: Entry) -> dict[str, str]:
    return {name: _key(entry, value) for name, value in entry.values.items() if PLACEHOLDER.fullmatch(value)}


def _key(entry: Entry, placeholder: str) -> str:
    return f"mcp:{digest(placeholder, entry.origin or [entry.command, entry.cwd])[:32]}"
