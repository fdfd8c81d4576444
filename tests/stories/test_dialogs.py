"""Every dialog and settings page can be tabbed through, and fits the narrowest window."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QLabel, QLineEdit, QScrollArea, QWidget

from chatdesk.ui.widgets.controls import Button
from chatdesk.ui.widgets.listing import ROW_HEIGHT

NARROWEST = 480


def by_keys(*chords):
    return lambda user: user.presses(*chords)


def by_command(title):
    return lambda user: user.window.shortcuts.action(title).trigger()


def on_page(title, button):
    def opens(user):
        user.window.show_settings(title)
        user.clicks(getattr(user.dialog().page, button))

    return opens


def trash(user):
    user.presses("Ctrl+Shift+Backspace")
    user.waits_until(user.window.undo.notice.isVisible)
    user.window.show_trash()


def confirmation(user):
    trash(user)
    user.answers("Empty the trash…")


def preview(user):
    QImage(40, 30, QImage.Format.Format_RGB32).save(str(path := user.folder / "picture.png"))
    user.drops(path)
    user.waits_until(lambda: user.pane.composer.tray.files)
    user.pane._show_file(user.pane.composer.tray.files[0])


WAYS = {
    "sheet": by_keys("Ctrl+/"),
    "chat settings": by_keys("Ctrl+Shift+S"),
    "tools": by_keys("Ctrl+T"),
    "request": by_keys("Ctrl+Shift+I"),
    "rename": by_keys("F2"),
    "export": by_keys("Ctrl+E"),
    "backups": by_command("Backups…"),
    "trash": trash,
    "confirmation": confirmation,
    "preview": preview,
    "new server": on_page("Tools", "add"),
    "pasted server": on_page("Tools", "paste"),
    "new provider": on_page("Providers", "add"),
    "new preset": on_page("Presets", "new"),
    "recorder": on_page("Keys", "change"),
}


def shown(top, kind=QWidget):
    return [each for each in top.findChildren(kind) if each.isVisible() and each.window() is top.window()]


def name(widget):
    return f"{type(widget).__name__} {widget.accessibleName() or getattr(widget, 'text', str)()}"


def place(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def check_tab_order(user):
    dialog = user.dialog()
    controls = {
        each
        for each in shown(dialog)
        if each.isEnabled() and each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
    }
    user.presses("Tab")
    visited, steps_back = [dialog.focusWidget()], []
    for _ in controls:
        user.presses("Tab")
        visited.append(dialog.focusWidget())
        before, now = map(place, visited[-2:])
        is_below, is_beside = now.top() >= before.bottom(), now.left() >= before.right()
        if not (is_below or (is_beside and now.bottom() > before.top())):
            steps_back.append(name(visited[-1]))
    assert sorted(map(name, visited[1:])) == sorted(map(name, controls))
    assert visited[-1] is visited[0]
    assert len(steps_back) == 1, steps_back  # from the last to the first
    user.presses("Shift+Backtab")
    assert dialog.focusWidget() is visited[-2]


def check_fit(top):
    assert top.window().width() == NARROWEST
    assert not any(area.horizontalScrollBar().maximum() for area in shown(top, QScrollArea))
    assert [name(each) for each in shown(top) if place(each).right() > NARROWEST] == []
    unwrapped = [each for each in shown(top, QLabel) if not each.wordWrap() and each.objectName() != "title"]
    whole = [
        each
        for each in (*shown(top, Button), *shown(top, QCheckBox), *unwrapped)
        if not each.property("pixmap")
    ]
    assert [name(each) for each in whole if each.width() < each.sizeHint().width()] == []
    assert [name(each) for each in shown(top) if is_cut(each)] == []


def is_cut(widget):
    """Whether a label lacks a line, or a field is too narrow for its hint or its choice."""
    width_of = widget.fontMetrics().horizontalAdvance
    if isinstance(widget, QLabel):
        return widget.wordWrap() and widget.height() < widget.heightForWidth(widget.width())
    if isinstance(widget, QComboBox):
        return width_of(widget.currentText()) > widget.width() - 40
    return isinstance(widget, QLineEdit) and width_of(widget.placeholderText()) > widget.width()


def check(user):
    dialog = user.dialog()
    for width in (860, NARROWEST):
        dialog.resize(width, dialog.height())
        user.waits_until(lambda: not user.window.tasks._running)
        QApplication.processEvents()
        check_tab_order(user)
    check_fit(dialog)


@pytest.fixture
def user(user, server):
    user.window.models.choose(user.window.models.target)
    user.chats(server, "Question", "Answer")
    user.window.resize(NARROWEST, 700)
    return user


@pytest.mark.parametrize("way", WAYS)
def test_a_dialog(user, way):
    WAYS[way](user)
    check(user)


def test_each_settings_page(user):
    user.presses("Ctrl+,")
    titles = user.dialog().titles
    for row in range(titles.count()):
        titles.setCurrentRow(row)
        check(user)
    assert not titles.isVisible()


def test_a_dialog_grows_for_a_problem_of_several_lines(user):
    WAYS["pasted server"](user)
    dialog = user.dialog()
    QApplication.processEvents()
    dialog.problem.say("That is not quite right. " * 12)

    def is_laid_out():
        parts = sorted(map(place, (dialog.json, *shown(dialog, QLabel))), key=QRect.top)
        return not is_cut(dialog.problem) and not any(a.intersects(b) for a, b in pairwise(parts))

    user.waits_until(is_laid_out)


def test_a_problem_at_the_end_of_a_long_page_comes_into_sight(user):
    WAYS["new provider"](user)
    editor = user.dialog().page.editor
    user.clicks(editor.fields.more)
    editor.fields.extra.setPlainText("{")
    user.clicks(editor.use)
    user.waits_to_see("not valid JSON")
    user.waits_until(lambda: editor.problem.visibleRegion().boundingRect() == editor.problem.rect())


def test_a_list_is_as_tall_as_its_rows_and_always_has_one_chosen(user):
    user.presses("Ctrl+P")
    rows = user.window.presets.chooser.results
    user.waits_until(lambda: rows.height() == 4 * ROW_HEIGHT)
    user.types("no such preset")
    assert not rows.isVisible()
    user.presses("Esc", "Ctrl+E", "Ctrl+Space", "Return")
    assert user.dialog().selectedFiles()[0].endswith("Question.md")


@pytest.mark.parametrize(
    "chords", [(), ("Ctrl+F",), ("Ctrl+K",), ("Ctrl+Shift+M",), ("Ctrl+Shift+M", "Ctrl+L")]
)
def test_the_window_fits(user, chords):
    user.presses(*chords)
    QApplication.processEvents()
    check_fit(user.window)
