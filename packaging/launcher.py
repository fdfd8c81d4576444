"""What a bundle's program runs first. Keep its imports light: every launch and every child waits for them."""

import os
import sys
from collections.abc import MutableMapping

# What PyInstaller puts the bundle's folder into.
_SEARCH_PATHS = ("LD_LIBRARY_PATH", "PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


def forget_bundle(environment: MutableMapping[str, str], folder: str) -> None:
    """The programs that we start must load their own libraries. Our loader has read these already."""
    for name in _SEARCH_PATHS:
        entries = environment.get(name, "").split(os.pathsep)
        if len(kept := [entry for entry in entries if not entry.startswith(folder)]) < len(entries):
            del environment[name]
            environment.update({name: os.pathsep.join(kept)} if kept else {})
    for name in list(environment):
        if name.startswith("_PYI_") or name == "LD_LIBRARY_PATH_ORIG":
            del environment[name]


def main() -> None:
    folder = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
    forget_bundle(os.environ, folder)
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(folder)  # unlike PyInstaller's way, this one is not inherited
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Windows, with no console
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if sys.argv[1:2] == ["--child"]:  # see `children.command`
        import runpy

        del sys.argv[:2]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        import chatdesk.__main__  # noqa: F401


if __name__ == "__main__":
    main()
