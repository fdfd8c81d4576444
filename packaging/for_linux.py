"""Wraps the bundle as a .deb and as a portable .tar.gz."""

import gzip
import os
import platform
import shutil
import subprocess
import tarfile
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path
from string import Template

import contents
import icons
from project import BUNDLE, DIST, HERE, ICONS, IDENTIFIER, NOTICES, ROOT, SUMMARY, VERSION, WORK

_TREE = WORK / "debian" / "chatdesk"  # where dpkg's tools expect a package's files
_OPTIONAL = ("libqgtk3.so",)  # Qt does without it where there is no GTK


def wrap() -> list[Path]:
    os.umask(0o022)
    pythons = [*BUNDLE.glob("*/libpython*"), *BUNDLE.rglob("lib-dynload/*")]
    _output("strip", "--strip-unneeded", *pythons)
    _output("patchelf", "--remove-rpath", *pythons)  # it may name a folder of the builder's
    for path in (BUNDLE, *BUNDLE.rglob("*")):
        path.chmod(0o755 if path.is_dir() or path == BUNDLE / "chatdesk" else 0o644)
    return [_deb(), _portable()]


def _portable() -> Path:
    target = DIST / f"chatdesk-{VERSION}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(target, "w:gz", compresslevel=6) as archive:
        archive.add(BUNDLE, "chatdesk", filter=_as_roots)
    return target


def _as_roots(file: tarfile.TarInfo) -> tarfile.TarInfo:
    file.uid, file.gid, file.uname, file.gname = 0, 0, "root", "root"
    return file


def _deb() -> Path:
    shutil.copytree(BUNDLE, _TREE / "usr/lib/chatdesk", symlinks=True)
    _place("usr/bin/chatdesk").symlink_to("../lib/chatdesk/chatdesk")
    _place(f"usr/share/doc/chatdesk/{NOTICES.name}").symlink_to(
        f"../../../lib/chatdesk/_internal/{NOTICES.name}"
    )
    shutil.copyfile(icons.SOURCE, _place("usr/share/icons/hicolor/scalable/apps/chatdesk.svg"))
    for size in icons.SIZES:
        shutil.copyfile(
            ICONS / f"{size}.png", _place(f"usr/share/icons/hicolor/{size}x{size}/apps/chatdesk.png")
        )
    for name, place in {
        "chatdesk.desktop": "usr/share/applications/chatdesk.desktop",
        "metainfo.xml": f"usr/share/metainfo/{IDENTIFIER}.metainfo.xml",
        "chatdesk.1": "usr/share/man/man1/chatdesk.1.gz",
        "changelog": "usr/share/doc/chatdesk/changelog.gz",
        "copyright": "usr/share/doc/chatdesk/copyright",
        "lintian-overrides": "usr/share/lintian/overrides/chatdesk",
    }.items():
        text = _filled(name)
        _place(place).write_bytes(gzip.compress(text, 9, mtime=0) if place.endswith(".gz") else text)
    files = [path for path in sorted(_TREE.rglob("*")) if path.is_file() and not path.is_symlink()]
    _place("DEBIAN/md5sums").write_text(
        _output("md5sum", *(path.relative_to(_TREE) for path in files), cwd=_TREE)
    )
    architecture = _output("dpkg", "--print-architecture").strip()
    size = sum(path.stat().st_size for path in files) // 1024
    control = _filled("control", architecture=architecture, size=str(size), depends=_depends(files))
    _place("DEBIAN/control").write_bytes(control)
    target = DIST / f"chatdesk_{VERSION}_{architecture}.deb"
    _output("dpkg-deb", "--root-owner-group", "-Zxz", "--build", _TREE, target)
    return target


def _depends(files: list[Path]) -> str:
    """The packages, with their oldest versions, that hold the symbols which our binaries use."""
    binaries = [path for path in files if ".so" in path.suffixes and path.name not in _OPTIONAL]
    binaries.append(_TREE / "usr/lib/chatdesk/chatdesk")
    (WORK / "debian" / "control").touch()
    options = ["-O", "--warnings=0", "--ignore-missing-info", f"-l{_TREE}/usr/lib/chatdesk/_internal"]
    options.append(f"-L{HERE / 'linux' / 'shlibs'}")
    options += (f"-x{contents.debian_package(path.name)}" for path in files if _is_brought(path))
    return _output("dpkg-shlibdeps", *options, *binaries).strip().removeprefix("shlibs:Depends=")


def _is_brought(path: Path) -> bool:
    return path.parent.name == "_internal" and bool(contents.BROUGHT.match(path.name))


def _filled(name: str, **more: str) -> bytes:
    now = datetime.now(UTC)
    template = Template((HERE / "linux" / name).read_text(encoding="utf-8"))
    return template.substitute(
        more,
        version=VERSION,
        summary=SUMMARY,
        identifier=IDENTIFIER,
        maintainer="The chatdesk contributors <nobody@chatdesk.example>",  # Debian demands an address
        day=now.date(),
        time=format_datetime(now),
        licence=(ROOT / "LICENSE").read_text(encoding="utf-8").strip(),
    ).encode()


def _place(name: str) -> Path:
    (_TREE / name).parent.mkdir(parents=True, exist_ok=True)
    return _TREE / name


def _output(*command: str | Path, cwd: Path = WORK) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)
