"""The keyboard in the transcript, and the context menu that a key or the mouse asks for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QEvent, QKeyCombination, QObject, QPoint, QPointF, Qt, QUrl, Signal
from PySide6.QtGui import QContextMenuEvent, QDesktopServices, QKeyEvent, QKeySequence

from chatdesk.model import Bookmark, Position, source_of
from chatdesk.ui.transcript import clipboard, stops
from chatdesk.ui.transcript.actions import Actions, code_text
from chatdesk.ui.transcript.approvals import answer_at
from chatdesk.ui.transcript.bubble import FOOT, HEAD, Bubble
from chatdesk.ui.transcript.pointer import spot_at
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.words import later

_STEP = 60


class Key(NamedTuple):
    title: str
    keys: str  # alternatives are parted by spaces
    run: Callable[[Keyboard], object]
    repeats: bool = False  # while it is held


# They act on what the focus ring is on.
KEYS = (
    Key(later("Copy"), "C", lambda k: k.copy()),
    Key(later("Edit"), "E", lambda k: k.ask(Action.EDIT)),
    Key(later("Regenerate"), "R", lambda k: k.ask(Action.RETRY)),
    Key(later("Fold, unfold, or open the link"), "Return Enter F", lambda k: k.activate()),
    Key(later("Previous version"), "Left", lambda k: k.sideways(-1), repeats=True),
    Key(later("Next version"), "Right", lambda k: k.sideways(1), repeats=True),
    Key(later("Previous whole message"), "K", lambda k: k.step(-1, whole=True), repeats=True),
    Key(later("Next whole message"), "J", lambda k: k.step(1, whole=True), repeats=True),
    Key(later("Pin or unpin the message"), "P", lambda k: k.ask(Action.PIN)),
    Key(later("Delete the message"), "Del", lambda k: k.ask(Action.DELETE)),
    Key(later("Allow this call"), "Y", lambda k: k.answer(Action.ALLOW)),
    Key(later("Always allow this tool"), "A", lambda k: k.answer(Action.ALWAYS_ALLOW)),
    Key(later("Deny this call"), "N", lambda k: k.answer(Action.DENY)),
)


class Keyboard(QObject):
    typed = Signal(str)  # text belongs in the composer; empty if only the focus should go there
    pasted = Signal()  # and so does the clipboard

    def __init__(self, view: Transcript, actions: Actions) -> None:
        super().__init__(view)
        self.view, self.does = view, actions
        self.rebound: Mapping[str, str] = {}
        key = Qt.Key
        self._scrolls: dict[int, Callable[[], object]] = {
            key.Key_Up: lambda: view.glide_by(-_STEP),
            key.Key_Down: lambda: view.glide_by(_STEP),
            key.Key_PageUp: lambda: view.turn_page(-1),
            key.Key_PageDown: lambda: view.turn_page(1),
            key.Key_Home: view.go_to_start,
            key.Key_End: lambda: view.go_to(None),
            key.Key_Left: lambda: self._nudge(-1),
            key.Key_Right: lambda: self._nudge(1),
        }
        view.installEventFilter(self)
        view.viewport().installEventFilter(self)

    def rebind(self, keys: Mapping[str, str]) -> None:
        """By title, in place of those in `KEYS`."""
        self.rebound = keys

    def step(self, by: int, *, whole: bool = False) -> None:
        """Move the ring to the next message, or unless `whole` to what stands in one on the way."""
        view = self.view
        if not view.isVisible():
            return
        if view.current is None:
            if by < 0 and view.stack.placed:
                self.visit(view.stack.placed[-1].bubble.message.depth)
            return
        depth, stop = min(view.current, view.branch.count - 1), view.ringed_stop
        if by < 0 and not stop:
            depth -= 1
        found = None if whole or depth < 0 else stops.following(view.branch.bubble(depth), stop, by)
        depth += by > 0 and not found
        if depth >= view.branch.count:
            self.typed.emit("")
        elif depth >= 0:
            self.visit(depth, found)

    def visit(self, depth: int, stop: stops.Stop | None = None) -> None:
        view = self.view
        view.setFocus()
        if stop:
            start = replace(stop.first, offset=stop.words.start if stop.words else 0)
            if not view.stack.shows(start):
                view.go_to(Bookmark(start, view.stack.height // 3))
        else:
            ends = [
                p for p in view.stack.placed if p.position in (Position(depth, HEAD), Position(depth, FOOT))
            ]
            in_sight = len(ends) == 2 and ends[0].y >= 0 and ends[1].bottom <= view.stack.height
            view.go_to(view.stack.bookmark if in_sight else Bookmark(Position(depth, HEAD)))
        view.ring(depth, stop)

    def copy(self) -> None:
        if (bubble := self._bubble()) is None:
            return
        if not (stop := self.view.ringed_stop):
            clipboard.put(bubble.snapshot().text)
        elif stop.code:
            clipboard.put(code_text(stop.code))
        else:
            clipboard.put(stop.link or source_of(bubble.snapshot().parts[stop.first.part]))

    def ask(self, action: Action) -> None:
        if bubble := self._bubble():
            self.does.asked.emit(action, bubble.message)

    def activate(self) -> None:
        if (bubble := self._bubble()) is None:
            return
        if not (stop := self.view.ringed_stop):
            for place, section in enumerate(bubble.sections):
                if section.folds and not section.is_card:
                    self.does.fold(bubble, place)
        elif stop.link:
            QDesktopServices.openUrl(QUrl(stop.link))
        elif bubble.sections[stop.last.part].is_card:
            self.does.fold(bubble, stop.last.part)

    def answer(self, action: Action) -> None:
        if (stop := self.view.ringed_stop) and (bubble := self._bubble()) and bubble.reply:
            answer_at(self.view, bubble.reply, stop.first.part, action)

    def sideways(self, direction: int) -> None:
        """Scroll a wide block of the message while one in sight can, or else change its version."""
        if not self._nudge(direction):
            self.ask(Action.NEXT_VERSION if direction > 0 else Action.PREVIOUS_VERSION)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent):
            self.show_menu(event.pos() if event.reason() == QContextMenuEvent.Reason.Mouse else None)
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._press(event)
        return False

    def _press(self, event: QKeyEvent) -> bool:
        view = self.view
        if event.matches(QKeySequence.StandardKey.SelectAll):
            view.marks.anchor, view.marks.head = Position(0, HEAD), Position(view.branch.count - 1, FOOT)
            view.refresh()
        elif event.matches(QKeySequence.StandardKey.Copy):
            if view.marks.selection:
                self.does.copy_selection()
            elif view.current is not None:
                self.copy()
        elif event.key() == Qt.Key.Key_Menu:
            self.show_menu(None)
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.typed.emit("")
            self.pasted.emit()
        elif view.current is not None and (key := self._key_for(event)):
            if key.repeats or not event.isAutoRepeat():
                key.run(self)
        elif run := self._scrolls.get(event.key()):
            run()
        elif (
            event.text()
            and event.text().isprintable()
            and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            self.typed.emit(event.text())
        else:
            return False
        return True

    def _key_for(self, event: QKeyEvent) -> Key | None:
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        pressed = QKeySequence(QKeyCombination(held, Qt.Key(event.key()))).toString()
        return next((key for key in KEYS if pressed in self.rebound.get(key.title, key.keys).split()), None)

    def _bubble(self) -> Bubble | None:
        """The message that the keyboard is on; failing that, the one last clicked or the last in sight."""
        view = self.view
        if not view.stack.placed:
            return None
        clicked = view.marks.head.depth if view.marks.head else None
        depth = next((d for d in (view.current, clicked) if d is not None and d < view.branch.count), None)
        last = view.stack.placed[-1].bubble
        return view.branch.filled(last) if depth is None else view.branch.bubble(depth)

    def show_menu(self, point: QPoint | None = None) -> None:
        view = self.view
        if point is not None:
            if spot := spot_at(view, QPointF(point)):
                self.does.show_menu(spot.placed.bubble, spot, view.viewport().mapToGlobal(point))
        elif (bubble := self._bubble()) is not None:
            first = next((each for each in view.stack.placed if each.bubble is bubble), view.stack.placed[0])
            corner = QPoint(first.x, max(0, min(first.bottom + 24, view.stack.height)))
            self.does.show_menu(bubble, None, view.viewport().mapToGlobal(corner))

    def _nudge(self, direction: int) -> bool:
        """Whether a wide block of the message was in sight and could scroll."""
        bubble = self._bubble()
        wide = (each for each in self.view.stack.placed if each.bubble is bubble and each.row.scrolls_with)
        if found := next((each for each in wide if each.row.can_scroll(direction)), None):
            self.view.nudge_sideways(found, direction * 2 * _STEP)
        return bool(found)
