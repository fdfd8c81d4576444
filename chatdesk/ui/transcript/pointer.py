"""The mouse in the transcript: selects text, and presses controls and links."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QElapsedTimer, QEvent, QObject, QPointF, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QToolTip

from chatdesk.model import Position
from chatdesk.ui.transcript.layout import Placed
from chatdesk.ui.transcript.rows.controls import Control
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.words import tooltip

_EDGE = 8  # dragging this near to the top or bottom scrolls, also in a maximised window
_EDGE_MS = 16

Extent = tuple[Position, Position]


class Spot(NamedTuple):
    placed: Placed
    control: Control | None
    link: str


def spot_at(view: Transcript, point: QPointF) -> Spot | None:
    if not view.stack.placed or point.y() > view.stack.placed[-1].bottom:
        return None
    placed = view.stack.at(point.y())
    local = placed.local(point)
    return Spot(placed, placed.row.control_at(local), placed.row.link_at(local))


class Pointer(QObject):
    pressed = Signal(object, object)  # a row's Placed and its Control
    selected = Signal()

    def __init__(self, view: Transcript) -> None:
        super().__init__(view)
        self._view = view
        self._point = self._pressed_at = QPointF()
        self._pressed_on: Spot | None = None
        self._drag: Callable[[], None] | None = None
        self._dragged = False
        self._clicks = 0
        self._since_click = QElapsedTimer()
        self._edge = QTimer(self, interval=_EDGE_MS)
        self._edge.timeout.connect(self._scroll_at_edge)
        view.viewport().setMouseTracking(True)
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._point = event.position()
            if event.type() == QEvent.Type.MouseMove:
                self._move()
            elif (
                event.button() == Qt.MouseButton.LeftButton and event.type() == QEvent.Type.MouseButtonRelease
            ):
                self._release()
            elif event.button() == Qt.MouseButton.LeftButton:
                self._press(extend=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
            return True
        if isinstance(event, QHelpEvent):
            spot = spot_at(self._view, QPointF(event.pos()))
            tip = spot and (spot.control.tip if spot.control else spot.link)
            QToolTip.showText(event.globalPos(), tooltip(tip or ""), self._view)
            return True
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        return False

    def _is_near_press(self) -> bool:
        return (self._point - self._pressed_at).manhattanLength() < 5

    def _press(self, *, extend: bool) -> None:
        view, marks = self._view, self._view.marks
        again = self._is_near_press() and self._since_click.isValid() and not extend
        again = again and not self._since_click.hasExpired(QApplication.doubleClickInterval())
        self._clicks = self._clicks % 3 + 1 if again else 1
        self._since_click.start()
        self._pressed_at, self._dragged = self._point, False
        spot = self._pressed_on = spot_at(view, self._point)
        if not view.stack.placed or (spot and spot.control):
            return
        if spot and (slider := spot.placed.row.slider) and slider.contains(spot.placed.local(self._point)):
            self._drag = lambda: self._slide(spot.placed)
        else:
            view.setFocus(Qt.FocusReason.MouseFocusReason)
            view.current = None
            origin = (marks.anchor, marks.anchor) if extend and marks.anchor else self._extent()
            self._drag = lambda: self._select_from(origin)
        self._drag()

    def _move(self) -> None:
        if not self._drag:
            self._hover(spot_at(self._view, self._point))
        elif self._dragged or not self._is_near_press():
            if not self._dragged and self._view.stack.placed:
                self._view.stack.hold()  # a reply must not pull the text from under the pointer
                self._dragged = self._view.stack.pinned = True
                self._edge.start()
            self._drag()

    def _release(self) -> None:
        view, spot, now = self._view, self._pressed_on, spot_at(self._view, self._point)
        self._drag, self._pressed_on, view.stack.pinned = None, None, False
        self._edge.stop()
        if spot and spot.control:
            if self._is_near_press() or (now and now.control is spot.control):
                self.pressed.emit(spot.placed, spot.control)
        elif view.marks.selection:
            self.selected.emit()
        elif spot and spot.link and not self._dragged:
            QDesktopServices.openUrl(QUrl(spot.link))
        view.refresh()

    def _hover(self, spot: Spot | None) -> None:
        shape, view = Qt.CursorShape, self._view
        control = spot and spot.control
        is_text = (
            spot and spot.placed.row.piece and 0 <= spot.placed.local(self._point).x() <= spot.placed.width
        )
        can_press = spot and (control or spot.link)
        view.viewport().setCursor(
            shape.PointingHandCursor if can_press else shape.IBeamCursor if is_text else shape.ArrowCursor
        )
        if control is not view.hovered:
            view.hovered = control
            view.refresh()

    def _extent(self) -> Extent:
        """What the pointer is on: a place between characters, a word or a line, by the number of clicks."""
        stack = self._view.stack
        position, placed = stack.position_at(self._point), stack.at(self._point.y())
        if self._clicks == 1 or not (placed.row.piece and placed.row.cells):
            return position, position
        local = placed.local(self._point)
        box, origin, base = placed.row.cell_at(local)
        start, end = (
            box.word_at(local - origin) if self._clicks == 2 else box.paragraph_at(position.offset - base)
        )
        return replace(position, offset=base + start), replace(position, offset=base + end)

    def _select_from(self, origin: Extent) -> None:
        if self._view.stack.placed:
            (start, end), marks = self._extent(), self._view.marks
            marks.anchor, marks.head = (origin[1], start) if start < origin[0] else (origin[0], end)
            self._view.refresh()

    def _slide(self, placed: Placed) -> None:
        slider = placed.row.slider
        assert slider
        content = slider.width() + placed.row.overflow
        share = (placed.local(self._point).x() - slider.left()) / slider.width()
        self._view.scroll_sideways(placed, share * content - slider.width() / 2)

    def _scroll_at_edge(self) -> None:
        y, height = self._point.y(), self._view.viewport().height()
        if self._drag and (past := min(y - _EDGE, 0) + max(y - height + _EDGE, 0)):
            self._view.scroll_by(round(past))
            self._drag()
