import sqlite3
from contextlib import closing

import pytest

from chatdesk.store import messages
from chatdesk.ui.transcript.rows.edges import statistics
from tests.server import event


def test_a_reply_streams_into_a_bubble_across_from_mine(user, server):
    reply = server.will_stream().say("Once")
    user.sends("Tell me a story")
    user.waits_to_see("Once")
    assert user.pane.composer.stop.isVisible()
    assert user.draft() == ""

    reply.say(" upon a time").finish()
    user.waits_for_the_reply()

    assert user.point_at("Once upon a time").x() < 200 < 400 < user.point_at("Tell me").x()
    assert user.transcript() == ["Tell me a story", "Once upon a time"]
    assert user.pane.composer.editor.hasFocus()


def test_the_next_request_carries_the_chat_but_no_reasoning_or_errors(user, server):
    server.will_stream().think("hmm").say("Hi").finish()
    user.sends("one")
    user.waits_for_the_reply()
    server.will_fail(400, "No good")
    user.sends("two")
    user.waits_for_the_reply()
    user.chats(server, "three", "Fine")

    assert server.requests[-1].turns == ["one", "Hi", "two", "three"]


def test_shift_enter_breaks_the_line_and_the_composer_grows(user, server):
    editor = user.pane.composer.editor
    height = editor.height()
    user.types("one")
    user.presses("Shift+Return")
    user.types("two\u00a0😀")
    user.waits_until(lambda: editor.height() > height)
    user.chats(server, "", "ok")

    assert server.requests[0].turns == ["one\ntwo\u00a0😀"]
    assert editor.height() == height


def test_blank_text_is_not_sent(user):
    user.sends("   ")
    assert user.pane.composer.send.isVisible()
    assert user.draft() == "   "


def test_an_input_methods_enter_and_escape_are_its_own(user, server):
    reply = server.will_stream().say("first")
    user.sends("go")
    user.waits_to_see("first")
    user.types("说")
    user.composes("ni hao")
    user.presses("Return", "Esc")
    user.composes("", commit="你好")
    reply.say(" second")

    user.waits_to_see("first second")
    assert user.draft() == "说你好"


@pytest.mark.parametrize("by_key", [True, False])
def test_stopping_keeps_what_has_arrived_and_closes_the_socket(user, server, by_key):
    reply = server.will_stream().say("Once upon")
    user.sends("Tell me a story")
    user.waits_to_see("Once upon")

    user.presses("Esc", "Esc") if by_key else user.clicks(user.pane.composer.stop)
    user.waits_to_see("Stopped")
    user.waits_until(reply.hung_up.is_set)
    user.restarts_the_app()

    assert "Once upon\nStopped" in user.screen()


def test_stopping_before_the_request_has_left(user, server):
    user.sends("Never mind")
    user.presses("Esc")
    user.waits_to_see("Stopped")
    assert user.transcript() == ["Never mind", ""]
    assert server.requests == []


def test_stopping_while_the_server_is_silent(user, server):
    reply = server.will_stream()
    user.sends("Hello?")
    user.waits_until(reply.asked.is_set)
    user.presses("Esc")
    user.waits_to_see("Stopped")
    user.waits_until(reply.hung_up.is_set)


def test_a_retry_counts_down_and_can_be_stopped(user, server):
    server.will_fail(429, "Slow down", {"Retry-After": "100"})
    user.sends("Hello")
    user.waits_to_see("Trying again in 99 s…\nHTTP 429: Slow down")
    user.presses("Esc")
    user.waits_to_see("Stopped")
    assert len(server.requests) == 1


def test_sending_during_a_reply_stops_it_and_sends(user, server):
    first = server.will_stream().say("Half of")
    user.sends("one")
    user.waits_to_see("Half of")
    user.chats(server, "two", "Whole")

    user.waits_until(first.hung_up.is_set)
    assert user.transcript() == ["one", "Half of", "two", "Whole"]
    assert server.requests[-1].turns == ["one", "Half of", "two"]


def test_messages_sent_in_a_burst_are_all_kept(user, server):
    server.will_say("ok")
    for text in ("a", "b", "c"):
        user.sends(text)
    user.waits_for_the_reply()
    assert user.transcript() == ["a", "", "b", "", "c", "ok"]


def test_a_failed_reply_keeps_its_text_and_retry_adds_a_version(user, server):
    server.will_stream().say("Part").send(event(error={"message": "<b>Overloaded</b>"})).end()
    user.sends("Hello")
    user.waits_for_the_reply()
    assert "Part\n<b>Overloaded</b>" in user.screen()

    server.will_say("All of it")
    user.clicks_control("Retry")
    user.waits_for_the_reply()
    assert user.transcript() == ["Hello", "All of it"]
    assert server.requests[-1].turns == ["Hello"]

    user.clicks_control("Previous version")
    user.waits_to_see("Part\n<b>Overloaded</b>")


