"""Settings, the context and Show request: the user always knows what was sent."""

import json
import shutil
import subprocess

import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

from chatdesk.model import Target, ToolChoice
from chatdesk.providers import PROTOCOLS

TOO_LONG = (
    "This model's maximum context length is 1000 tokens. However, your messages resulted in 1400 tokens."
)


def sets(user, system="", temperature="", limit=""):
    user.presses("Ctrl+Shift+S")
    for text in (system, temperature, limit):
        user.presses("Ctrl+A", "Backspace")
        user.types(text)
        user.presses("Tab")
    user.answers("Save")


def switches_to(user, server, protocol, model="tiny"):
    user.window.models.choose(Target("fake", server.url, model, protocol))


def reads_the_request(user):
    user.presses("Ctrl+Shift+I")
    user.waits_until(user.dialog().content.toPlainText)
    return user.dialog()


def copies(user, button):
    user.answers(button)
    return QApplication.clipboard().text()


def test_only_what_was_set_is_sent_and_each_chat_has_its_own(user, server):
    user.chats(server, "plain", "a")
    assert set(server.requests[-1].body) == {"model", "messages", "stream", "stream_options"}
    sets(user, "Be brief", " 0,5 ", "4,000")
    user.restarts_the_app()
    user.chats(server, "again", "b")
    body = server.requests[-1].body
    assert body["messages"][0] == {"role": "system", "content": "Be brief"}
    assert (body["temperature"], body["max_tokens"]) == (0.5, 4000)
    user.presses("Ctrl+N")
    user.chats(server, "other", "c")
    assert server.requests[-1].turns == ["other"]


def test_a_wrong_number_is_named_and_not_saved(user):
    sets(user, temperature="warm")
    user.waits_to_see("The temperature is a number from 0 to 2.")
    assert user.window.options.settings.temperature is None


def test_defaults_hold_for_chats_without_settings_of_their_own(user, server):
    user.window.show_settings("Chat defaults")
    user.waits_to_see("For every chat")
    user.presses("Tab")
    user.types("Answer in French")
    user.presses("Esc")
    user.restarts_the_app()
    user.chats(server, "Hi", "Salut")
    assert server.requests[-1].turns == ["Answer in French", "Hi"]


def test_a_refused_setting_is_named_and_can_be_cleared(user, server):
    sets(user, temperature="0.2")
    server.will_fail(400, "Unsupported value: 'temperature' does not support 0.2 with this model.")
    user.sends("Hi")
    user.waits_to_see("Clear the temperature and retry")
    server.will_say("Hello")
    user.clicks_control("Clear the temperature")
    user.waits_to_see("Hello")
    assert "temperature" not in server.requests[-1].body


def test_each_chat_keeps_its_model(user, server):
    switches_to(user, server, "openai", "large")
    user.chats(server, "first", "a")
    user.presses("Ctrl+N")
    switches_to(user, server, "anthropic")
    user.chats(server, "second", "b")
    user.restarts_the_app()
    user.presses("Ctrl+Tab")
    user.chats(server, "more", "c")
    assert (server.requests[-1].path, server.requests[-1].body["model"]) == ("/v1/chat/completions", "large")


@pytest.mark.parametrize("maker", PROTOCOLS)
def test_signatures_go_back_to_their_maker_and_to_no_other(user, server, maker):
    switches_to(user, server, maker)
    server.will_stream().think("A private thought").sign("U0lHTkVE").say("Hello").finish()
    user.sends("Hi")
    user.waits_for_the_reply()
    user.restarts_the_app()
    for protocol, model in [*((each, "tiny") for each in PROTOCOLS), (maker, "large")]:
        switches_to(user, server, protocol, model)
        user.chats(server, "More", "Yes")
        sent = json.dumps(server.requests[-1].body)
        assert "Hello" in sent
        assert ("U0lHTkVE" in sent) == ((protocol, model) == (maker, "tiny"))
        assert "private" not in sent or (protocol, model) == (maker, "tiny")


