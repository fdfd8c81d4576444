"""PyInstaller's recipe for the folder bundle."""

import sys

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)  # noqa: F821
import contents
import notices
from project import HERE, ICONS, IDENTIFIER, NOTICES, ROOT, VERSION

modules, files = contents.our_modules(), contents.our_files() + copy_metadata("chatdesk")
for package in contents.WHOLE_PACKAGES:
    modules += collect_submodules(package, lambda name: not name.endswith(("__main__", "pytest_plugin")))
    files += collect_data_files(package)

found = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(ROOT)],
    hiddenimports=modules,
    datas=files,
    excludes=list(contents.UNUSED_MODULES),
    noarchive=contents.IS_LEAN,
)
scripts, binaries, data = (
    [entry for entry in entries if contents.is_used(entry) and not entry[0].endswith("direct_url.json")]
    for entries in (found.scripts, found.binaries, found.datas)
)
notices.write([*found.pure, *binaries, *data])
archive = PYZ(found.pure)


def program(name, **options):
    return EXE(archive, scripts, name=name, exclude_binaries=True, upx=False, **options)


if sys.platform == "win32":
    from for_windows import version_file

    looks = {"icon": str(ICONS / "chatdesk.ico"), "version": str(version_file())}
    programs = [program("chatdesk", console=True, **looks), program("chatdeskw", console=False, **looks)]
else:
    programs = [program("chatdesk", console=sys.platform != "darwin")]
data.append((NOTICES.name, str(NOTICES), "DATA"))
folder = COLLECT(*programs, binaries, data, name="chatdesk", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="chatdesk.app",
        icon=str(ICONS / "chatdesk.icns"),
        bundle_identifier=IDENTIFIER,
        version=VERSION,
        info_plist={
            "CFBundleAllowMixedLocalizations": True,  # or the system's dialogs would stay English
            "CFBundleVersion": VERSION,
            "LSApplicationCategoryType": "public.app-category.productivity",
            "LSMinimumSystemVersion": "15.0",  # the oldest for which every wheel is made
            "NSLocalNetworkUsageDescription": "To reach the model servers and tools that you set up.",
        },
    )
