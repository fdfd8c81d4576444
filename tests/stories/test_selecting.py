from PySide6.QtCore import QObject, QPoint, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QFileDialog

from chatdesk.model import Role, Text
from chatdesk.store import chats, messages


def copied(user):
    QApplication.clipboard().clear()
    user.presses("Ctrl+C")
    user.waits_until(QApplication.clipboard().text)
    return QApplication.clipboard().text()


def test_dragging_selects_across_blocks_and_messages(user, server):
    user.chats(server, "My long question", "First **bold** part.\n\nSecond part.")
    user.drags(user.point_at("long"), user.point_at("Second", after=True))
    assert copied(user) == "long question\n\nFirst bold part.\n\nSecond"
    assert "<strong>bold</strong>" in QApplication.clipboard().mimeData().html()


def test_offsets_are_right_after_emoji(user, server):
    user.chats(server, "Go", "😀😀 👨‍👩‍👧 target 𝒳 rest")
    user.drags(user.point_at("target"), user.point_at("𝒳", after=True))
    assert copied(user) == "target 𝒳"


def test_double_triple_and_shift_click(user, server):
    user.chats(server, "Go", "😀 alpha beta gamma\n\ndelta epsilon")
    user.clicks_at(user.point_at("eta"), times=2)
    assert copied(user) == "beta"
    user.clicks_at(user.point_at("lta"), times=3)
    assert copied(user) == "delta epsilon"
    user.clicks_at(user.point_at("gamma"))
    user.clicks_at(user.point_at("delta", after=True), Qt.KeyboardModifier.ShiftModifier)
    assert copied(user) == "gamma\n\ndelta"


def test_select_all_takes_what_is_out_of_sight_with_formulas_as_tex(user, server):
    body = "\n\n".join(f"Line {n}" for n in range(300))
    user.chats(server, "Go", f"So $x^2$ holds.\n\n{body}")
    user.presses("Ctrl+Up", "Ctrl+A")
    assert copied(user) == f"Go\n\nSo $x^2$ holds.\n\n{body}"


def test_a_folded_system_prompt_is_copied_only_once_it_shows(user):
    def fill(db):
        chats.touch(db, "imported", "Imported")
        messages.add(db, "imported", Role.SYSTEM, [Text("Be brief.")])
        messages.add(db, "imported", Role.USER, [Text("Hello")])

    user.awaits(user.db.write(fill))
    user.window.workspace.open_chat("imported")
    user.presses("Ctrl+Up", "Ctrl+A")
    assert copied(user) == "Hello"
    user.clicks_control("System prompt")
    assert copied(user) == "Be brief.\n\nHello"


def test_a_selection_survives_streaming(user, server):
    reply = server.will_stream().say("Keep these words")
    user.sends("Go")
    user.waits_to_see("words")
    user.drags(user.point_at("these"), user.point_at("words", after=True))
    reply.say(" and more", "\n\nAnother line" * 100).finish()
    user.waits_for_the_reply()
    assert copied(user) == "these words"


def test_dragging_past_the_edge_scrolls(user, server):
    user.chats(server, "Start", "\n\n".join(f"Line {n}" for n in range(60)))
    above = QPoint(0, -200)
    user.drags(user.point_at("Line 58", after=True), above, release=False)
    user.waits_until(lambda: user.view.marks.head.depth == 0)
    user.releases(above)
    assert copied(user).endswith("\n\n".join(f"Line {n}" for n in range(59)))


def test_the_menu_fits_what_is_under_it(user, server):
    user.chats(
        server, "Go", "A [site](https://a.test/x) **here**\n\n```\nls -l\n```\n\n|h|i|\n|-|-|\n|=1+1|two|"
    )
    for text, title, expected in (
        ("ite", "Copy link", "https://a.test/x"),
        ("ls -l", "Copy code", "ls -l"),
        ("two", "Copy table", "h\ti\n'=1+1\ttwo"),
    ):
        user.right_clicks(user.point_at(text))
        assert {"Copy link", "Copy code", "Copy table", "Copy selection"} & set(user.menu()) == {title}
        user.picks(title)
        user.waits_for_clipboard(expected)
    user.right_clicks(user.point_at("here"))
    user.picks("Copy as plain text")
    user.waits_until(lambda: QApplication.clipboard().text().startswith("A site here\n"))


def test_quoting_a_selection_and_typing_on(user, server):
    user.chats(server, "Go", "One claim. Another claim.")
    user.drags(user.point_at("Another"), user.point_at("Another claim.", after=True))
    user.right_clicks(user.point_at("Another"))
    user.picks("Quote in reply")
    user.waits_until(user.draft)
    user.types("Why?")
    assert user.draft() == "> Another claim.\n\nWhy?"


def test_typing_in_the_transcript_goes_to_the_composer(user, server):
    user.chats(server, "Go", "Text")
    user.clicks_at(user.point_at("Text"))
    user.types("a")
    user.types("b")
    assert user.draft() == "ab"


def test_a_code_cards_buttons(user, server, tmp_path):
    user.chats(server, "Go", "```python\nprint('中')\n```")
    user.clicks_control("Save as")
    dialog = user.window.findChild(QFileDialog)
    assert dialog.selectedFiles()[0].endswith("code.py")
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    saved = tmp_path / "code.py"
    user.waits_until(lambda: saved.exists() and saved.read_text(encoding="utf-8") == "print('中')\n")


def test_a_click_opens_a_web_link_and_no_other(user, server, request):
    class Browser(QObject):
        @Slot(QUrl)
        def visit(self, url):
            opened.append(url.toString())

    opened, browser = [], Browser()
    for scheme in ("https", "file"):
        QDesktopServices.setUrlHandler(scheme, browser, "visit")
        request.addfinalizer(lambda scheme=scheme: QDesktopServices.unsetUrlHandler(scheme))
    user.chats(server, "Go", "[local thing](file:///nothing) and [web page](https://a.test/)")
    user.clicks_at(user.point_at("thing"))
    user.clicks_at(user.point_at("page"))
    assert opened == ["https://a.test/"]
