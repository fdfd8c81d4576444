"""mcp.json: read afresh each time, as it may be edited by hand, and rewritten with all else in it kept."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chatdesk.files import typed_json
from chatdesk.files.writing import write_file
from chatdesk.model import UserError
from chatdesk.phrases import tr
from chatdesk.tools.entry import REACH_FIELDS, Entry

FILE_NAME = "mcp.json"


def read(path: Path) -> dict[str, Entry]:
    return _entries(_parse(_text(path), str(path)))


def load_to_change(path: Path) -> dict[str, Any]:
    document = _parse(text := _text(path), str(path))
    if typed_json.blank_comments(text) != text:
        raise UserError(
            tr("{} has comments, which saving would lose. Edit the file itself, or remove them.").format(path)
        )
    return document


def change(path: Path, put: Sequence[Entry] = (), drop: str | None = None) -> None:
    document = load_to_change(path)
    servers = _servers(document)
    if drop is not None and all(entry.name != drop for entry in put):
        servers.pop(drop, None)
    servers.update({entry.name: entry.fields for entry in put})
    write_file(path, [json.dumps(document, indent=2, ensure_ascii=False), "\n"])


def pasted(text: str) -> list[Entry]:
    """The servers in a whole file, or in the part of one that a README shows."""
    text = re.sub(r"^```\w*|```$", "", text.replace("\xa0", " ").strip("\ufeff \t\r\n")).rstrip(", \t\r\n")
    found = _entries(_parse(f"{{{text}}}" if text.lstrip().startswith('"') else text, tr("The text")))
    if not found:
        raise UserError(tr('The text names no server. It should have "mcpServers", a "command" or a "url".'))
    return list(found.values())


def suggest_name(entry: Entry) -> str:
    if entry.origin:
        return urlsplit(entry.url).hostname or ""
    words = [word for word in entry.command if not word.startswith("-")] or ["server"]
    word = next((word for word in words if re.search("mcp|server", word)), words[0])
    return re.split(r"[/\\]", word)[-1].partition("@")[0] or "server"


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:  # a guess could run the wrong command, and be saved
        text = tr("{} is not valid JSON in UTF-8. If it has another encoding, save it as UTF-8.")
        raise UserError(text.format(path)) from error
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UserError(tr("{} cannot be read: {}.").format(path, error.strerror)) from error


def _parse(source: str, what: str) -> dict[str, Any]:
    """A document in which `_servers` finds an object of objects."""
    try:
        document = typed_json.loads(source)
    except json.JSONDecodeError as error:
        if error.doc.strip():
            raise UserError(
                tr("{} is not valid JSON at line {}, column {}: {}.").format(
                    what, error.lineno, error.colno, error.msg
                )
            ) from error
        document = {}
    except (ValueError, RecursionError) as error:
        raise UserError(tr("{} is not valid JSON: {}.").format(what, error)) from error
    if not isinstance(document, dict):
        raise UserError(tr('{} must be a JSON object, such as {{"mcpServers": {{}}}}.').format(what))
    if _is_server(document):
        document = {"mcpServers": {suggest_name(Entry("", document)): document}}
    elif _servers(document) is None:
        loose = {name: document.pop(name) for name in list(document) if _is_server(document[name])}
        document["mcpServers"] = loose
    servers = _servers(document)
    if not isinstance(servers, dict) or not all(isinstance(each, dict) for each in servers.values()):
        raise UserError(
            tr('{} must list its servers by name: {{"mcpServers": {{"name": {{…}}}}}}.').format(what)
        )
    return document


def _servers(document: dict[str, Any]) -> Any:
    """VS Code says "servers", and in its settings puts that under "mcp"."""
    inner = document.get("mcp")
    nested = inner.get("servers") if isinstance(inner, dict) else None
    return document.get("mcpServers", document.get("servers", nested))


def _is_server(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(name), str) for name in REACH_FIELDS)


def _entries(document: dict[str, Any]) -> dict[str, Entry]:
    return {name: Entry(name, fields) for name, fields in _servers(document).items()}
