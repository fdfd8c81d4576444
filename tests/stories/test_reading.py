"""Scrolling, finding, zooming, and what is painted."""

import asyncio
import weakref

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication

from chatdesk.model import Bookmark, Position, Role, Text
from chatdesk.store import chats, long_text, messages
from chatdesk.ui import theme
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.bubble import HEAD
from tests.hostile import HOSTILE

LINES = "".join(f"Paragraph {n}.\n\n" for n in range(200))
MIXED = (
    "# Title\n\nSome **bold**, `code` and 中文 😀.\n\n- one\n  - two\n\n> quoted\n\n"
    "```python\ndef f():\n    return 'x'\n```\n\n| a | b |\n|---|--:|\n| 1 | a much longer cell |\n\n"
)


def open_long_chat(user, count):
    def fill(db):
        chats.touch(db, "long", "Long")
        for n in range(count):
            messages.add(db, "long", Role.ASSISTANT if n % 2 else Role.USER, [Text(f"Message {n}.")])

    user.awaits(user.db.write(fill))
    user.window.workspace.open_chat("long")


def is_as_if_painted_afresh(user):
    patched, viewport = user.pixels(), user.view.viewport()
    area = QRect(viewport.mapTo(user.window, QPoint()), viewport.size())
    viewport.repaint()  # the window's own would leave out this opaque child
    return patched.copy(area) == user.pixels().copy(area)


def test_the_view_follows_a_reply_only_from_the_bottom(user, server):
    reply = server.will_stream().say(LINES)
    user.sends("Go")
    user.waits_to_see("Paragraph 199.")
    assert not user.view.latest.isVisible()

    user.swipes(-1000)
    area = QRect(user.view.mapTo(user.window, QPoint()), user.view.viewport().size())
    before = user.pixels().copy(area)
    reply.say(LINES, "The end").finish()
    user.waits_for_the_reply()
    assert user.pixels().copy(area) == before

    user.clicks(user.view.latest)
    assert "The end" in user.screen()


def test_a_huge_reply_is_held_once_and_let_go_with_its_chat(user, server):
    source = LINES * 100 + "The end"
    server.will_say(source)
    user.sends("Go")
    user.waits_for_the_reply()
    user.waits_to_see("The end")
    shown = user.view.branch.bubble(1).message.parts[0]
    assert user.awaits(user.view.branch.read(1, 2))[0].parts[0] is shown
    assert user.transcript() == ["Go", source]

    document = weakref.ref(user.view.branch.bubble(1).sections[0].document)
    user.presses("Ctrl+N")
    user.waits_until(lambda: document() is None)


@pytest.mark.parametrize("is_patient", [True, False])
def test_a_huge_message_is_read_beside_the_window_but_copied_whole_at_any_time(user, is_patient):
    source = "A paragraph, 中文 and all. " * 50_000 + "The end"
    user.awaits(user.db.write(chats.touch, "huge", "Huge"))
    user.awaits(user.db.write(messages.add, "huge", Role.ASSISTANT, [Text(source)]))
    user.window.workspace.open_chat("huge")
    assert user.view.stack.placed[-1].bubble.is_hollow
    if is_patient:
        user.waits_to_see("The end")
    user.pane.keyboard.copy()
    assert QApplication.clipboard().text() == source
    user.waits_to_see("The end")


def test_the_scroll_bar_counts_a_huge_message_that_is_out_of_sight(user):
    open_long_chat(user, 40)
    user.view.go_to(Bookmark(Position(20, HEAD)))
    user.presses("Ctrl+N")
    user.awaits(user.db.write(messages.add, "long", Role.ASSISTANT, [Text(LINES * 400)]))
    user.window.workspace.open_chat("long")
    bar = user.view.verticalScrollBar()
    user.waits_until(lambda: bar.value() < bar.maximum() / 100)
    assert "Message 20." in user.screen()


def test_a_huge_message_that_could_not_be_read_is_read_again(user, monkeypatch):
    user.awaits(user.db.write(chats.touch, "huge", "Huge"))
    user.awaits(user.db.write(messages.add, "huge", Role.ASSISTANT, [Text(LINES * 400)]))
    branch = Branch(user.db, "huge", lambda _: {})
    with monkeypatch.context() as patch:
        patch.setattr(long_text, "read", lambda *_: 1 / 0)
        assert branch.bubble(0, may_be_hollow=True).is_hollow
        user.waits_until(lambda: not branch.unloaded.is_reading)
        with pytest.raises(ZeroDivisionError):
            branch.bubble(0)
    assert branch.bubble(0).message.text == LINES * 400


def test_the_ring_crosses_a_very_long_text_in_steps(user, server):
    user.chats(server, "Go", LINES * 6 + "[A link](https://a.test)")
    user.presses("Ctrl+Up", "Ctrl+Down")
    assert user.view.stop.said == "Paragraph 199."
    user.presses("Ctrl+Down")
    assert user.view.stop.link == "https://a.test"


