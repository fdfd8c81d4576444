"""The small window for one question."""

import pytest
from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from chatdesk.model import Outcome
from chatdesk.store import chats, messages, requests
from chatdesk.ui import theme


@pytest.fixture
def quick(user):
    user.presses("Ctrl+J")
    return user.window.quick


def shown(quick):
    view = quick.panel.view
    return [cell.box.text for placed in view.stack.placed if view.isVisible() for cell in placed.row.cells]


def waits_for(user, quick, text):
    user.waits_until(lambda: text in "\n".join(shown(quick)))


def asks(user, quick, server, question, answer):
    server.will_say(answer)
    user.sends(question)
    waits_for(user, quick, answer)
    user.waits_until(quick.panel.send.isVisible)


def stored(user):
    return user.db.read(messages.page, user.pane.chat_id)


def test_each_answer_replaces_the_last_and_nothing_is_saved(user, quick, server, data_folder):
    asks(user, quick, server, "First zebra?", "One")
    asks(user, quick, server, "Second zebra?", "Two")
    assert [message["content"] for message in server.requests[1].body["messages"]] == ["Second zebra?"]
    assert "One" not in shown(quick)
    user.presses("Ctrl+Shift+C")
    user.waits_for_clipboard("Two")
    user.presses("Up")
    assert quick.panel.editor.text() == "Second zebra?"
    user.presses("Esc")
    assert quick.panel.isHidden()
    user.quits()
    assert not any(b"zebra" in path.read_bytes() for path in data_folder.rglob("*") if path.is_file())


def test_it_follows_the_settings_while_it_is_open(user, quick, server):
    asks(user, quick, server, "Zebra?", "One")
    user.window.preferences.set("theme", "dark")
    user.window.preferences.set("zoom", 1.5)
    assert (quick.panel.view.look.colours, quick.panel.view.look.zoom) == (theme.DARK, 1.5)


def test_closing_stops_the_reply(user, quick, server):
    server.will_stream().say("Half")
    user.sends("Go")
    waits_for(user, quick, "Half")
    user.presses("Esc")
    user.waits_until(lambda: quick.question.answer.message().outcome is Outcome.STOPPED)


def test_a_preset_runs_on_the_clipboard_and_goes_on_as_a_chat(user, quick, server):
    QApplication.clipboard().setText("Teh cat\r\nsat")
    user.sends("/pol")
    asks(user, quick, server, "", "The cat sat")
    user.presses("Ctrl+O")
    user.waits_to_see("The cat sat")
    assert quick.panel.isHidden()
    assert user.window.presets.chip.caption == "Polish"
    user.chats(server, "Longer", "The cat sat down")
    first, second = ([message["content"] for message in each.body["messages"]] for each in server.requests)
    assert first[1:] == ["Correct and tighten this text:\n\n<text>\nTeh cat\nsat\n</text>"]
    assert second == [*first, "The cat sat", "Longer"]
    assert "Teh cat sat" in user.sidebar()


def test_a_reply_under_way_goes_on_in_the_chat(user, quick, server):
    reply = server.will_stream().think("Hm").say("One, ")
    user.sends("Count")
    waits_for(user, quick, "One,")
    user.presses("Ctrl+O")
    user.waits_to_see("One,")
    assert user.pane.composer.stop.isVisible()
    user.presses("Ctrl+J")
    asks(user, quick, server, "Meanwhile", "Other")
    user.presses("Esc")
    reply.say("two").finish()
    user.waits_for_the_reply()
    user.quits()
    user.opens_the_app()
    answer = stored(user)[1]
    assert ([part.text for part in answer.parts], answer.outcome) == (["Hm", "One, two"], Outcome.COMPLETE)
    assert (len(server.requests), len(user.db.read(chats.recent, 9))) == (2, 1)
    (record,) = user.db.read(requests.of, answer.id)
    assert record.output_seconds == pytest.approx(answer.seconds) and record.target.model == "tiny"


@pytest.mark.parametrize("by_quitting", [False, True])
def test_a_reply_that_was_taken_over_can_be_stopped_and_is_kept(user, quick, server, by_quitting):
    server.will_stream().say("One, ")
    user.sends("Count")
    waits_for(user, quick, "One,")
    question = quick.question
    user.presses("Ctrl+O")
    user.waits_to_see("One,")
    if not by_quitting:
        user.presses("Esc")
        user.waits_until(question.turn.done)
    user.restarts_the_app()
    assert [(m.text, m.outcome) for m in stored(user)] == [("Count", None), ("One, ", Outcome.STOPPED)]


def test_a_failed_question_can_be_asked_again(user, quick, server):
    server.will_fail(400, "Not today")
    user.sends("Hello")
    waits_for(user, quick, "Not today")
    server.will_say("Hi")
    user.presses("Ctrl+R")
    waits_for(user, quick, "Hi")
    assert server.requests[0].body == server.requests[1].body


@pytest.mark.parametrize(
    ("preset", "formats", "problem"),
    [
        ("translate", {"text/plain": b" \n"}, "There is no text on the clipboard"),
        ("translate", {"text/plain": b"hunter2", "x-kde-passwordManagerHint": b"secret"}, "as secret"),
        ("translate", {"text/plain": b"x" * 1_000_001}, "over the limit"),
        ("nothing", {"text/plain": b"Hello"}, "There is no preset “nothing”. There are: Translate,"),
    ],
    ids=["empty", "secret", "huge", "unknown"],
)
def test_what_is_not_sent_is_explained(user, server, preset, formats, problem):
    data, quick = QMimeData(), user.window.quick
    for name, content in formats.items():
        data.setData(name, content)
    QApplication.clipboard().setMimeData(data)
    quick.open(preset)
    user.waits_until(lambda: problem in quick.panel.notice.text.text())
    assert (quick.question, server.requests) == (None, [])


def test_the_hint_is_painted_anew_when_it_changes(user, quick):
    editor = quick.panel.editor
    editor.setCursorWidth(0)
    user.pixels()
    editor.setPlaceholderText("Type the text")
    user.pixels()
    box = editor.viewport()
    corner = box.mapTo(quick.panel, box.rect().topLeft())
    seen = box.screen().grabWindow(quick.panel.winId()).toImage().copy(box.rect().translated(corner))
    assert seen == quick.panel.grab(box.rect().translated(corner)).toImage().convertToFormat(seen.format())
