"""The keyboard reaches everything in a chat."""

from PySide6.QtWidgets import QApplication

from tests.stories.test_tools import is_asked, puppet, runs  # noqa: F401

REPLY = "See [the **docs**](https://example.com/a) and https://example.com/b\n\n```py\nprint(1)\n```\n\nBye"


def copies(user):
    user.presses("C")
    return QApplication.clipboard().text()


def test_the_ring_goes_through_links_and_code_both_ways_and_c_copies_each(user, server):
    user.chats(server, "one", REPLY)
    user.chats(server, "two", "Plain")
    path = ["one", REPLY, "https://example.com/a", "https://example.com/b", "print(1)", "two", "Plain"]
    looks = []
    for expected in reversed(path):
        user.presses("Ctrl+Up")
        assert copies(user) == expected
        looks.append(user.pixels())
    assert all(look != other for n, look in enumerate(looks) for other in looks[:n])
    for expected in path[1:]:
        user.presses("Ctrl+Down")
        assert copies(user) == expected
    user.presses("K", "K")
    assert copies(user) == REPLY
    user.presses("Esc")
    assert user.pane.composer.editor.hasFocus()


def test_single_keys_fold_regenerate_change_version_and_edit(user, server):
    server.will_stream().think("Pondering").say("First").finish()
    user.sends("Hi")
    user.waits_for_the_reply()
    user.presses("Ctrl+Up", "F")
    user.waits_to_see("Pondering")
    server.will_say("Second")
    user.presses("R")
    user.waits_to_see("Second")
    user.waits_for_the_reply()
    user.presses("Left")
    user.waits_to_see("First")
    user.presses("K", "E")
    assert (user.draft(), user.pane.composer.editor.hasFocus()) == ("Hi", True)


def test_one_key_allows_a_call_only_with_the_ring_on_its_card(user, server, puppet):  # noqa: F811
    server.will_call("echo", {"text": "fig"})
    server.will_say("Done")
    user.sends("Go")
    is_asked(user)
    user.presses("Ctrl+Up", "Y")
    assert not user.view.branch.reply.questions[0].done()
    user.presses("Ctrl+Down", "Y")
    user.waits_for_the_reply()
    assert runs(puppet) == 1
    user.presses("Return")
    user.waits_to_see("puppet echo fig")


def test_the_outline_lists_questions_and_headings_and_jumps(user, server):
    filler = "line\n\n" * 60
    user.chats(server, "About tea", f"# Green\n\n{filler}## *Oolong* tea\n\n{filler}```\n# no heading\n```")
    user.chats(server, "About coffee", filler)
    user.presses("Ctrl+Shift+O")
    lines = user.window.outline.results.lines
    user.waits_until(lambda: lines)
    assert [line.title.strip() for line in lines] == ["About tea", "Green", "Oolong tea", "About coffee"]
    user.sends("oolong")
    user.waits_to_see("Oolong tea")
    user.presses("Ctrl+Down")
    assert copies(user) == "# no heading"


def test_the_ring_leaves_a_block_of_a_reply_that_is_replaced(user, server):
    user.chats(server, "Hi", "```\nold\n```")
    server.will_say("New")
    user.presses("Ctrl+Up", "Ctrl+Down", "R")
    user.waits_to_see("New")
    assert copies(user) == "New"
