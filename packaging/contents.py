"""What goes into a bundle and what stays out, by rule."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path, PurePath

from project import ROOT

Entry = tuple[str, str, str]  # PyInstaller's: the name in the bundle, the source, and the kind

_PACKAGE = ROOT / "chatdesk"
# They import their own parts by name or from compiled code, or read files that lie beside them.
WHOLE_PACKAGES = ("anyio", "chardet", "latex2mathml", "ziafont", "ziamath")
UNUSED_MODULES = (
    *("_distutils_hack", "cffi", "curses", "lxml.objectify", "packaging", "PIL.ImageQt", "pydoc_data"),
    *("readline", "setuptools", "tkinter", "unittest"),
)
_UNUSED_QT = re.compile(
    r"""Qt6?(EglFS|EglFs|Pdf|Qml|Quick|VirtualKeyboard|WlShell) | opengl32sw
    | plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | plugins/.*/(lib)?q(direct2d|eglfs|linuxfb|minimal|pdf|tvirtualkeyboard|vkkhrdisplay|vnc)
    | plugins/wayland-graphics-integration-client/.*-server
    | plugins/wayland-shell-integration/(?!libxdg-shell)""",
    re.VERBOSE,
)
# Linux's libraries stay the system's, which keeps them mended and in step with its drivers. These are the
# exceptions: many desktops lack them, or have them too old or under another name.
BROUGHT = re.compile(r"lib(bz2|sqlite3|xcb-(cursor|icccm|image|keysyms|render-util|util)\.)")
# A lean bundle starts sooner: its modules lie unpacked, and it does without PyInstaller's start-up hooks,
# which import Qt and more into every process. That has been proved on Linux only.
IS_LEAN = sys.platform == "linux"


def our_modules() -> list[str]:
    paths = (path.relative_to(ROOT).with_suffix("") for path in _PACKAGE.rglob("*.py"))
    return sorted(".".join(path.parts).removesuffix(".__init__") for path in paths)


def our_files() -> list[tuple[str, str]]:
    """Each with its folder in the bundle."""
    files = (path for path in _PACKAGE.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc"))
    return [(str(path), str(path.parent.relative_to(ROOT))) for path in files]


def is_systems(source: str) -> bool:
    """Whether a file comes neither from Python, nor from a wheel, nor from us."""
    path, homes = Path(source), [str(ROOT), sysconfig.get_path("stdlib"), sysconfig.get_path("platlib")]
    return sys.platform == "linux" and path.is_absolute() and not any(map(path.is_relative_to, homes))


def debian_package(library: str) -> str:
    return subprocess.check_output(["dpkg-query", "--search", f"*/{library}"], text=True).split(":")[0]


def is_used(entry: Entry) -> bool:
    name, source, kind = entry
    path = PurePath(name)
    if kind == "BINARY" and is_systems(source):
        return name.startswith("libpython") or bool(BROUGHT.match(name))
    if "PySide6" in path.parts and path.suffix == ".qm":
        return path.stem in {f"qtbase_{language}" for language in _languages()}
    return not (IS_LEAN and name.startswith("pyi_rth_")) and not _UNUSED_QT.search(path.as_posix())


def _languages() -> set[str]:
    """Those that we are translated into, going by the names of our resources."""
    names = (str(path.relative_to(_PACKAGE)) for path in (_PACKAGE / "resources").rglob("*"))
    return {language for name in names for language in re.findall(r"[a-z]{2}_[A-Z]{2}", name)}
