"""Names and places that all the steps of a build share."""

import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
WORK = BUILD / "work"  # emptied by each build
ICONS, BUNDLE, NOTICES = WORK / "icons", WORK / "chatdesk", WORK / "LICENSES.txt"

_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
VERSION: str = _PROJECT["version"]
SUMMARY: str = _PROJECT["description"]
IDENTIFIER = "org.example.chatdesk"  # under a reserved name, as the project has no domain
