"""One message goes to several models, and the user goes on with one."""

import pytest
from PySide6.QtWidgets import QApplication

from chatdesk.model import Outcome
from chatdesk.store import messages
from tests.markup.math.test_typesetter import workers


@pytest.fixture
def race(user, server):
    """The replies of "tiny" and "large" to one question, each of which has begun."""
    user.chats(server, "Hello", "Hi")
    user.presses("Ctrl+Shift+E")
    user.types("large")
    user.presses("Return")
    user.waits_to_see("also goes to: large")
    responses = [server.will_stream(), server.will_stream()]
    for number, response in enumerate(responses):
        response.say(f"{number}: ")
    user.sends("Who are you?")
    user.waits_until(lambda: len(user.pane.transcripts) == 3 and all(map(shown, user.window.board.columns)))
    named = {column.title: responses[int(shown(column)[0])] for column in user.window.board.columns}
    for name, response in named.items():
        response.say(f"I am {name}")
    user.waits_until(lambda: all(column.title in shown(column) for column in user.window.board.columns))
    return named


def shown(column):
    return "".join(cell.box.text for placed in column.view.stack.placed for cell in placed.row.cells)


def test_each_streams_and_stops_by_itself_and_the_chat_goes_on_with_the_pick(user, server, race):
    tiny, large = user.window.board.columns
    assert tiny.geometry().right() < large.geometry().left()
    assert [each.turns for each in server.requests if each.body][-2:] == [["Hello", "Hi", "Who are you?"]] * 2
    user.clicks(tiny.stop)
    user.waits_until(race["tiny"].hung_up.is_set)
    assert not race["large"].hung_up.is_set()
    race["large"].say(", at last").finish(usage={"prompt_tokens": 9, "completion_tokens": 7})
    user.waits_until(lambda: large.figures.text().startswith("7 tokens"))
    assert tiny.figures.text().startswith("~")

    user.presses("Alt+2")
    user.waits_to_see("I am large, at last")
    user.chats(server, "Good", "Thanks")
    assert server.requests[-1].body["model"] == "large"
    assert server.requests[-1].turns[-2].endswith("I am large, at last")
    assert user.db.read(messages.page, user.pane.chat_id)[3].versions == 2


def test_one_process_sets_the_formulas_of_all_columns_and_then_of_the_chat(user, race):
    def are_set(view):
        rows = [placed.row for placed in view.stack.placed]
        return any(row.clip for row in rows) and not any(row.awaited for row in rows)

    for name, response in race.items():
        response.say(f"\n\n$$x_{{{name}}}$$").finish()
    user.waits_until(lambda: all(are_set(column.view) for column in user.window.board.columns))
    [worker] = workers()
    user.presses("Alt+2")
    user.waits_until(lambda: user.view.isVisible() and are_set(user.view))
    assert workers() == [worker]


def test_a_column_gives_its_figures_above_the_reply_and_not_again_below(user, race):
    def foot(view):
        return view.stack.placed[-1].row

    large = user.window.board.columns[1]
    usage = {"prompt_tokens": 9, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 4}}
    race["large"].finish(usage=usage)
    user.waits_until(lambda: large.figures.text().endswith("4 cached"))
    assert foot(large.view).controls
    assert not foot(large.view).under


def test_in_a_narrow_window_they_are_tabs(user, race):
    board = user.window.board
    for width in (700, 480):
        user.window.resize(width, 700)
        user.pixels()
    user.waits_until(board.tabs[1].isVisible)
    assert user.window.width() == 480
    assert [column.isVisible() for column in board.columns] == [True, False]
    user.clicks(board.tabs[1])
    race["large"].say(" too")
    user.waits_until(lambda: shown(board.columns[1]).endswith("I am large too"))


def test_escape_stops_all_and_they_can_be_compared_again_after_a_restart(user, race):
    user.presses("Esc")
    user.waits_for_the_reply()
    assert all(response.hung_up.wait(5) for response in race.values())
    user.presses("Esc")
    assert user.view.isVisible()
    user.restarts_the_app()
    user.presses("Ctrl+Up", "Menu")
    user.picks("Show the versions side by side")
    columns = user.window.board.columns
    user.waits_until(lambda: all(f"I am {column.title}" in shown(column) for column in columns))
    assert [column.version.bubble(0).message.outcome for column in columns] == [Outcome.STOPPED] * 2


def test_sending_without_a_pick_goes_on_with_the_first_alone(user, server, race):
    user.chats(server, "Next", "Fine")
    user.waits_to_see("Fine")
    assert server.requests[-1].body["model"] == "tiny"
    assert server.requests[-1].turns[-2].endswith("I am tiny")


def test_keys_go_to_the_columns_and_never_to_the_hidden_chat(user, race):
    tiny, large = user.window.board.columns
    user.presses("Ctrl+Up", "Ctrl+Up")
    assert (tiny.view.current, user.view.current) == (0, None)
    user.presses("Right", "Ctrl+Shift+C")
    assert large.view.hasFocus()
    assert QApplication.clipboard().text().endswith("I am large")
    user.presses("Ctrl+F")
    assert user.view.isVisible()


def test_the_comparison_is_still_there_after_another_chat_and_a_pick_stops_the_rest(user, race):
    user.presses("Ctrl+N", "Ctrl+Tab")
    assert len(user.window.board.columns) == 2
    user.presses("Alt+1")
    user.waits_until(race["large"].hung_up.is_set)
    assert not race["tiny"].hung_up.is_set()
