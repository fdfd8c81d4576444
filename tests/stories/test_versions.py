from chatdesk.chat.composing import GO_ON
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
    user.presses("Ctrl+N", "Ctrl+Z")
    user.chats(server, "", "Third")
    assert user.transcript()[2:] == ["two and more", "Third"]


def test_escape_stops_a_reply_before_it_cancels_an_edit(user, server):
    server.will_stream().say("Slow")
    user.sends("one")
    user.waits_to_see("Slow")
    user.presses("Up", "Esc")
    user.waits_to_see("Stopped")
    assert user.draft() == "one"


def test_an_edit_that_cannot_be_stored_is_still_an_edit(user, server):
    two_exchanges(user, server)
    refuse = "CREATE TRIGGER no BEFORE INSERT ON messages BEGIN SELECT raise(FAIL, 'no room'); END"
    user.awaits(user.db.write(lambda db: db.execute(refuse)))
    user.presses("Up")
    user.sends("!")
    user.waits_to_see("no room")
    user.awaits(user.db.write(lambda db: db.execute("DROP TRIGGER no")))
    user.chats(server, "", "Other")
    assert user.transcript() == ["one", "First", "two!", "Other"]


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


def test_a_reply_that_waits_to_be_continued_shows_one_dot(user, server):
    def dots():
        return sum(len(each.row.over) for each in user.view.stack.placed)

    server.will_stream().say("One, two,").finish("length")
    user.sends("Count")
    user.waits_for_the_reply()
    response = server.will_stream()
    user.clicks_control("Continue")
    user.waits_until(response.asked.is_set)
    user.waits_to_see("One, two,")
    assert dots() == 0  # the one that waits stands below
    response.say(" three")
    user.waits_to_see("three")
    assert dots() == 1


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


def test_several_deletions_are_undone_in_turn_and_spare_the_draft(user, server):
    two_exchanges(user, server)
    user.types("draft")
    user.presses("Ctrl+Up", "Del", "Del")  # the second comes before the first is shown
    user.waits_until(lambda: "Second" not in user.screen())
    user.presses("Del")
    user.waits_until(lambda: "two" not in user.screen())
    assert user.transcript() == ["one", "First"]
    user.presses("Esc", "Ctrl+Z", "Ctrl+Z")
    user.waits_to_see("one\nFirst\ntwo\nSecond")
    assert user.draft() == "draft"


def test_deleting_one_of_several_versions_takes_what_followed_it(user, server):
    user.chats(server, "one", "First")
    user.presses("Up")
    user.chats(server, "!", "Other")
    user.chats(server, "two", "Second")
    user.right_clicks(user.point_at("one!"))
    user.picks("Delete")
    user.waits_to_see("with the messages after it: 3")
    assert user.transcript() == ["one", "First"]
    assert user.view.branch.bubble(0).message.versions == 1
    user.presses("Ctrl+Z")
    user.waits_to_see("one!\nOther\ntwo\nSecond")


def test_looking_at_another_version_does_not_stop_the_reply(user, server):
    user.chats(server, "one", "First")
    reply = server.will_stream().say("Still")
    user.presses("Ctrl+R")
    user.waits_to_see("Still")
    user.presses("Ctrl+Up", "Left")
    user.waits_to_see("First")
    reply.say(" going").finish()
    user.waits_for_the_reply()
    user.presses("Right")
    user.waits_to_see("Still going")


def test_a_selection_does_not_pass_to_a_new_version(user, server):
    user.chats(server, "one", "alpha beta")
    user.drags(user.point_at("beta"), user.point_at("beta", after=True))
    server.will_say("Wholly different")
    user.presses("Ctrl+R")
    user.waits_to_see("Wholly")
    assert user.view.marks.selection is None