def test_a_chat_that_outgrows_the_model_loses_old_turns_but_not_pinned_ones(user, server):
    sets(user, "Be brief")
    user.chats(server, "Call me Al", "Yes")
    user.presses("Ctrl+Up", "Menu")
    user.picks("Pin, to keep it in the context")
    user.presses("Esc")
    for n in range(8):
        user.chats(server, f"Question {n}", "word " * 100)
    server.will_fail(400, TOO_LONG)
    user.chats(server, "Last", "Done")
    refused, fitted = (request.turns for request in server.requests[-2:])
    assert len(refused) == 20
    assert fitted[:3] == ["Be brief", "Call me Al", "Yes"]
    assert fitted[3].startswith("Question")
    assert fitted[3:] == refused[-len(fitted) + 3 :] != refused[3:]
    user.waits_until(lambda: "/ 1.0k" in user.window.options.meter.caption)
    user.view.scroll_by(-300)
    user.waits_to_see("Older messages are left out")

    user.restarts_the_app()
    user.chats(server, "And more", "Fine")
    assert server.requests[-1].turns[: len(fitted)] == fitted
    reads_the_request(user)
    assert json.loads(copies(user, "Copy the body")) == server.requests[-1].body


def test_a_message_that_can_never_fit_is_an_error_after_one_try(user, server):
    server.will_fail(400, TOO_LONG)
    user.sends("Hi")
    user.waits_to_see("Shorten the message")
    assert len(server.requests) == 1


def test_a_line_drawn_by_hand_starts_afresh_until_it_is_removed(user, server):
    user.chats(server, "one", "a")
    user.presses("Ctrl+L")
    user.waits_to_see("New context from here")
    user.chats(server, "two", "b")
    assert server.requests[-1].turns == ["two"]
    assert "Older messages" not in user.screen()
    user.clicks_control("New context from here")
    user.waits_until(lambda: "New context" not in user.screen())
    user.chats(server, "three", "c")
    assert server.requests[-1].turns == ["one", "a", "two", "b", "three"]


def test_the_meter_estimates_and_then_shows_the_providers_count(user, server):
    meter = user.window.options.meter
    user.types("x" * 350)
    user.waits_until(lambda: meter.caption == "~100")
    usage = {"prompt_tokens": 700, "completion_tokens": 21, "prompt_tokens_details": {"cached_tokens": 640}}
    server.will_stream().say("Hello").finish(usage=usage)
    user.presses("Return")
    user.waits_until(lambda: meter.caption == "721")
    assert "700 tokens in (640 cached), 21 out" in reads_the_request(user).facts.text()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_request_is_shown_as_sent_and_curl_repeats_it_without_holding_the_key(
    newcomer, server, monkeypatch, tmp_path, protocol
):
    monkeypatch.setenv("FAKE_API_KEY", key := "sk-a-very-secret-key")
    user, server.key = newcomer, key
    user.opens_the_app(server)
    switches_to(user, server, protocol)
    sets(user, "It's $HOME")
    user.chats(server, '\'; touch owned; echo `id` $(id) %s \\n "缓存"', "Hello")
    sets(user, "Changed since")
    original, shown = server.requests[-1], reads_the_request(user).content.toPlainText()
    assert all(
        f"{name}: {value}".replace(key, "$FAKE_API_KEY") in shown for name, value in original.headers.items()
    )
    command = copies(user, "Copy as curl")
    assert key not in shown + command
    assert not user.dialog().problem.isVisible()

    server.will_say("Again")
    subprocess.run(["sh"], input=command.encode(), cwd=tmp_path, check=True, capture_output=True)
    repeated = server.requests[-1]
    assert (repeated.path, repeated.body) == (original.path, original.body)
    assert repeated.headers.items() <= original.headers.items()
    assert key in str(repeated.headers)
    assert not (tmp_path / "owned").exists()
    user.presses("Esc")
    user.quits()
    assert all(key.encode() not in path.read_bytes() for path in user.folder.rglob("*") if path.is_file())


def test_a_request_whose_messages_were_deleted_says_so(user, server):
    user.chats(server, "one", "a")
    user.chats(server, "two", "b")
    user.presses("Ctrl+Up", "Ctrl+Up", "Ctrl+Up", "Delete")
    user.waits_until(lambda: user.transcript() == ["one", "two", "b"])
    assert "not quite what was sent" in reads_the_request(user).problem.text()


def test_a_requests_record_does_not_grow_with_the_chat(user, server):
    sets(user, "A long prompt. " * 20)
    for n in range(6):
        user.chats(server, f"Question {n}", "word " * 500)
    sizes = user.db.read(lambda db: [n for (n,) in db.execute("SELECT length(settings) FROM requests")])
    assert max(sizes) < min(sizes) + 20 < 1200
    assert user.db.read(lambda db: db.execute("SELECT count(*) FROM blobs").fetchone()) == (1,)


