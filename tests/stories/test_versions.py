from chatdesk.chat.turn import GO_ON
from chatdesk.model import Target


def two_exchanges(user, server):
    user.chats(server, "one", "First")
    user.chats(server, "two", "Second")


def test_up_edits_my_last_message_and_the_old_version_stays(user, server):
    two_exchanges(user, server)
    user.presses("Up")
    assert user.draft() == "two"
    user.chats(server, ", changed", "Other")
    assert user.transcript() == ["one", "First", "two, changed", "Other"]
    assert server.requests[-1].turns == ["one", "First", "two, changed"]

    user.clicks_control("Previous version")
    user.waits_to_see("two\nSecond")


def test_an_edit_puts_the_draft_by_and_outlives_a_restart(user, server):
    two_exchanges(user, server)
    user.types("my draft")
    user.right_clicks(user.point_at("one"))
    user.picks("Edit")
    user.types("!")
    user.restarts_the_app()
    user.chats(server, "", "Again")
    assert user.transcript() == ["one!", "Again"]
    assert user.draft() == "my draft"


def test_escape_cancels_an_edit_and_undo_brings_its_text_back(user, server):
    two_exchanges(user, server)
    user.presses("Up")
    user.types(" and more")
    user.presses("Esc")
    assert user.draft() == ""
    user.presses("Ctrl+Z")
    user.chats(server, "", "Third")
    assert user.transcript()[2:] == ["two", "Second", "two and more", "Third"]


def test_regenerating_an_earlier_reply_with_another_model(user, server):
    tiny = user.window.models.target
    user.window.models.choose(Target("fake", server.url, "large"))
    user.window.models.choose(tiny)
    two_exchanges(user, server)
    server.will_say("Larger")
    user.right_clicks(user.point_at("First"))
    user.picks("Regenerate with", "large")
    user.waits_for_the_reply()
    assert user.transcript() == ["one", "Larger"]
    assert server.requests[-1].body["model"] == "large"
    assert user.window.models.target == tiny

    user.clicks_control("Previous version")
    user.waits_to_see("First\ntwo\nSecond")


def test_continuing_a_reply_that_was_cut_off(user, server):
    server.will_stream().say("One, two,").finish("length")
    user.sends("Count")
    user.waits_for_the_reply()
    server.will_say(" three.")
    user.clicks_control("Continue")
    user.waits_for_the_reply()
    assert server.requests[-1].turns == ["Count", "One, two,", GO_ON]
    assert user.transcript() == ["Count", "One, two, three."]
    user.clicks_control("Previous version")
    user.waits_to_see("One, two,\nCut off")


def test_branching_into_a_new_chat(user, server):
    two_exchanges(user, server)
    user.right_clicks(user.point_at("First"))
    user.picks("Branch into a new chat")
    user.waits_for_sidebar("Today", "one (branch)", "one")
    user.chats(server, "other", "Way")
    assert user.transcript() == ["one", "First", "other", "Way"]
    user.clicks_in_sidebar("one")
    assert user.transcript() == ["one", "First", "two", "Second"]


def test_deleting_a_message_and_undoing_that(user, server):
    two_exchanges(user, server)
    user.presses("Ctrl+Up", "Ctrl+Up", "Ctrl+Up", "Del")
    user.waits_to_see("one\ntwo\nSecond")
    user.presses("Esc", "Ctrl+Z")
    user.waits_to_see("one\nFirst\ntwo\nSecond")


def test_a_deleted_message_is_not_sent(user, server):
    two_exchanges(user, server)
    user.right_clicks(user.point_at("two"))
    user.picks("Delete")
    user.waits_to_see("Message deleted")
    user.chats(server, "three", "Third")
    assert "two" not in "".join(server.requests[-1].turns)
    assert "Message deleted" not in user.screen()


def test_deleting_the_reply_that_is_streaming(user, server):
    reply = server.will_stream().say("Wrong")
    user.sends("one")
    user.waits_to_see("Wrong")
    user.presses("Ctrl+Up", "Del")
    user.waits_to_see("Message deleted")
    user.waits_until(reply.hung_up.is_set)
    assert user.transcript() == ["one"]
    server.will_say("Right")
    user.presses("Ctrl+R")
    user.waits_to_see("one\nRight")
