"""A file appears whole or not at all."""

import errno
import json
import os

import pytest

from chatdesk.files.writing import ExistsError, write_file
from chatdesk.model import UserError


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def pieces():
        yield "new"
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "file").write_text("old")
    with pytest.raises(UserError, match=r"Could not write .*file: No space left"):
        write_file(path, pieces())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_not_replaced_unasked(tmp_path):
    def pieces():
        path.write_text("theirs")
        yield "ours"

    with pytest.raises(ExistsError):
        write_file(path := tmp_path / "file", pieces(), overwrite=False)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.skipif(os.name != "posix", reason="links need a privilege")
def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to("file")
    write_file(link, ["灯\n"])
    assert link.is_symlink()
    assert (tmp_path / "file").read_bytes() == "灯\n".encode()


def test_half_an_emoji_survives_in_json(tmp_path):
    write_file(tmp_path / "file", [json.dumps("\ud83d", ensure_ascii=False)])
    assert json.loads((tmp_path / "file").read_bytes()) == "\ud83d"
