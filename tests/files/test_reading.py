import os

import pytest

from chatdesk.files.pages import parse, spell
from chatdesk.files.reading import ATTACHMENT_LIMIT, decode, read_file
from chatdesk.model import UserError

GERMAN, CHINESE = "Grüße aus München\n“Schön”\n", "姓名,年龄\n张三,30\n李四,25\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((each, GERMAN) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        *((each, CHINESE) for each in ("utf-8", "utf-16", "utf-32", "gbk")),
        ("gbk", "# 计算总和\ndef add(a, b):\n    return a + b\n"),
        ("shift_jis", "名前,年齢\n田中,30\n"),
        ("big5", "今天天氣很好，我們一起去公園散步吧。"),
        ("cp1251", "Привет, как дела?"),
        ("cp1252", "El niño comió en São Paulo"),
        ("utf-8", "€"),
        ("utf-8", "\x1b[31mfailed\x1b[0m\n" * 9),
        pytest.param("utf-8", "plain\n" * 100_000 + "é", id="late"),
    ],
)
def test_text_is_read_as_it_was_saved(encoding, text):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


def test_binary_is_not_text():
    assert decode(bytes(range(256)) * 4) is None


def test_only_a_plain_file_within_the_limit_is_read(tmp_path):
    (tmp_path / "fine").write_bytes(b"fine")
    assert read_file(tmp_path / "fine") == b"fine"
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(ATTACHMENT_LIMIT + 1)
    (tmp_path / "box").mkdir()
    causes = {"gone": "No such file", "huge": "50 MiB", "box": "a folder"}
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "fifo")
        causes["fifo"] = "a pipe"
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name}.*{cause}"):
            read_file(tmp_path / name)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", "1-9"),
        (" 7, 1 – 3,2 ", "1-3, 7"),
        ("１－２，５", "1-2, 5"),
        ("8- , -2", "1-2, 8-9"),
        ("2 to 4 6", "2-4, 6"),
    ],
)
def test_a_page_range_is_taken_as_people_type_it(typed, meant):
    assert spell(parse("a", typed, 9)) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("0", "no page 0"),
        ("2-10", "no page 10"),
        ("5-2", "backwards"),
        ("1-2-3", "not a"),
        ("9" * 30, "not a"),
    ],
)
def test_a_wrong_page_range_is_explained(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse("a", typed, 9)


def test_one_chinese_comment_decides_the_encoding_of_a_file_of_code():
    source = "import os\n" * 50 + "# 读取文件\n"
    assert decode(source.encode("gbk")) == source
