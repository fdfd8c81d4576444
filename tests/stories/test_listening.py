"""Someone who hears the window. tests/desktop checks that the same reaches a real accessibility bus."""

import gc

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication, QKeySequenceEdit, QWidget

from chatdesk.model import ToolChoice
from chatdesk.ui.transcript import accessible, spoken
from tests.stories.test_comparing import race  # noqa: F401
from tests.stories.test_dialogs import WAYS, by_keys
from tests.stories.test_reading import open_long_chat
from tests.tools.harness import Puppet, write_servers

Role, NAME = QAccessible.Role, QAccessible.Text.Name
ROLES = {Role.Button, Role.CheckBox, Role.RadioButton, Role.ComboBox, Role.EditableText, Role.SpinBox}
ROLES |= {Role.List, Role.Tree, Role.Table, Role.StaticText, Role.PageTabList}


@pytest.fixture
def heard(monkeypatch):
    """Announcements and what gets the focus. The offscreen platform has no bus to switch on."""

    def note(event):
        is_focus = event.type() == QAccessible.Event.Focus
        said.append(event.accessibleInterface().text(NAME) if is_focus else event.message())

    said = []
    monkeypatch.setattr(QAccessible, "isActive", lambda: True)
    monkeypatch.setattr(QAccessible, "updateAccessibility", note)
    return said


def items(view, kind=NAME):
    listed = QAccessible.queryAccessibleInterface(view)
    assert listed.role() == Role.List
    return [listed.child(index).text(kind) for index in range(listed.childCount())]


def nameless(top):
    """Of the controls that the keyboard can reach."""
    found = []
    for widget in top.findChildren(QWidget):
        if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
            control = QAccessible.queryAccessibleInterface(widget)
            name = widget.accessibleName() or control.text(NAME)  # a combo box gives its value for its name
            has_role = control.role() in ROLES or isinstance(widget, QKeySequenceEdit)  # Qt gives it none
            if not (name.strip() and has_role) or "<span" in control.text(QAccessible.Text.Description):
                found.append((type(widget).__name__, name, control.role().name))
    return found


def with_a_file(user):
    (path := user.folder / "notes.txt").write_text("Notes")
    user.drops(path)
    user.waits_until(lambda: user.pane.composer.tray.files)


PLACES = WAYS | {
    "window": with_a_file,
    "find": by_keys("Ctrl+F"),
    "palette": by_keys("Ctrl+K"),
    "picker": by_keys("Ctrl+Shift+M"),
    "outline": by_keys("Ctrl+Shift+O"),
    "quick ask": by_keys("Ctrl+J"),
    "presets": by_keys("Ctrl+P"),
    "setup": lambda user: user.window.models.show_setup(),
}


@pytest.mark.parametrize("place", PLACES)
def test_every_control_has_a_name_and_a_role(heard, user, server, place):
    user.window.models.choose(user.window.models.target)
    user.chats(server, "Question", "Answer")
    PLACES[place](user)
    QApplication.processEvents()
    assert [each for top in QApplication.topLevelWidgets() for each in nameless(top)] == []


def test_so_has_every_control_of_the_settings(heard, user):
    user.presses("Ctrl+,")
    titles = user.dialog().titles
    for row in range(titles.count()):
        titles.setCurrentRow(row)
        QApplication.processEvents()
        assert nameless(user.dialog()) == [], titles.currentItem().text()


def test_a_reply_is_announced_once_and_without_its_marks(heard, user, server):
    with_a_file(user)
    reply = server.will_stream().say("# Title\n\nSome **bo")
    user.sends("Hello *you*")
    user.waits_to_see("Title")
    assert items(user.view)[1].endswith("Still writing…")
    assert heard == []
    reply.say("ld** and [a link](https://example.com)").finish("length")
    user.waits_for_the_reply()
    whole = "tiny: Title\n\nSome bold and a link\nCut off at the model's length limit"
    assert heard == [whole]
    assert items(user.view) == ["You: Attachment: notes.txt\nHello *you*", whole]


def test_the_focus_follows_the_ring(heard, user, server):
    user.chats(server, "Code?", "Here:\n\n```python\nx = 1\n```")
    for keys, start in (
        ("Ctrl+Up", "tiny: Here:"),
        ("Ctrl+Down", "Code"),
        ("K", "tiny"),
        ("K", "You: Code?"),
    ):
        heard.clear()
        user.presses(keys)
        user.waits_until(lambda: heard)
        assert [each[: len(start)] for each in heard] == [start]


