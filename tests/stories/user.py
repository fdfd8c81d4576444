"""Someone at the real window: presses keys, moves the mouse, and reads what is laid out."""

import asyncio
import os

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QInputMethodEvent,
    QKeySequence,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QLineEdit

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.providers.transport import Transport
from chatdesk.store import messages, settings
from chatdesk.store.database import Database
from chatdesk.ui.conversation import titler
from chatdesk.ui.theme import Theme
from chatdesk.ui.window import Window

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, folder, catalogue):
        self.qtbot, self.folder, self.catalogue = qtbot, folder, catalogue
        self.models_folder = folder / "models"
        self.window, self.likes_titles = None, False

    def opens_the_app(self, server=None, before_showing=lambda: None):
        self.db = Database(self.folder)
        if not self.likes_titles:  # their requests would take the server's scripted answers
            self.awaits(self.db.write(settings.put, titler.SETTING, False))
        self.directory = Directory(self.db, Transport(), self.catalogue, os.environ, self.models_folder)
        target = Target("fake", server.url, "tiny") if server else None
        self.theme = Theme(QApplication.instance())
        self.window = Window(self.db, self.directory, self.theme, target)
        self.pane, self.view = self.window.pane, self.window.pane.view
        self.window.resize(1100, 700)
        before_showing()
        with self.qtbot.waitActive(self.window):
            self.window.show()
        self.window.tasks.start(self.window.upkeep.begin())

    def quits(self):
        if self.window:
            self.awaits(self.window.aclose())
            self.awaits(self.directory.aclose())
            self.db.close()
            self.window.deleteLater()
            self.window = self.theme = None

    def restarts_the_app(self):
        self.quits()
        self.opens_the_app()

    def waits_until(self, condition, seconds=15):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)

    def awaits(self, work):
        task = asyncio.ensure_future(work)
        self.waits_until(task.done)
        return task.result()

    # The keyboard

    def _focus(self):
        if popup := QApplication.activePopupWidget():
            return popup
        top = [self.window, *(each for each in self.window.findChildren(QDialog) if each.isVisible())][-1]
        if "quick" in vars(self.window) and self.window.quick.panel.isVisible():
            top = self.window.quick.panel
        if not top.isActiveWindow():
            with self.qtbot.waitActive(top):  # offscreen, nothing hands the focus on
                top.activateWindow()
        return top.focusWidget() or top

    def presses(self, *chords):
        for chord in chords:
            keys = QKeySequence(chord)[0]
            target = self._focus()
            if chord == "Menu":  # window systems turn this key into an event of its own
                QApplication.sendEvent(
                    target, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
                )
            else:
                QTest.keyClick(target, keys.key(), keys.keyboardModifiers())

    def types(self, text):
        if text.isascii() and text.isprintable():
            QTest.keyClicks(self._focus(), text)
        else:
            self.composes("", commit=text)

    def composes(self, candidate, commit=""):
        event = QInputMethodEvent(candidate, [])
        event.setCommitString(commit)
        QApplication.sendEvent(self._focus(), event)

    def sends(self, text):
        self.types(text)
        self.presses("Return")

    def chats(self, server, question, *answer):
        """One whole exchange."""
        server.will_say(*answer)
        self.sends(question)
        self.waits_for_the_reply()

    def waits_for_the_reply(self, seconds=15):
        self.waits_until(self.pane.composer.send.isVisible, seconds)
        self.waits_until(lambda: not self.view.stack.rows.unsettled, seconds)

    # The mouse

    def clicks(self, widget):
        QTest.mouseClick(widget, LEFT)

    def clicks_at(self, point, keys=NO_KEYS, times=1):
        for _ in range(times):
            QTest.mouseClick(self.view.viewport(), LEFT, keys, point)

    def clicks_control(self, name):
        """The last painted button with this text or tip."""
        points = [
            control.rect.center().toPoint() + QPoint(placed.x, placed.y)
            for placed in self.view.stack.placed
            for control in placed.row.controls
            if (control.text or control.tip).startswith(name)
        ]
        self.clicks_at(points[-1])

    def drags(self, start, end, *, release=True):
        QTest.mousePress(self.view.viewport(), LEFT, NO_KEYS, start)
        QTest.mouseMove(self.view.viewport(), end)
        if release:
            self.releases(end)

    def drops(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        over = QPointF(self.pane.composer.editor.mapTo(self.window, QPoint(20, 10)))
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(over, Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
            QApplication.sendEvent(self.window.windowHandle(), event)

    def releases(self, point):
        QTest.mouseRelease(self.view.viewport(), LEFT, NO_KEYS, point)

    def swipes(self, down=0, across=0, at=None):
        """On a touchpad, by so many pixels."""
        at, moved = QPointF(at or QPoint(400, 200)), QPoint(-across, -down)
        phase, buttons = Qt.ScrollPhase.ScrollUpdate, Qt.MouseButton.NoButton
        event = QWheelEvent(at, at, moved, moved, buttons, NO_KEYS, phase, False)
        QApplication.sendEvent(self.view.viewport(), event)

    def right_clicks(self, point):
        viewport = self.view.viewport()
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
        QApplication.sendEvent(viewport, event)

    def menu(self):
        actions = QApplication.activePopupWidget().actions()
        return {action.text().partition("\t")[0]: action for action in actions if action.text()}

    def picks(self, *titles):
        for title in titles:
            menu, action = QApplication.activePopupWidget(), self.menu()[title]
            QTest.mouseClick(menu, LEFT, NO_KEYS, menu.actionGeometry(action).center())
            self.waits_until(lambda menu=menu: QApplication.activePopupWidget() is not menu)

    def dialog(self):
        return [each for each in self.window.findChildren(QDialog) if each.isVisible()][-1]

    def answers(self, button):
        self.clicks(self.dialog().buttons[button])

    def chooses_path(self, path):
        dialog = self.dialog()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def point_in_sidebar(self, title):
        listing = self.window.workspace.sidebar.list
        return listing.visualRect(listing.model().index(self.sidebar().index(title))).center()

    def clicks_in_sidebar(self, title, keys=NO_KEYS):
        QTest.mouseClick(
            self.window.workspace.sidebar.list.viewport(), LEFT, keys, self.point_in_sidebar(title)
        )

    def point_at(self, text, *, after=False):
        """Where some text in sight begins, or where it ends."""
        for placed in self.view.stack.placed:
            for box, origin, _ in placed.row.cells:
                if text in box.text:
                    offset = box.text.index(text) + len(text) * after
                    y = box.line_top(offset) + 8
                    x = next(x for x in range(2000) if box.offset_at(QPointF(x, y)) >= offset)
                    return origin.toPoint() + QPoint(placed.x + x, placed.y + y)
        raise AssertionError(f"{text!r} is not in sight: {self.screen()!r}")

    # What there is to see

    def screen(self):
        """The text of the rows in sight and of the window's labels."""
        rows = [placed.row for placed in self.view.stack.placed if self.view.isVisible()]
        texts = [cell.box.text for row in rows for cell in row.cells]
        texts += [control.text for row in rows for control in row.controls if control.text]
        return "\n".join(
            texts + [each.text() for each in self.window.findChildren(QLabel) if each.isVisible()]
        )

    def waits_to_see(self, text, seconds=15):
        def sees():
            assert text in self.screen()

        self.qtbot.waitUntil(sees, timeout=seconds * 1000)

    def waits_for_clipboard(self, text):
        def holds():
            assert QApplication.clipboard().text() == text

        self.qtbot.waitUntil(holds)

    def sidebar(self):
        return [entry.title for entry in self.window.workspace.sidebar.list.entries]

    def waits_for_sidebar(self, *titles):
        def lists():
            assert self.sidebar() == list(titles)

        self.qtbot.waitUntil(lists)

    def draft(self):
        return self.pane.composer.editor.text()

    def transcript(self):
        """The open chat as it is stored."""
        return [message.text for message in self.view.branch.db.read(messages.page, self.pane.chat_id)]

    def pixels(self):
        """What is on the screen, as opposed to what a fresh painting would give."""
        QApplication.processEvents()
        return self.window.screen().grabWindow(self.window.winId()).toImage()
