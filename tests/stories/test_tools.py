"""The model calls tools, and the user stays in charge."""

import base64
import io
import json
import shutil

import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

from chatdesk.model import Target, ToolChoice
from chatdesk.providers import PROTOCOLS
from chatdesk.store import search
from tests.tools.harness import Puppet, write_servers


@pytest.fixture
def puppet(user, tmp_path):
    made = Puppet(tmp_path / "puppet")
    write_servers(user.folder, puppet=made.entry)
    user.window.options.change(tools=ToolChoice(("puppet",)))
    return made


def results(request):
    """Each call has one result, right after its message."""
    calls = [call["id"] for each in request.body["messages"] for call in each.get("tool_calls", ())]
    answers = [each for each in request.body["messages"] if each["role"] == "tool"]
    assert [each["tool_call_id"] for each in answers] == calls
    return [each["content"] for each in answers]


def runs(puppet):
    return len(puppet.heard("tools/call"))


def is_asked(user):
    user.waits_to_see("Always allow this tool")


def said(user):
    return "\n".join(placed.row.said for placed in user.view.stack.placed)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_allowed_call_runs_and_its_result_goes_back(user, server, puppet, protocol):
    user.window.models.choose(Target("fake", server.url, "tiny", protocol))
    server.will_stream().think("Hm").sign("U0lHTkVE").say("Looking.").call(
        "echo", {"text": "kumquat"}
    ).finish()
    server.will_say("It is a fruit.")
    user.sends("What is it?")
    is_asked(user)
    assert '{"text": "kumquat"}' in user.screen()
    assert runs(puppet) == 0
    user.presses("Alt+Y")
    user.waits_for_the_reply()
    sent = json.dumps(server.requests[-1].body)
    assert "puppet echo kumquat" in sent
    assert "U0lHTkVE" in sent

    user.restarts_the_app()
    assert user.transcript() == ["What is it?", "Looking.\n\nIt is a fruit."]
    assert "Tool call: echo. Done" in said(user)
    assert "puppet echo kumquat" not in user.screen()
    user.clicks_control("Result")
    user.waits_to_see("puppet echo kumquat")
    assert user.db.read(search.search, "kumquat", 5)
    user.presses("Ctrl+Shift+I")
    for number in (1, 0):
        user.dialog().which.setCurrentIndex(number)
        user.waits_until(user.dialog().content.toPlainText)
        user.answers("Copy the body")
        assert json.loads(QApplication.clipboard().text()) == server.requests[number].body


def test_arguments_show_as_they_stream_and_cannot_leave_their_card(user, server, puppet):
    response = server.will_stream().call("echo", ['{"text": "so f'])
    user.sends("Go")
    user.waits_to_see('{"text": "so f')
    response.call("echo", "\n" + "~" * 30 + "\n```\n[hidden]: http://example.com\n").finish()
    server.will_say("Sorry")
    user.waits_for_the_reply()
    assert "[hidden]: http://example.com" in user.screen()
    assert all("JSON" in text for text in results(server.requests[-1]))
    assert runs(puppet) == 0


def test_the_question_never_takes_the_focus_or_a_stray_key(user, server, puppet):
    server.will_call("echo")
    user.sends("Go")
    user.types("and ")
    is_asked(user)
    user.types("any yes")
    assert user.draft() == "and any yes"
    server.will_say("As you wish")
    user.presses("Return")
    user.waits_to_see("As you wish")
    assert results(server.requests[-1]) == ["Error: The call was not run."]
    assert runs(puppet) == 0


def test_a_question_out_of_sight_is_shown_before_a_key_answers_it(user, server, puppet):
    server.will_stream().say("line\n\n" * 80).call("echo").finish()
    user.sends("Go")
    is_asked(user)
    user.view.go_to_start()
    user.presses("Alt+Y")
    is_asked(user)
    assert user.view.branch.reply.questions


def test_a_denial_tells_the_model_why(user, server, puppet):
    server.will_call("echo")
    server.will_say("Understood")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+N")
    user.sends("Too risky")
    user.waits_to_see("Understood")
    assert results(server.requests[-1]) == ["Error: The user denied the call. Too risky"]
    assert "\nToo risky\n" in user.screen() and "The user denied" not in user.screen()
    assert runs(puppet) == 0


def test_parallel_calls_run_together_and_always_allow_covers_them_all(user, server, puppet):
    server.will_stream().call("wait", {"text": "a"}).call("wait", {"text": "b"}).finish()
    server.will_call("wait", {"text": "c"})
    server.will_say("Done")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+A")
    user.waits_until(lambda: runs(puppet) == 2)
    puppet.set(go=True)
    user.waits_for_the_reply()
    assert results(server.requests[-1]) == [f"puppet wait {text}" for text in "abc"]


def test_a_chat_that_waits_is_marked_and_stop_ends_the_wait(user, server, puppet):
    server.will_call("echo")
    user.sends("Go")
    is_asked(user)
    shelf, chat_id = user.window.workspace.shelf, user.pane.chat_id
    assert shelf.is_waiting(chat_id)
    user.presses("Esc")
    user.waits_to_see("Stopped")
    assert not shelf.is_waiting(chat_id)
    assert "Not run" in said(user)


def test_stop_while_a_tool_runs_leaves_a_result_and_continue_does_not_run_it_again(user, server, puppet):
    server.will_call("wait")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+Y")
    user.waits_until(lambda: runs(puppet))
    user.presses("Esc")
    user.waits_to_see("Stopped")
    server.will_say("Very well")
    user.clicks_control("Continue")
    user.waits_to_see("Very well")
    assert "cut short" in results(server.requests[-1])[0]
    assert runs(puppet) == 1


