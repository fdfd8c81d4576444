"""The palette, the sheet of keys, and rebinding."""

from collections import Counter

import pytest

from chatdesk.ui import theme
from chatdesk.ui.keys import keymap
from chatdesk.ui.keys.action import press_of
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.widgets.listing import Line


def finds(user, text):
    """The rows of the palette, which stays open."""
    user.presses("Ctrl+K")
    user.types(text)
    user.waits_until(user.window.search._search.task.done)
    return user.window.search.results.lines


def records(user, words, chord):
    user.window.show_settings("Keys")
    user.dialog().page.table.setFocus()
    user.sends(words)
    user.presses(chord)


def sheet(user):
    user.presses("Ctrl+/")
    rows = user.dialog().findChild(object, "keys")
    items = [rows.topLevelItem(n) for n in range(rows.topLevelItemCount())]
    shown = {(item.text(0), item.text(1)) for item in items}
    user.presses("Esc")
    return shown


def test_the_palette_runs_a_loosely_typed_command_and_shows_keys(user):
    assert finds(user, "tmp chat")[0] == Line("New temporary chat", "Command", keys="Ctrl+Shift+N")
    user.presses("Esc", "Ctrl+K")
    user.sends("drk thm")
    user.waits_until(lambda: theme.colours() is theme.DARK)


def test_a_chat_comes_before_a_command_unless_commands_are_asked_for(user, server):
    user.chats(server, "Dark theme ideas", "Zoom in on contrast")
    user.presses("Ctrl+N")
    assert [line.title for line in finds(user, "zoom in")][:2] == ["Zoom in", "Dark theme ideas"]
    user.presses("Esc")
    assert finds(user, "> dark theme") == [Line("Dark theme", "Command  ·  View")]
    user.presses("Esc", "Ctrl+K")
    user.sends("dark theme")
    user.waits_to_see("Zoom in on contrast")
    assert theme.colours() is theme.LIGHT


def test_the_palette_chooses_models_and_takes_other_sources(user, server):
    user.window.models.choose(tiny := user.window.models.target)
    user.window.models.choose(user.directory.profiles.of(tiny).target("owner/large-7b"))
    user.presses("Ctrl+K")
    user.sends("tiny")
    user.waits_until(lambda: user.window.models.target.model == "tiny")
    user.window.search.sources.append(lambda: [(lambda: user.types("Ran"), Line("Quokka", ""))])
    finds(user, "quok")
    user.presses("Return")
    assert user.draft() == "Ran"


def test_a_rebound_key_works_shows_everywhere_and_lasts(user):
    records(user, "new chat", "Ctrl+Alt+J")
    user.presses("Esc")
    for _ in range(2):
        assert user.window.workspace.sidebar.new_chat.hint == "Ctrl+Alt+J"
        assert ("New chat", "Ctrl+Alt+J") in sheet(user)
        user.presses("Ctrl+Shift+N", "Ctrl+N")
        assert user.pane.header.temporary.isVisible()
        user.presses("Ctrl+Alt+J")
        assert not user.pane.header.temporary.isVisible()
        user.restarts_the_app()
    assert user.window.preferences.get("keys") == {"new-chat": ["Ctrl+Alt+J"]}


def test_a_clash_is_named_and_the_keys_move_only_when_asked(user):
    sidebar = user.window.workspace.sidebar
    records(user, "new chat", "Ctrl+K")
    user.waits_to_see("Ctrl+K is in use for “Search all chats”")
    user.presses("Esc")
    assert (sidebar.new_chat.hint, sidebar.search.hint) == ("Ctrl+N", "Ctrl+K")
    user.presses("Return", "Ctrl+K", "Return")
    assert (sidebar.new_chat.hint, sidebar.search.hint) == ("Ctrl+K", "")

    page = user.dialog().page
    user.clicks(page.clear)
    assert (sidebar.new_chat.hint, sidebar.search.hint) == ("", "Ctrl+K")
    user.clicks(page.reset)
    assert user.window.preferences.get("keys") == {}


@pytest.mark.parametrize(
    ("chord", "holder"),
    [("Ctrl+Shift+=", "Zoom in"), ("Ctrl+Shift++", "Zoom in"), ("Ctrl+:", "Copy its last code block")],
)
def test_a_clash_is_found_with_or_without_shift(user, chord, holder):
    records(user, "new chat", chord)
    user.waits_to_see(f"is in use for “{holder}”")
    user.presses("Return")
    left = {"Zoom in": ["Ctrl+="], "Copy its last code block": []}[holder]
    assert [keys.toString() for keys in user.window.shortcuts.action(holder).shortcuts()] == left


def test_a_press_that_two_commands_match_runs_neither(user):
    """As a keyboard of another country can bring about."""
    for title in ("Zoom in", "Zoom out"):
        user.window.shortcuts.action(title).setShortcut("F7")
    user.presses("F7")
    assert user.window.preferences.get("zoom") == 1


@pytest.mark.parametrize(
    ("words", "chord", "need"),
    [
        ("sidebar", "X", "for typing"),
        ("sidebar", "Shift+Home", "for typing"),
        ("sidebar", "Ctrl+V", "for editing text"),
        ("sidebar", "Ctrl+Return", "to send"),
        ("next version", "Down", "to move through the chat"),
    ],
)
def test_keys_that_typing_needs_are_refused(user, words, chord, need):
    records(user, words, chord)
    user.waits_to_see(f"is needed {need}")
    user.answers("Use them here")
    assert user.window.preferences.get("keys") == {}


def test_a_key_on_a_message_is_rebound(user, server):
    user.chats(server, "Question", "Answer")
    assert {("Copy", "C"), ("New line", "Shift+Enter")} <= sheet(user)
    records(user, "edit", "X")
    user.presses("Esc", "Ctrl+Up", "Ctrl+Up", "X")
    user.waits_until(lambda: user.draft() == "Question")


def test_tool_cards_and_stop_are_told_of_new_keys(user):
    user.window.preferences.set("keys", {"allow-the-tool-call": ["F8"], "stop-the-reply-or-go-back": ["F9"]})
    assert (user.view.answer_keys[Action.ALLOW], user.pane.composer.stop.hint) == ("F8", "F9")


def test_the_undo_notice_follows_its_key_while_it_is_up(user, server):
    user.chats(server, "Apples", "ok")
    user.presses("Ctrl+Shift+Backspace")
    user.waits_until(user.window.undo.notice.isVisible)
    records(user, "undo", "F7")
    assert user.window.undo.notice.button.hint == "F7"
    user.presses("Esc", "F7")
    user.waits_for_sidebar("Today", "Apples")


@pytest.mark.parametrize("on_mac", [False, True])
def test_no_default_clashes_with_another_or_with_the_system(qapp, on_mac):
    bindings = keymap.bindings(on_mac=on_mac)
    chords = [press for each in bindings for press in set(map(press_of, each.defaults))]
    assert [each for each, count in Counter(chords + [b.id for b in bindings]).items() if count > 1] == []
    assert all(chords)
    assert not any(keymap.objection(b, chord, on_mac=on_mac) for b in bindings for chord in b.defaults)
