"""A disk that is really full, and a folder that is really read-only."""

import os
import shutil
import subprocess
import sys

import pytest

from chatdesk.store.database import WriteError
from tests.store.harness import ROOT

resource = pytest.importorskip("resource")

_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def test_writing_works_again_once_files_may_grow(store):
    store.say("a", "before")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, before[1]))
    try:
        with pytest.raises(WriteError, match="full"):
            store.say("a", "long " * 200_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    store.say("a", "after")
    assert store.texts("a") == ["before", "after"]
    store.check()


@pytest.mark.parametrize(
    "story",
    [
        "filling_up",
        "full_at_launch",
        "read_only_at_launch",
        "read_only_after_a_crash",
        "read_only_at_first",
        "no_room_for_temporary_files",
    ],
)
def test_on_a_small_disk(story, tmp_path):
    if not shutil.which("unshare") or subprocess.call([*_OWN_MOUNTS, "mount", "-t", "tmpfs", "x", tmp_path]):
        pytest.skip("This system lets no test mount a disk of its own")
    command = [*_OWN_MOUNTS, sys.executable, "-m", "tests.store.small_disk", story, tmp_path]
    assert subprocess.call(command, cwd=ROOT, env=os.environ | {"SQLITE_TMPDIR": str(tmp_path)}) == 0