def test_after_a_crash_the_call_has_a_result_and_is_not_run_again(user, server, puppet, tmp_path):
    server.will_call("wait")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+A")
    user.waits_until(lambda: runs(puppet))
    shutil.copytree(user.folder, tmp_path / "crashed")
    user.quits()
    user.folder = tmp_path / "crashed"
    user.opens_the_app(server)
    assert "Cut short while running" in said(user)
    server.will_say("I see")
    user.clicks_control("Retry")
    user.waits_to_see("I see")
    assert "may or may not" in results(server.requests[-1])[0]
    assert runs(puppet) == 1


def test_retrying_a_failure_keeps_the_results_so_far(user, server, puppet):
    server.will_call("echo", {"text": "once"})
    server.will_fail(400, "Busy")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+A")
    user.waits_to_see("Busy")
    server.will_say("Fine")
    user.presses("Ctrl+R")
    user.waits_to_see("Fine")
    assert server.requests[-1].body == server.requests[-2].body
    assert runs(puppet) == 1


def test_faults_go_back_to_the_model_and_show_on_the_card(user, server, puppet):
    server.will_stream().call("nonesuch").call("die").finish()
    server.will_say("Both failed")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+Y")
    user.waits_to_see("Both failed")
    unknown, died = results(server.requests[-1])
    assert "nonesuch" in unknown
    assert "Out of cheese" in died
    assert said(user).count("Failed") == 2


def test_a_server_that_no_longer_starts_is_told_of_even_if_nothing_calls_it(user, server, puppet):
    user.chats(server, "Hi", "Hello")
    user.awaits(user.window.toolbox.servers()["puppet"].stop())
    puppet.set(crashes=True)
    user.chats(server, "Again", "Hello again")
    user.waits_to_see("The server puppet could not start.")
    assert "The licence has run out" in user.screen()


def test_an_image_in_a_result_is_shown_and_sent(user, server, puppet):
    Image.new("RGB", (40, 30), "red").save(png := io.BytesIO(), "PNG")
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png.getvalue()).decode()}
    server.will_call("answer", {"content": [image]})
    server.will_say("Red")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+Y")
    user.waits_for_the_reply()
    assert server.requests[-1].body["messages"][-1]["content"][-1]["type"] == "image_url"
    user.clicks_control("Result")
    assert [c.subject.media_type for p in user.view.stack.placed for c in p.row.controls if c.subject] == [
        "image/png"
    ]


def test_a_folder_needs_no_approval_and_after_25_rounds_the_user_is_asked(user, server, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "plan.txt").write_text("x")
    user.window.options.change(tools=ToolChoice(folder=str(tmp_path / "notes")))
    user.chats(server, "Hi", "Hello")
    lister = next(
        t["function"]["name"] for t in server.requests[0].body["tools"] if "list" in t["function"]["name"]
    )
    for _ in range(26):
        server.will_call(lister)
    server.will_say("At last")
    user.sends("Go")
    user.waits_to_see("Let it go on?")
    assert len(server.requests) == 1 + 25
    user.presses("Alt+Y")
    user.waits_to_see("At last")
    assert ["plan.txt" in text for text in results(server.requests[-1])] == [True] * 26


def test_with_the_tools_taken_away_their_results_are_told_as_text(user, server, puppet):
    server.will_call("echo", {"text": "kumquat"})
    server.will_say("A fruit")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+Y")
    user.waits_for_the_reply()
    user.window.options.change(tools=ToolChoice())
    user.chats(server, "Thanks", "Welcome")
    assert results(server.requests[-1]) == []
    assert "puppet echo kumquat" in server.requests[-1].turns[1]


def test_a_key_shows_both_ends_of_a_tall_card_before_it_allows(user, server, puppet):
    server.will_call("echo", json.dumps({f"line {n}": n for n in range(200)}, indent=1))
    server.will_say("Done")
    user.sends("Go")
    user.waits_to_see("Let the server puppet run echo?")
    user.presses("Alt+Y")
    user.waits_to_see('"line 0"')
    user.presses("Alt+Y")
    is_asked(user)
    assert runs(puppet) == 0
    user.presses("Alt+Y")
    user.waits_until(lambda: runs(puppet))


def test_a_card_is_found_by_its_name_and_by_escaped_words_and_a_token_is_masked(user, server, tmp_path):
    token = "ghp_verysecret12345"
    write_servers(user.folder, puppet=Puppet(tmp_path / "puppet").entry | {"env": {"TOKEN": token}})
    user.window.options.change(tools=ToolChoice(("puppet",)))
    server.will_call("about", {"text": "first\nkumquat 缓存"})
    server.will_say("Done")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+Y")
    user.waits_for_the_reply()
    assert [bool(user.db.read(search.search, word, 5)) for word in ("about", "kumquat", "缓存")] == [True] * 3
    (result,) = results(server.requests[-1])
    assert "TOKEN" in result
    assert token not in result


def test_taking_a_server_from_the_chat_stops_its_reply(user, server, puppet):
    server.will_call("wait")
    user.sends("Go")
    is_asked(user)
    user.presses("Alt+A", "Ctrl+T", "Space", "Return")
    user.waits_to_see("Stopped")


def test_a_reply_is_not_laid_out_afresh_once_it_is_stored(user, server, puppet):
    server.will_stream().think("Hm").call("nonesuch").finish(
        usage={"prompt_tokens": 3, "completion_tokens": 2}
    )
    response = server.will_stream().say("Hello")
    user.sends("Go")
    user.waits_to_see("Hello")
    bubble = user.view.branch.bubble(1)
    response.finish(usage={"prompt_tokens": 9, "completion_tokens": 1})
    user.waits_for_the_reply()
    assert user.view.branch.bubble(1) is bubble
