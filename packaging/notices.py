"""Gathers the licences of all that a bundle holds into one file."""

import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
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


def write(sources: Iterable[str]) -> None:
    sections = (
        f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{_joined(texts)}" for title, texts in _parts(set(sources))
    )
    NOTICES.write_text("\n\n\n".join(sections) + "\n", encoding="utf-8")


def texts_of(wheel: Distribution) -> list[Path]:
    own = [Path(file.locate()) for file in wheel.files or () if _LICENCE.search(file.as_posix())]
    if texts := own + [_KEPT / f"{name}.txt" for name in _SUPPLIED.get(wheel.name.lower(), ())]:
        return texts
    raise SystemExit(f"{wheel.name} brings no licence. Add it to {_KEPT}, and name it in {__file__}.")


def _parts(sources: set[str]) -> Iterator[tuple[str, list[Path]]]:
    yield "chatdesk", [ROOT / "LICENSE"]
    homes = (sysconfig.get_path("stdlib"), sys.base_prefix)  # the second on Windows
    python = next(path for home in homes if (path := Path(home, "LICENSE.txt")).exists())
    yield f"Python {sysconfig.get_python_version()}", [python]
    for wheel in sorted(distributions(), key=lambda wheel: wheel.name.lower()):
        is_held = any(str(Path(file.locate())) in sources for file in wheel.files or ())
        if wheel.name == "pyinstaller" or (is_held and wheel.name != "chatdesk"):  # the program is its loader
            yield f"{wheel.name} {wheel.version}", texts_of(wheel)
    for library in sorted(filter(contents.is_systems, sources)):
        if contents.BROUGHT.match(name := Path(library).name):
            yield name, [Path("/usr/share/doc", contents.debian_package(name), "copyright")]


def _joined(texts: list[Path]) -> str:
    return "\n\n".join(path.read_text(encoding="utf-8", errors="replace").strip("\n") for path in texts)