def test_a_call_that_waits_is_announced(heard, user, server, tmp_path):
    write_servers(user.folder, puppet=Puppet(tmp_path / "puppet").entry)
    user.window.options.change(tools=ToolChoice(("puppet",)))
    server.will_call("echo", {"text": "hi"})
    server.will_say("Over")
    user.sends("Go")
    user.waits_to_see("Always allow this tool")
    assert items(user.view)[1].startswith("tiny: Tool call: echo. Waiting for you")
    user.presses("Alt+Y")
    user.waits_for_the_reply()
    question, ending = heard
    assert (
        question == 'May the model run echo? Arguments: {"text": "hi"}\nAlt+Y allows it, and Alt+N denies it.'
    )
    assert ending.startswith("tiny: Tool call: echo. Done")


def test_the_list_follows_versions_deletions_and_other_chats(heard, user, server):
    user.chats(server, "Question", "First")
    assert items(user.view) == ["You: Question", "tiny: First"]
    server.will_say("Second")
    user.presses("Ctrl+R")
    user.waits_until(lambda: items(user.view) == ["You: Question", "tiny: Second"])
    user.waits_for_the_reply()
    assert items(user.view, QAccessible.Text.Description)[1] == "Message 2 of 2. Version 2 of 2"
    user.presses("Ctrl+Up", "Del")
    user.waits_until(lambda: items(user.view) == ["You: Question", "tiny: First"])
    user.waits_until(lambda: any("Ctrl+Z" in each for each in heard))
    user.presses("Ctrl+N")
    assert items(user.view) == []


def test_the_chosen_row_under_a_search_field_is_announced(heard, user):
    user.presses("Ctrl+K")
    user.types("zoom out")
    user.waits_until(lambda: heard and heard[-1].startswith("Zoom out"))
    user.presses(*["Backspace"] * 4)
    user.waits_until(lambda: len(user.window.search.results.lines) > 1)
    user.presses("Down")
    assert heard[-1].startswith(user.window.search.results.lines[1].title)


def test_a_long_chat_lists_the_messages_around_the_reader_and_leaves_nothing_behind(heard, user):
    open_long_chat(user, 1000)
    assert items(user.view, QAccessible.Text.Description)[-1] == "Message 1000 of 1000"
    user.view.go_to_start()
    assert items(user.view, QAccessible.Text.Description)[0] == "Message 1 of 1000"
    assert len(accessible._REGISTERED) <= 2 * accessible.AROUND + 1
    user.quits()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert accessible._REGISTERED == {}


def test_a_long_reply_is_read_in_part_and_then_by_the_page(heard, user, server):
    user.chats(server, "Go on", "".join(f"Paragraph {number}\n\n" for number in range(2000)))
    assert len(heard[0]) < spoken.MOST + 100
    assert heard[0].endswith("There is more, which is not read out.")
    user.presses("Ctrl+Up")
    user.waits_until(lambda: len(heard) == 2)
    user.presses("PgDown")
    user.waits_until(lambda: heard[-1].startswith("Paragraph") and heard[-1] in user.screen())


def test_a_page_that_is_read_out_names_its_tool_calls(heard, user, server):
    server.will_stream().say("Paragraph\n\n" * 60).call("look").finish()
    user.sends("Go")
    user.waits_for_the_reply()
    user.presses("Ctrl+Up", "End")
    user.waits_until(lambda: heard[-1].startswith("Paragraph") and "Tool call: look. Not run" in heard[-1])


def test_compared_replies_are_announced_once_each(heard, user, race):  # noqa: F811
    heard.clear()
    assert [items(column.view)[0].split(":")[0] for column in user.window.board.columns] == ["tiny", "large"]
    assert nameless(user.window) == []
    for response in race.values():
        response.finish()
    user.waits_for_the_reply()
    user.presses("Alt+2")
    user.waits_until(user.view.isVisible)
    assert sorted(each.split(":")[0] for each in heard) == ["large", "tiny"]


def test_a_composition_over_the_transcript_ends_in_the_composer(user, server):
    user.chats(server, "Question", "Answer")
    user.clicks_at(user.point_at("Answer"))
    user.composes("ni")
    assert user.view.hasFocus()
    user.composes("", commit="你")
    user.waits_until(user.pane.composer.editor.hasFocus)
    assert user.draft() == "你"