def test_regenerating_and_changing_version_by_keyboard(user, server):
    user.chats(server, "Name one", "Oak")
    server.will_say("Elm")
    user.presses("Ctrl+R")
    user.waits_for_the_reply()
    user.presses("Ctrl+Up", "Left")
    user.waits_to_see("Oak")
    assert user.transcript() == ["Name one", "Oak"]


def test_chats_stream_at_once_without_mixing(user, server):
    cats, dogs = server.will_stream().say("Meow"), server.will_stream().say("Woof")
    user.sends("Cats")
    user.waits_to_see("Meow")
    user.presses("Ctrl+N")
    assert user.pane.composer.send.isVisible()
    user.sends("Dogs")
    user.waits_to_see("Woof")
    cats.say(" purr")
    dogs.say(" growl").finish()
    user.waits_for_the_reply()
    assert user.transcript() == ["Dogs", "Woof growl"]

    user.presses("Ctrl+Tab")
    user.waits_to_see("Meow purr")
    cats.say(" hiss").finish()
    user.waits_for_the_reply()
    assert user.transcript() == ["Cats", "Meow purr hiss"]


def test_each_chat_keeps_its_draft(user, server):
    user.chats(server, "First", "ok")
    user.types("for the first")
    user.presses("Ctrl+N")
    user.types("for a new one")
    user.presses("Ctrl+Tab")
    user.restarts_the_app()
    assert user.draft() == "for the first"
    user.presses("Ctrl+N")
    assert user.draft() == "for a new one"


def test_a_draft_survives_switching_back_at_once(user, server):
    user.chats(server, "First", "ok")
    user.presses("Ctrl+N")
    user.chats(server, "Second", "ok")
    with closing(sqlite3.connect(user.db.path)) as other:
        other.execute("BEGIN IMMEDIATE")  # holds the window's writes back
        user.types("unsaved")
        user.presses("Ctrl+Tab", "Ctrl+Tab")
        assert user.draft() == "unsaved"


def test_quitting_in_mid_reply_keeps_all_of_it(user, server):
    server.will_stream().say("So far")
    user.sends("Go")
    user.waits_to_see("So far")
    user.restarts_the_app()
    assert user.transcript() == ["Go", "So far"]


def test_a_message_that_cannot_be_stored_returns_to_the_composer(user, server):
    refuse = "CREATE TRIGGER no BEFORE INSERT ON messages BEGIN SELECT raise(FAIL, 'disk is full'); END"
    user.awaits(user.db.write(lambda db: db.execute(refuse)))
    user.sends("Precious words")
    user.waits_to_see("disk is full")
    assert user.draft() == "Precious words"
    assert server.requests == []


def test_copying_a_message_by_mouse_and_by_keys(user, server):
    source = "Use **this**:\n\n```py\nprint(1)\n```"
    user.chats(server, "My *question*", source)
    user.right_clicks(user.point_at("My *question*"))
    user.picks("Copy message")
    user.waits_for_clipboard("My *question*")

    user.presses("Ctrl+Up", "Menu", "Return")
    user.waits_for_clipboard(source)
    user.presses("Esc", "Ctrl+Shift+;")
    user.waits_for_clipboard("print(1)")
    user.presses("Ctrl+Shift+C")
    user.waits_for_clipboard(source)
    assert user.pane.composer.editor.hasFocus()


def test_the_menu_key_in_an_empty_composer_opens_the_last_messages_menu(user, server):
    user.chats(server, "Hi", "Hello")
    user.presses("Menu")
    user.picks("Copy message")
    user.waits_for_clipboard("Hello")


def test_a_click_in_the_sidebar_opens_a_chat(user, server):
    user.chats(server, "<i>Old</i> one", "ok")
    user.presses("Ctrl+N")
    user.chats(server, "New one", "ok")
    user.clicks_in_sidebar("<i>Old</i> one")
    assert user.pane.header.title.text() == "<i>Old</i> one"
    assert user.pane.composer.editor.hasFocus()
    assert user.sidebar() == ["Today", "New one", "<i>Old</i> one"]


def test_usage_is_stored_with_the_reply(user, server):
    server.will_stream().say("Hi").finish(usage={"prompt_tokens": 3, "completion_tokens": 7})
    user.sends("Hello")
    user.waits_for_the_reply()
    reply = user.db.read(messages.page, user.pane.chat_id)[-1]
    assert statistics(reply).startswith("tiny · 7 tokens")
