"""Builds the last commit, installs it in a Debian that has no Python, and runs proof.py on it. As root."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = ("debootstrap", "lintian", "appstreamcli", "desktop-file-validate", "weston", "Xvfb", "xdotool")
# Whatever is mounted or started in it ends with it.
APART = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def build(work):
    """The release, and one that only calls itself newer."""
    source, project = work / "source", work / "source/pyproject.toml"
    for name in ("source", "release", "newer"):
        shutil.rmtree(work / name, ignore_errors=True)
    source.mkdir()
    run("tar", "-xC", source, input=subprocess.check_output(["git", "archive", "HEAD"], cwd=ROOT))
    run(sys.executable, source / "packaging/build.py")
    (source / "dist").rename(work / "release")
    project.write_text(re.sub(r'(?m)^(version = ".*)"', r'\1.1"', project.read_text(), count=1))
    hurry = os.environ | {"DPKG_DEB_COMPRESSOR_LEVEL": "0"}
    run(source / "build/venv/bin/python", source / "packaging/assemble.py", env=hurry)
    (source / "dist").rename(work / "newer")


def install(work, suite):
    """With nothing that it only recommends. gio, which starts a desktop entry, is the one addition."""
    base, root, archives = work / suite, work / "root", work / "archives"
    if not base.exists():
        shutil.rmtree(root, ignore_errors=True)
        run("debootstrap", "--variant=minbase", suite, root, stdout=subprocess.DEVNULL)
        root.rename(base)
    shutil.rmtree(root, ignore_errors=True)
    run("cp", "-a", base, root)
    for name in ("etc/hosts", "etc/resolv.conf"):
        shutil.copyfile(f"/{name}", root / name)
    for name in ("release", "newer"):
        shutil.copyfile(*(work / name).glob("*.deb"), root / f"srv/{name}.deb")
    archives.mkdir(exist_ok=True)
    apt = "apt-get -qq -o Dpkg::Options::=--force-unsafe-io --no-install-recommends"
    script = f"""mount --bind "$1" "$0/var/cache/apt/archives" && mount --rbind /dev "$0/dev" &&
        mount -t proc proc "$0/proc" &&
        chroot "$0" sh -c '{apt} update && {apt} install /srv/release.deb libglib2.0-bin'"""
    environment = {"PATH": "/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"}
    run(*APART, "sh", "-c", script, root, archives, env=environment, stdout=subprocess.DEVNULL)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.packaging", description=__doc__)
    parser.add_argument("--model", required=True, help="a folder for the built-in engine")
    parser.add_argument("--llama-server", required=True, help="the program")
    parser.add_argument("--gguf", required=True, help="a model for it that takes the ChatML template")
    parser.add_argument("--work", type=Path, default=ROOT / "build/proof", help="keeps Debian between runs")
    parser.add_argument("--suite", default="bookworm", help="Debian's release")
    parser.add_argument("--reuse", action="store_true", help="take the packages of the last run")
    options, for_pytest = parser.parse_known_args()
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        parser.error(f"it needs {', '.join(missing)}")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if not options.reuse:
        build(work)
    install(work, options.suite)
    paths = {
        f"PROOF_{name.upper()}": getattr(options, name) for name in ("work", "model", "llama_server", "gguf")
    }
    environment = os.environ | {name: str(Path(path).resolve()) for name, path in paths.items()}
    offline = [*APART, "--net", "sh", "-c", 'ip link set lo up && "$@"; exit $?', "-"]
    pytest = [sys.executable, "-m", "pytest", "-v", Path(__file__).with_name("proof.py"), *for_pytest]
    return subprocess.call([*offline, *pytest], cwd=ROOT, env=environment)


if __name__ == "__main__":
    sys.exit(main())
