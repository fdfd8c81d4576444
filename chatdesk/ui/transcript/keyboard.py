"""The keyboard in the transcript, and the context menu that a key or the mouse asks for."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence

from chatdesk.model import Bookmark, Position, ToolCall
from chatdesk.ui.transcript import clipboard
from chatdesk.ui.transcript.actions import Actions
from chatdesk.ui.transcript.bubble import FOOT, HEAD, Bubble
from chatdesk.ui.transcript.pointer import spot_at
from chatdesk.ui.transcript.row import Action
from chatdesk.ui.transcript.view import Transcript

_STEP = 60


class Keyboard(QObject):
    typed = Signal(str)  # text belongs in the composer; empty if only the focus should go there
    pasted = Signal()  # and so does the clipboard

    def __init__(self, view: Transcript, actions: Actions) -> None:
        super().__init__(view)
        self._view, self._actions = view, actions
        key = Qt.Key
        self._keys: dict[int, Callable[[], None]] = {
            key.Key_Up: lambda: view.glide_by(-_STEP),
            key.Key_Down: lambda: view.glide_by(_STEP),
            key.Key_PageUp: lambda: view.turn_page(-1),
            key.Key_PageDown: lambda: view.turn_page(1),
            key.Key_Home: view.go_to_start,
            key.Key_End: lambda: view.go_to(None),
            key.Key_Left: lambda: self._sideways(-1),
            key.Key_Right: lambda: self._sideways(1),
            key.Key_Delete: self._delete,
            key.Key_Return: self._fold,
            key.Key_Enter: self._fold,
        }
        view.installEventFilter(self)
        view.viewport().installEventFilter(self)

    def step_message(self, by: int) -> None:
        view, count = self._view, self._view.branch.count
        if view.current is None and by > 0:
            return
        depth = (
            view.stack.placed[-1].bubble.message.depth
            if view.current is None and count
            else (view.current or 0) + by
        )
        if depth >= count:
            self.typed.emit("")
        elif depth >= 0:
            view.setFocus()
            view.current = depth
            ends = [
                p
                for p in view.stack.placed
                if p.bubble.message.depth == depth and p.slot.place in (HEAD, FOOT)
            ]
            in_sight = len(ends) == 2 and ends[0].y >= 0 and ends[1].bottom <= view.stack.height
            view.go_to(view.stack.bookmark if in_sight else Bookmark(Position(depth, HEAD)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent):
            self.show_menu(event.pos() if event.reason() == QContextMenuEvent.Reason.Mouse else None)
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._press(event)
        return False

    def _press(self, event: QKeyEvent) -> bool:
        view = self._view
        if event.matches(QKeySequence.StandardKey.SelectAll):
            view.marks.anchor, view.marks.head = Position(0, HEAD), Position(view.branch.count - 1, FOOT)
            view.refresh()
        elif event.matches(QKeySequence.StandardKey.Copy):
            if view.marks.selection:
                self._actions.copy_selection()
            elif view.current is not None and (bubble := self._bubble()):
                clipboard.put(bubble.snapshot().text)
        elif event.key() == Qt.Key.Key_Menu:
            self.show_menu(None)
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.typed.emit("")
            self.pasted.emit()
        elif event.key() == Qt.Key.Key_Delete and event.isAutoRepeat():
            pass
        elif run := self._keys.get(event.key()):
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

    def _bubble(self) -> Bubble | None:
        """The message that the keyboard is on; failing that, the one last clicked or the last in sight."""
        view = self._view
        if not view.stack.placed:
            return None
        clicked = view.marks.head.depth if view.marks.head else None
        depth = next((d for d in (view.current, clicked) if d is not None and d < view.branch.count), None)
        return view.stack.placed[-1].bubble if depth is None else view.branch.bubble(depth)

    def show_menu(self, point: QPoint | None = None) -> None:
        view = self._view
        if point is not None:
            if spot := spot_at(view, QPointF(point)):
                self._actions.show_menu(spot.placed.bubble, spot, view.viewport().mapToGlobal(point))
        elif (bubble := self._bubble()) is not None:
            first = next((each for each in view.stack.placed if each.bubble is bubble), view.stack.placed[0])
            corner = QPoint(first.x, max(0, min(first.bottom + 24, view.stack.height)))
            self._actions.show_menu(bubble, None, view.viewport().mapToGlobal(corner))

    def _sideways(self, direction: int) -> None:
        """Scroll a wide block of the message while one in sight can, or else change its version."""
        if (bubble := self._bubble()) is None:
            return
        wide = (each for each in self._view.stack.placed if each.bubble is bubble and each.row.scrolls_with)
        if found := next((each for each in wide if each.row.can_scroll(direction)), None):
            self._view.nudge_sideways(found, direction * 2 * _STEP)
        elif self._view.current is not None:
            self._actions.asked.emit(
                Action.NEXT_VERSION if direction > 0 else Action.PREVIOUS_VERSION, bubble.message
            )

    def _delete(self) -> None:
        if self._view.current is not None and (bubble := self._bubble()):
            self._actions.asked.emit(Action.DELETE, bubble.message)

    def _fold(self) -> None:
        if (bubble := self._bubble()) is not None:
            for place, section in enumerate(bubble.sections):
                if section.folds and not isinstance(section.part, ToolCall):
                    self._actions.fold(bubble, place)
