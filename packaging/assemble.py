"""The steps of a build, which run in the environment that build.py has made."""

import shutil
import subprocess
import sys

import icons
from project import DIST, HERE, WORK

if sys.platform == "win32":
    from for_windows import wrap
elif sys.platform == "darwin":
    from for_macos import wrap
else:
    from for_linux import wrap


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    DIST.mkdir(exist_ok=True)
    icons.draw()
    options = ["--log-level=WARN", f"--distpath={WORK}", f"--workpath={WORK / 'pyinstaller'}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, HERE / "chatdesk.spec"], check=True)
    for made in wrap():
        print(f"{made}  {made.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
