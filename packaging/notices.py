"""Gathers the licences of all that a bundle holds into one file."""

import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import Distribution, distribution, packages_distributions
from pathlib import Path

import contents
from project import HERE, NOTICES, ROOT

_KEPT = HERE / "licences"
_LICENCE = re.compile(r"dist-info/(.*/)?(licen[cs]e|copying|notice)", re.IGNORECASE)
# The texts that these wheels do not bring.
_SUPPLIED = {
    "latex2mathml": ["latex2mathml"],
    "mistralrs": ["mistralrs"],
    "pyside6_essentials": ["Qt", "LGPL-3.0", "GPL-3.0", "ICU"],
    "shiboken6": ["Qt"],
    "ziamath": ["STIX"],
}


def write(entries: list[contents.Entry]) -> None:
    rule = "=" * 80
    sections = (f"{rule}\n{title}\n{rule}\n\n{_joined(texts)}" for title, texts in _parts(entries))
    NOTICES.write_text("\n\n\n".join(sections) + "\n", encoding="utf-8")


def _texts_of(wheel: Distribution) -> list[Path]:
    own = [Path(file.locate()) for file in wheel.files or () if _LICENCE.search(file.as_posix())]
    if texts := own + [_KEPT / f"{name}.txt" for name in _SUPPLIED.get(wheel.name.lower(), ())]:
        return texts
    raise SystemExit(f"{wheel.name} brings no licence. Add it to {_KEPT}, and name it in {__file__}.")


def _parts(entries: list[contents.Entry]) -> Iterator[tuple[str, list[Path]]]:
    yield "chatdesk", [ROOT / "LICENSE"]
    homes = (sysconfig.get_path("stdlib"), sys.base_prefix)  # the second on Windows
    python = next(path for home in homes if (path := Path(home, "LICENSE.txt")).exists())
    yield f"Python {sysconfig.get_python_version()}", [python]
    owners, tops = packages_distributions(), {re.split(r"[./\\]", name)[0] for name, _, _ in entries}
    held = {owner for top in tops - {"chatdesk"} for owner in owners.get(top, ())}
    for wheel in map(
        distribution, sorted({*held, "pyinstaller"}, key=str.lower)
    ):  # the program is its loader
        yield f"{wheel.name} {wheel.version}", _texts_of(wheel)
    for name, source, _ in sorted(entries):
        if contents.BROUGHT.match(name) and contents.is_systems(source):
            yield name, [Path("/usr/share/doc", contents.debian_package(name), "copyright")]


def _joined(texts: list[Path]) -> str:
    return "\n\n".join(path.read_text(encoding="utf-8", errors="replace").strip("\n") for path in texts)
