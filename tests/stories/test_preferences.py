"""The general settings apply at once and last."""

import pytest
from PySide6.QtCore import QRect
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import QApplication

from chatdesk.store import settings
from chatdesk.ui import theme
from chatdesk.ui.preferences import SETTINGS
from chatdesk.ui.theme import Theme
from chatdesk.ui.window import Window


def sets(user, name, title):
    user.presses("Ctrl+,")
    field = user.dialog().page.fields[name]
    field.setFocus()
    by = field.findText(title) - field.currentIndex()
    user.presses(*["Down" if by > 0 else "Up"] * abs(by))
    assert field.currentText() == title
    user.presses("Esc")


def test_theme_and_text_size_apply_at_once_and_last(user):
    sets(user, "theme", "Dark")
    sets(user, "zoom", "150%")
    for _ in range(2):
        assert theme.colours() is theme.DARK
        assert user.pane.composer.editor.font().pixelSize() == user.view.look.text.size == 21
        assert user.pane.composer.editor.viewport().font().pixelSize() == 21  # that of its hint
        user.restarts_the_app()


def test_fonts_reach_messages_and_the_widgets_that_exist(user):
    if len(families := QFontDatabase.families()) < 2:
        pytest.skip("This machine has fewer than two fonts.")
    text, code = families[:2]
    sets(user, "text font", text)
    sets(user, "code font", code)
    sets(user, "theme", "Dark")
    shown = (user.pane.composer.editor, user.pane.composer.send, user.pane.header.title)
    assert [each.font().family() for each in shown] == [text] * 3
    user.waits_until(lambda: user.view.look.colours is theme.DARK)
    assert (user.view.look.text.font.family(), user.view.look.code.font.family()) == (text, code)


def test_with_ctrl_enter_as_the_send_key_enter_breaks_the_line(user, server):
    sets(user, "send key", "Ctrl+Enter")
    server.will_say("Yes")
    user.sends("one")
    user.types("two")
    user.presses("Ctrl+Return")
    user.waits_to_see("Yes")
    user.waits_for_the_reply()
    assert user.transcript() == ["one\ntwo", "Yes"]
    user.presses("Up")
    user.waits_to_see("Ctrl+Enter sends a new version")


def test_the_time_out_reaches_the_transport(user):
    sets(user, "silence seconds", "15 minutes")
    assert user.directory.transport.silence_seconds == 900
    user.restarts_the_app()
    assert user.directory.transport.silence_seconds == 900


@pytest.mark.parametrize("junk", [None, 7.5, [1], {"new-chat": 5, "sidebar": [5]}, "é"])
def test_stored_values_that_make_no_sense_leave_the_app_usable(user, junk):
    user.window.appearance.remember_place = lambda: None
    for name in SETTINGS:
        user.awaits(user.db.write(settings.put, name, junk))
    user.restarts_the_app()
    assert [user.window.preferences.get(name) for name in ("theme", "zoom", "tray icon")] == [
        "system",
        1,
        False,
    ]
    user.presses("Ctrl+N", "Ctrl+,")
    assert user.dialog().page.fields["send key"].currentText() == "Enter"


def test_the_sidebar_leads_to_the_data_folder(user, data_folder, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    user.clicks(user.window.workspace.sidebar.settings)
    user.clicks(user.dialog().page.open)
    assert [url.toLocalFile() for url in opened] == [data_folder.as_posix()]


@pytest.mark.parametrize(("left", "is_maximised"), [(40, False), (40, True), (9000, False)])
def test_the_window_comes_back_where_it_was_or_at_least_on_a_screen(user, left, is_maximised):
    place = QRect(left, 60, 600, 500)
    user.window.setGeometry(place)
    if is_maximised:
        user.window.showMaximized()
    user.window.appearance.remember_place()
    user.awaits(user.db.write(lambda _: None))
    again = Window(user.db, user.directory, Theme(QApplication.instance()), None)
    again.show()
    assert again.isMaximized() == is_maximised
    assert again.normalGeometry().size() == place.size()
    assert again.screen().geometry().contains(again.normalGeometry())
    assert left > 40 or again.normalGeometry() == place
    user.awaits(again.aclose())
    again.deleteLater()


def test_quitting_stores_the_place(user):
    user.restarts_the_app()
    assert user.window.preferences.get("window geometry")


def test_a_page_keeps_what_i_typed_while_i_look_at_others(user):
    user.presses("Ctrl+,")
    dialog = user.dialog()
    dialog.titles.setCurrentRow(1)
    user.clicks(dialog.page.add)
    address = dialog.page.editor.fields.address
    address.setFocus()
    user.presses("Ctrl+A")
    user.types("http://half")
    for row in (3, 0, 1):
        dialog.titles.setCurrentRow(row)
    assert dialog.page.editor.fields.address.currentText() == "http://half"


def test_a_page_on_which_i_only_clicked_lasts_too(user):
    user.presses("Ctrl+,")
    dialog = user.dialog()
    dialog.titles.setCurrentRow(5)
    page = dialog.page
    user.clicks(page.paste)
    user.presses("Esc")
    for row in (0, 5):
        dialog.titles.setCurrentRow(row)
    assert dialog.page is page