def test_unanswered_messages_are_joined_for_a_server_that_wants_strict_turns(user, server):
    server.will_fail(400, "No")
    user.sends("one")
    user.waits_to_see("HTTP 400")
    server.will_fail(500, "Jinja Exception: Conversation roles must alternate user/assistant")
    user.chats(server, "two", "Both heard")
    assert [request.turns for request in server.requests[1:]] == [["one", "two"], ["one\n\ntwo"]]


def test_turning_to_another_version_above_does_not_change_what_a_reply_is_sent(user, server, tmp_path):
    user.window.options.change(tools=ToolChoice(folder=str(tmp_path)))
    user.chats(server, "Hi", "First")
    server.will_say("Second")
    user.presses("Ctrl+R")
    user.waits_to_see("Second")
    response = server.will_stream().say("Looking")
    user.sends("Go on")
    user.waits_to_see("Looking")
    user.presses("Ctrl+Up", "K", "K", "Left")
    user.waits_to_see("First")
    server.will_say("Done")
    response.call("folder_list").finish()
    user.waits_for_the_reply()
    assert server.requests[-1].turns[:4] == ["Hi", "Second", "Go on", "Looking"]


def test_a_message_that_was_refused_as_too_long_costs_no_context(user, server):
    user.chats(server, "Call me Al", "Yes")
    for _ in range(2):
        server.will_fail(400, TOO_LONG)
    user.pane.composer.editor.set_text("word " * 2000)
    user.presses("Return")
    user.waits_to_see("Shorten the message")
    user.chats(server, "Who am I?", "Al")
    assert server.requests[-1].turns == ["Call me Al", "Yes", "Who am I?"]


def test_a_result_that_is_too_large_is_shortened_and_the_chat_kept(user, server, tmp_path):
    (tmp_path / "big.txt").write_text("A line of words\n" * 1400)
    user.window.options.change(tools=ToolChoice(folder=str(tmp_path)))
    user.chats(server, "Call me Al", "Yes")
    server.will_call("folder_read", {"path": "big.txt"})
    server.will_fail(400, TOO_LONG.replace("1000", "4000"))
    user.chats(server, "Read it", "Read")
    user.waits_to_see("only the beginnings of some results")
    user.chats(server, "Thanks", "Welcome")
    for request in server.requests[-2:]:
        assert request.turns[0] == "Call me Al"
        assert request.turns[4].endswith("[Cut here, to fit the context.]")
        assert len(request.turns[4]) < 6000


@pytest.mark.parametrize(("status", "refusal"), [(400, "image input is not supported"), (413, "Too large")])
def test_an_old_image_that_a_server_refuses_is_left_out_and_named(user, server, tmp_path, status, refusal):
    Image.new("RGB", (9, 9)).save(tmp_path / "cat.png")
    user.pane.composer.tray.add_paths([tmp_path / "cat.png"])
    server.will_say("A cat")
    user.sends("Look")
    user.waits_to_see("A cat")
    server.will_fail(status, refusal)
    user.chats(server, "Hello", "Hi")
    assert "image_url" not in json.dumps(server.requests[-1].body)
    user.waits_to_see("Not sent: ")


def test_another_version_keeps_the_pin_and_the_line(user, server):
    user.chats(server, "Secret", "a")
    user.presses("Ctrl+L", "Ctrl+Up", "K", "P", "Esc")
    user.waits_until(lambda: user.view.branch.bubble(0).message.pinned)
    server.will_say("b")
    user.presses("Ctrl+R")
    user.waits_until(lambda: user.transcript() == ["Secret", "b"])
    user.waits_to_see("New context from here")
    user.presses("Up")
    user.chats(server, "!", "c")
    assert user.view.branch.bubble(0).message.pinned


def test_a_key_that_a_reply_echoes_is_masked(newcomer, server, monkeypatch):
    monkeypatch.setenv("FAKE_API_KEY", key := "sk-a-very-secret-key")
    newcomer.opens_the_app(server)
    response = server.will_stream().say("You sent ", *key[:5])
    newcomer.sends("Hi")
    newcomer.waits_to_see("You sent sk-")
    response.say(*key[5:], ".").finish()
    newcomer.waits_for_the_reply()
    assert newcomer.transcript()[1] == "You sent sk-[key]."
