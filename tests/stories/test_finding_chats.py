"""The sidebar, titles and search."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from chatdesk.store import chats
from chatdesk.ui.sidebar.chat_list import CHATS_TYPE
from tests.bench import history
from tests.stories.user import LEFT, NO_KEYS


def start_chats(user, server, *titles):
    for title in titles:
        user.presses("Ctrl+N")
        user.chats(server, title, "ok")


@pytest.fixture
def titled(newcomer, server):
    newcomer.likes_titles = True
    newcomer.opens_the_app(server)
    return newcomer


def test_the_model_improves_the_title_once(titled, server):
    server.will_say("Rayleigh scattering.")
    title = server.will_stream()
    titled.sends("Why is the sky blue?")
    titled.waits_until(title.asked.is_set)
    assert titled.sidebar() == ["Today", "Why is the sky blue?"]
    title.say("“Blue sky”\n").finish()
    titled.waits_for_sidebar("Today", "Blue sky")
    titled.chats(server, "And at dusk?", "The same.")
    assert server.requests[-1].turns == ["Why is the sky blue?", "Rayleigh scattering.", "And at dusk?"]
    assert not titled.db.read(chats.wants_title, titled.pane.chat_id)


def test_a_name_that_i_typed_is_never_replaced(titled, server):
    server.will_say("Hello")
    title = server.will_stream()
    titled.sends("Hi")
    titled.waits_until(title.asked.is_set)
    titled.presses("F2")
    titled.sends("Mine")
    titled.waits_for_sidebar("Today", "Mine")
    title.say("Theirs").finish()
    titled.waits_until(lambda: not titled.window.titler._asking)
    assert titled.sidebar() == ["Today", "Mine"]


def test_a_model_that_rambles_is_cut_short_and_the_first_words_stay(titled, server):
    server.will_say("Hello")
    title = server.will_stream().say("Certainly! " * 50)
    titled.sends("Hi")
    titled.waits_until(title.hung_up.is_set)
    titled.waits_until(lambda: not titled.db.read(chats.wants_title, titled.pane.chat_id))
    assert titled.sidebar() == ["Today", "Hi"]


def test_titles_can_be_turned_off(titled, server):
    titled.presses("F10")
    titled.picks("History", "Let the model name chats")
    titled.restarts_the_app()
    titled.chats(server, "one", "1")
    titled.chats(server, "two", "2")
    assert [request.turns[-1] for request in server.requests] == ["one", "two"]


def test_pinning_and_filing_by_keyboard(user, server):
    start_chats(user, server, "Apples", "Boats", "Clocks")
    user.presses("Ctrl+Shift+P")
    user.waits_for_sidebar("Pinned", "Clocks", "Today", "Boats", "Apples")
    user.presses("Ctrl+Tab", "Ctrl+Shift+F", "Return")
    user.sends("R&D")
    user.waits_for_sidebar("Pinned", "Clocks", "Folders", "R&D", "Boats", "Today", "Apples")
    user.clicks_in_sidebar("R&D")
    user.restarts_the_app()
    assert user.sidebar() == ["Pinned", "Clocks", "Folders", "R&D", "Today", "Apples"]


def test_dropping_a_chat_on_a_folder_and_out_again(user, server):
    def drop_on(title):
        data, viewport = QMimeData(), user.window.workspace.sidebar.list.viewport()
        data.setData(CHATS_TYPE, user.pane.chat_id.encode())
        point, how = user.point_in_sidebar(title), (Qt.DropAction.MoveAction, data, LEFT, NO_KEYS)
        QApplication.sendEvent(viewport, QDragEnterEvent(QPointF(point), *how))
        QApplication.sendEvent(viewport, QDropEvent(QPointF(point), *how))

    start_chats(user, server, "Apples", "Boats")
    user.presses("F10")
    user.picks("History", "New folder…")
    user.sends("Work")
    user.waits_for_sidebar("Folders", "Work", "Today", "Boats", "Apples")
    drop_on("Work")
    user.waits_for_sidebar("Folders", "Work", "Boats", "Today", "Apples")
    drop_on("Today")
    user.waits_for_sidebar("Folders", "Work", "Today", "Boats", "Apples")


def test_deleting_several_chats_and_undoing_that(user, server):
    start_chats(user, server, "Apples", "Boats", "Clocks")
    user.clicks_in_sidebar("Apples", Qt.KeyboardModifier.ControlModifier)
    user.presses("Del")
    user.waits_for_sidebar("Today", "Boats")
    user.waits_to_see("2 chats deleted")
    assert user.transcript() == []
    user.presses("Ctrl+Z")
    user.waits_for_sidebar("Today", "Clocks", "Boats", "Apples")
    assert user.transcript() == ["Clocks", "ok"]


def test_a_reply_that_ends_elsewhere_is_marked_until_it_is_read(user, server):
    def unread():
        return [
            entry.title
            for entry in user.window.workspace.sidebar.list.entries
            if entry.chat and entry.chat.unread
        ]

    reply = server.will_stream().say("Slow")
    user.sends("Apples")
    user.waits_to_see("Slow")
    user.presses("Ctrl+N")
    reply.finish()
    user.waits_until(lambda: unread() == ["Apples"])
    user.clicks_in_sidebar("Apples")
    user.waits_until(lambda: not unread())


def test_the_sidebar_loads_more_as_it_is_scrolled(user):
    user.awaits(user.db.write(history.fill, {f"chat {n}": 1 for n in range(200)}))
    user.restarts_the_app()
    listing = user.window.workspace.sidebar.list
    assert len(user.sidebar()) < 100

    def scrolls_to_the_end():
        listing.scrollToBottom()
        return len(user.sidebar()) == 201

    user.waits_until(scrolls_to_the_end)


@pytest.mark.parametrize("query", ["薄荷", "荷", "C++", "CAFE", '"sourd'])
def test_search_opens_the_version_that_holds_the_hit(user, server, query):
    filler = "Filler.\n\n" * 80
    user.chats(server, "Question", f"{filler}这是薄荷叶 in C++ at the café with sourdough\n\n{filler}")
    server.will_say("Something else")
    user.presses("Ctrl+R")
    user.waits_for_the_reply()
    start_chats(user, server, "Another chat")

    user.presses("Ctrl+K")
    user.sends(query)
    user.waits_to_see("这是薄荷叶")
    assert user.view.marks.current_hit
    assert user.window.focusWidget() is user.pane.composer.editor


def test_search_lists_recent_chats_and_says_when_nothing_is_found(user, server):
    start_chats(user, server, "Apples", "Boats")
    user.presses("Ctrl+K")
    user.types("zzz")
    user.waits_to_see("Nothing found")
    user.presses("Ctrl+A", "Backspace")
    user.waits_to_see("Enter opens")
    user.presses("Down", "Return")
    assert user.transcript() == ["Apples", "ok"]