def test_a_touchpad_scrolls_by_the_pixel(user, server):
    user.chats(server, "Go", LINES)
    before = user.point_at("Paragraph 190.")
    user.swipes(-7)
    assert user.point_at("Paragraph 190.") - before == QPoint(0, 7)


def test_page_keys_home_and_end(user, server):
    user.chats(server, "Go", LINES)
    user.presses("PgUp")
    user.waits_to_see("Paragraph 170.")
    assert user.pane.composer.editor.hasFocus()
    user.presses("Ctrl+Up", "Home")
    assert "Go\nParagraph 0." in user.screen()
    user.presses("End")
    assert "Paragraph 199." in user.screen()


def test_the_scroll_bar_is_honest_in_a_chat_that_was_never_laid_out(user):
    open_long_chat(user, 2000)
    bar = user.view.verticalScrollBar()
    assert bar.value() == bar.maximum()
    bar.setValue(bar.maximum() // 4)
    assert "Message 500." in user.screen()
    assert bar.value() == pytest.approx(bar.maximum() / 4, rel=0.01)
    bar.setValue(0)
    assert "Message 0." in user.screen()


def test_a_chat_remembers_its_position(user, server):
    user.chats(server, "Go", LINES)
    user.swipes(-2900)
    where = user.point_at("Paragraph 90.")
    user.presses("Ctrl+N", "Ctrl+Tab")
    assert user.point_at("Paragraph 90.") == where
    user.restarts_the_app()
    assert user.point_at("Paragraph 90.") == where


def test_resizing_keeps_the_first_line_in_place(user, server):
    user.chats(server, "Go", "".join(f"Start {n}. {'word ' * 60}\n\n" for n in range(60)))
    user.swipes(-2000)
    first = user.view.stack.at(0).position
    user.window.resize(780, 700)
    user.waits_until(lambda: user.view.stack.width < 600)
    assert user.view.stack.at(0).position == first


def test_streaming_leaves_the_same_pixels_as_painting_afresh(user, server):
    reply, text = server.will_stream(), MIXED * 4
    user.sends("Go")
    user.waits_until(reply.asked.is_set)
    for end in range(23, len(text) + 23, 23):
        reply.say(text[end - 23 : end])
        user.waits_until(lambda end=end: user.view.branch.bubble(1).snapshot().text == text[:end])
        user.view.refresh()
        user.pixels()
    reply.finish()
    user.waits_for_the_reply()
    for pixels in (0, -37, -300, 120):
        user.swipes(pixels)
        assert is_as_if_painted_afresh(user)


@pytest.mark.parametrize(
    "text",
    [
        "Some **bold words**, `a chip that wraps` and [a link](https://example.com) in 中文 😀, かな. " * 12,
        "- [x] A task, *whose stress closes " + "only after several lines " * 9 + "at* last\n  and\n  on\n\n",
        "> Words of a quote " * 14 + "שלום (עולם) 12 " * 9 + "\n> | a |\n> |---|\n",
        "```js\n" + 'call(12, "text"); ' * 20 + "/* a\nlong\ncomment é */\nreturn\n" * 4 + "```\n",
        "One\ntwo\nthree\nand a heading\n===\n\n[late] is\na link\nafter all\n\n[late]: https://example.com\n",
        "Tall བསྒྲུབས ผู้ที่ Ẫ " * 30,
    ],
    ids=["paragraph", "item", "quote", "code", "afterthoughts", "tall letters"],
)
def test_each_frame_of_a_growing_block_is_as_if_painted_afresh(user, server, text):
    reply = server.will_stream()
    user.sends("Go")
    user.waits_until(reply.asked.is_set)
    for end in range(17, len(text) + 17, 17):
        reply.say(text[end - 17 : end])
        user.waits_until(lambda end=end: user.view.branch.bubble(1).snapshot().text == text[:end])
        user.view.refresh()
        assert is_as_if_painted_afresh(user), text[:end]


def test_reasoning_is_folded_until_opened(user, server):
    reply = server.will_stream().think("Let me see")
    user.sends("Why?")
    user.waits_to_see("Thinking…")
    assert "Let me see" not in user.screen()
    user.clicks_control("Thinking")
    reply.think(" about that").say("Because").finish()
    user.waits_to_see("Let me see about that\nBecause")
    assert "Thought for" in user.screen()


def test_a_wide_table_scrolls_sideways(user, server):
    cells = "|".join(f"column{n}" for n in range(40))
    user.chats(server, "Go", f"{cells}\n{'-|' * 40}\n{cells}")
    assert "column39" not in user.screen()
    user.swipes(across=10_000, at=user.point_at("column0"))
    assert user.point_at("column39", after=True).x() < user.view.width()


def test_formulas_are_set_and_a_broken_one_shows_its_source(user, server):
    user.chats(server, "Go", "$$\\frac{a}{b}$$\n\n$$\\frac{$$")
    user.waits_until(lambda: not any(placed.row.awaited for placed in user.view.stack.placed), seconds=60)
    good, broken = (
        placed.row
        for placed in user.view.stack.placed
        if placed.row.clip or (placed.row.piece and placed.bubble.message.depth)
    )
    assert not good.cells
    assert good.height > 30
    assert broken.cells


def test_formulas_that_race_past_are_set_once_the_reply_ends(user, server):
    reply = server.will_stream()
    user.sends("Go")
    for batch in range(10):
        reply.say(*(f"$$x_{{{batch}}}^{{{n}}}$$\n\n" for n in range(30)), f"Batch {batch}.\n\n")
        user.waits_to_see(f"Batch {batch}.")
    reply.finish()
    user.waits_for_the_reply()
    user.waits_until(lambda: not any(placed.row.awaited for placed in user.view.stack.placed), seconds=60)
    assert "x_{" not in user.screen()


def test_find_counts_and_visits_matches_that_were_never_laid_out(user):
    open_long_chat(user, 2000)
    user.presses("Ctrl+F")
    user.types("message 77")
    user.waits_to_see(" of 11")
    user.presses("Return")
    while "\n1 of 11" not in user.screen():
        user.presses("Return")
    assert "Message 77." in user.screen()
    user.presses("Shift+F3")
    assert "Message 779." in user.screen()
    user.presses("Esc")
    assert user.view.marks.hits == []
    assert user.pane.composer.editor.hasFocus()


def test_find_sees_shown_text_and_keeps_up_with_a_reply(user, server):
    reply = server.will_stream().say("a **bo**ld move")
    user.sends("Go")
    user.waits_to_see("bold")
    user.presses("Ctrl+F")
    user.types("bold")
    user.waits_to_see("1 of 1")
    reply.say(", BOLD indeed")
    user.waits_to_see("1 of 2")


def test_zoom_and_theme_are_remembered(user, server):
    user.chats(server, "Go", "Some text")
    usual = user.view.look.text.size
    user.presses("Ctrl++", "Ctrl+=")
    user.clicks(user.pane.header.more)
    user.picks("View", "Dark theme")
    user.restarts_the_app()
    assert user.view.look.text.size == usual * 1.25
    assert user.pixels().pixelColor(600, 400) == theme.DARK.page
    user.presses("Ctrl+0")
    assert user.view.look.text.size == usual


def test_a_formula_that_i_stop_keeps_its_backslashes(user, server):
    server.will_stream().say(r"So \(\int f\,d")
    user.sends("Go")
    user.waits_to_see("int f")
    user.presses("Esc")
    user.waits_to_see(r"So \(\int f\,d")
    user.right_clicks(user.point_at("So"))
    user.picks("Copy as plain text")
    user.waits_for_clipboard(r"So \(\int f\,d")


def test_a_new_theme_reaches_the_chat_on_the_screen(user, server):
    user.chats(server, "Go", "Some text")
    user.clicks(user.pane.header.more)
    user.picks("View", "Dark theme")
    inside = user.view.viewport().mapTo(user.window, user.point_at("Some text") - QPoint(6, 0))
    user.waits_until(lambda: user.pixels().pixelColor(inside) == theme.DARK.reply)


@pytest.mark.parametrize(
    "keys", [(), ("PgUp",), ("Ctrl+Up", "Ctrl+Up"), ("Ctrl+F", "Esc"), ("Ctrl+Shift+C",)]
)
def test_keys_work_while_the_last_chat_waits_to_be_shown(user, server, keys):
    user.chats(server, "Go", "Some **text**")
    user.quits()
    loaded = asyncio.Event()
    user.opens_the_app(before_showing=lambda: user.view.wait_for(loaded.wait()))
    user.types("Typed")
    assert (user.draft(), user.view.stack.placed) == ("Typed", [])
    user.presses(*keys)
    loaded.set()
    user.waits_until(user.view.viewport().isVisible)
    assert "Some text" in user.screen() and user.view.stack.bookmark is None


def test_a_minimised_window_lays_nothing_out_and_catches_up(user, server):
    reply = server.will_stream().say("Seen")
    user.sends("Go")
    user.waits_to_see("Seen")
    user.window.showMinimized()
    reply.say(" later").finish()
    user.waits_until(lambda: user.transcript()[-1] == "Seen later")
    assert "later" not in user.screen()
    user.window.showNormal()
    user.waits_to_see("Seen later")


@pytest.mark.parametrize("source", HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_is_shown_and_copied_whole(user, server, source):
    user.chats(server, "Go", source, "\n\nThe end")
    user.waits_to_see("The end")
    user.swipes(-400)
    user.pixels()
    user.presses("Ctrl+Shift+C")
    assert QApplication.clipboard().text().startswith(source)


def test_the_sidebar_gives_way_in_a_narrow_window(user):
    sidebar = user.window.workspace.sidebar
    user.window.resize(600, 700)
    user.waits_until(sidebar.isHidden)
    user.window.resize(1000, 700)
    user.waits_until(sidebar.isVisible)
