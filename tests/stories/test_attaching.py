import asyncio
import json

import pytest
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog

from chatdesk.model import Model, UserError
from chatdesk.store import parts
from tests.files.samples import SCAN, pdf, picture


@pytest.fixture
def tray(user):
    return user.pane.composer.tray


@pytest.fixture
def file(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def chips(user, *expected):
    """Wait until there are just these, each named by its start."""

    def match():
        names = [chip.accessibleName() for chip in shown.values()]
        assert len(names) == len(expected) and all(map(str.startswith, names, expected, strict=True)), names

    shown = user.pane.composer.tray.chips.shown
    user.qtbot.waitUntil(match, timeout=15_000)
    return list(shown.values())


def stored(user):
    return [user.db.read(parts.blob, each.hash) for each in user.awaits(user.pane.composer.tray.ready())]


def copies(text="", image=None, paths=()):
    data = QMimeData()
    if paths:
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    if text:
        data.setText(text)
    if image:
        data.setImageData(QImage.fromData(image))
    QApplication.clipboard().setMimeData(data)


def test_picking_previewing_saving_and_removing_by_keyboard(user, tray, file, tmp_path):
    data = "姓名,年龄\r\n张三,30\r\n".encode("gbk")
    user.presses("Ctrl+O")
    user.chooses_path(file("<b>people.csv", data))
    chips(user, "<b>people.csv, As text")
    assert stored(user) == [data] and user.pane.composer.send.isEnabled()

    user.presses("Tab", "Return")
    preview = user.dialog()
    user.waits_until(lambda: "姓名,年龄\n张三,30\n</file>" in preview.words.toPlainText())
    user.answers("Save as…")
    assert isinstance(user.dialog(), QFileDialog)
    user.chooses_path(tmp_path / "copy.csv")
    user.waits_until((tmp_path / "copy.csv").exists)
    assert (tmp_path / "copy.csv").read_bytes() == data

    user.presses("Esc", "Delete")
    assert tray.is_empty and not user.pane.composer.send.isEnabled() and user.pane.composer.editor.hasFocus()


def test_a_text_that_is_too_long_to_send_can_still_be_previewed(user, tray, file):
    user.drops(file("long.txt", "".join(f"第 {number} 行\n" for number in range(60_000)).encode()))
    tray.set_model(Model("small", context=1000))
    (chip,) = chips(user, "long.txt, long.txt takes about")
    user.clicks(chip)
    preview = user.dialog()
    user.waits_until(lambda: preview.words.toPlainText().startswith('<file name="long.txt">\n第 0 行\n'))
    user.clicks(
        next(each for each in preview.findChildren(QAbstractButton) if each.accessibleName() == "Next page")
    )
    user.waits_until(lambda: "第 3000 行" in preview.words.toPlainText())
    assert "this model holds 1,000" in preview.text.text()


def test_a_pdfs_chip_follows_its_pages_and_the_model(user, tray, file):
    user.drops(file("a.pdf", pdf("One", SCAN, SCAN)))
    (chip,) = chips(user, "a.pdf, As text and page images")
    user.presses("Tab", "Tab", "Return")
    user.sends("2-9")
    user.waits_to_see("a.pdf has no page 9")
    user.presses("Backspace")
    user.sends("3")
    chips(user, "a.pdf, As page images")
    assert (chip.pages.caption, tray.files[0].pages) == ("Pages 2-3", "2-3")

    user.clicks(chip)
    user.waits_to_see("Page 2 of 2-3")
    user.presses("Right")
    user.waits_to_see("Page 3 of 2-3")
    assert not user.dialog().picture.pixmap().isNull()
    user.presses("Esc")

    tray.set_model(Model("reader", reads_pdf=True))
    chips(user, "a.pdf, As the file")
    tray.set_model(Model("blind", sees=False))
    with pytest.raises(UserError, match="is a scan, and this model cannot see"):
        user.awaits(tray.ready())


def test_each_file_that_cannot_go_says_why_until_it_is_removed(user, tray, file, tmp_path):
    user.drops(file("locked.pdf", pdf("x", locked=True)), tmp_path / "gone.txt", file("fine.txt", b"Fine"))
    locked, gone, _ = chips(user, "locked.pdf, locked.pdf is locked", "gone.txt, Could not", "fine.txt, As")
    assert "locked with a password" in user.screen() and "Could not read gone.txt" in user.screen()
    with pytest.raises(UserError, match="locked"):
        user.awaits(tray.ready())
    user.clicks(locked.remove)
    user.clicks(gone.remove)
    assert stored(user) == [b"Fine"]


def test_pasting_images_and_files(user, tray, file):
    copies("https://example.test/red.png", picture())
    user.presses("Ctrl+V")
    copies("1\t2", picture())  # as a spreadsheet does
    user.presses("Ctrl+V")
    copies(paths=[file("notes.md", b"Notes")])
    user.presses("Ctrl+V")
    image, _ = chips(user, "Pasted image.png, As an image", "notes.md, As text")
    assert user.draft() == "1\t2"
    user.waits_until(lambda: image.grab().toImage().pixelColor(26, 26).name() == "#ff0000")


def test_a_long_paste_is_attached_and_can_be_put_back(user, tray, server):
    user.chats(server, "Hi", "Hello")
    long, huge = "a line 一\n" * 3000, "word " * 200_000
    copies(long)
    user.presses("Ctrl+V", "Ctrl+Up")
    copies(huge)
    user.presses("Ctrl+V")  # in the transcript
    first, second = chips(user, "Pasted text.txt, As text", "Pasted text 2.txt, As text")
    assert user.draft() == "" and not second.to_text.isVisible()
    user.clicks(first.to_text)
    user.waits_until(lambda: user.draft() == long)
    assert [each.name for each in tray.files] == ["Pasted text 2.txt"]


def test_a_dropped_export_can_be_attached_instead(user, tray, file):
    export = json.dumps({"messages": [{"role": "user", "content": "Hi"}]}).encode()
    user.drops(file("package.json", b'{"name": "x"}'), file("a.json", export), file("b.jsonl", export))
    chips(user, "package.json, As text")
    assert "a.json" in user.dialog().text.text() and "b.jsonl" in user.dialog().text.text()
    user.answers("Attach instead")
    assert stored(user) == [b'{"name": "x"}', export, export] and user.sidebar() == []


def test_many_chips_wrap_and_too_many_are_refused(user, tray, file):
    user.drops(*(file(f"{n}.txt", b"Number %d" % n) for n in range(51)))
    user.waits_to_see("at most 50 files")
    shown = chips(user, *(f"{n}.txt, As text" for n in range(50)))
    assert all(chip.geometry().right() < tray.width() for chip in shown) and tray.height() < 250
    shown[-2].remove.setFocus()
    user.presses("Tab")
    assert shown[-1].hasFocus() and not shown[-1].visibleRegion().isEmpty()


def test_a_file_that_is_still_being_read_stays_out_of_the_next_chat(user, tray, server):
    user.chats(server, "Hi", "Hello")
    tray.add("slow.txt", asyncio.Future)
    chips(user, "slow.txt, Reading…")
    user.sends("Read this")
    user.presses("Ctrl+N")
    user.waits_to_see("not attached: slow.txt")
    assert tray.is_empty and user.transcript() == [] and len(server.requests) == 1


def test_files_outlast_a_restart_and_can_be_sent_alone(user, server, file):
    user.drops(file("notes.txt", "Grüße".encode("utf-16")), file("red.bmp", picture(kind="BMP")))
    chips(user, "notes.txt, As text", "red.bmp, As an image")
    user.quits()
    user.opens_the_app(server)
    server.will_say("Seen")
    user.presses("Return")
    user.waits_to_see("Seen")
    sent = json.dumps(server.requests[-1].body, ensure_ascii=False)
    assert "Grüße" in sent and "data:image/png;base64," in sent and user.pane.composer.tray.is_empty
