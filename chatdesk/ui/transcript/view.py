"""The transcript's widget: shows a branch, once a frame at most, and scrolls through it."""

import time
from collections.abc import Awaitable, Callable
from functools import cached_property
from math import copysign
from typing import cast

from PySide6.QtCore import QPointF, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAccessible,
    QFocusEvent,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider, QApplication, QFrame, QWidget

from chatdesk.model import Attachment, Bookmark, Position
from chatdesk.providers.events import Retrying
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.bubble import HEAD
from chatdesk.ui.transcript.canvas import Canvas, Shown
from chatdesk.ui.transcript.formulas import Formulas
from chatdesk.ui.transcript.layout import Layout, Placed
from chatdesk.ui.transcript.look import Look
from chatdesk.ui.transcript.marks import Marks
from chatdesk.ui.transcript.rows.controls import Action, Control
from chatdesk.ui.transcript.rows.maker import RowMaker
from chatdesk.ui.transcript.stops import Stop
from chatdesk.ui.widgets.controls import Button, Tone
from chatdesk.ui.words import tr
lazy from chatdesk.ui.attachments.thumbnails import Thumbnails
lazy from chatdesk.ui.transcript.accessible import Narrator

_BREATH_MS = 3  # between frames that catch up, for keys
_SHORTEST_FRAME_MS = 24
_COUNTDOWN_MS = 200
_GLIDE_MS = 16
_BAR_STEPS = 10_000
_BAR_REST_SECONDS = 0.5  # while following a reply, only the length of its handle changes


class Transcript(QAbstractScrollArea):
    moved = Signal()  # by the reader
    grew = Signal()
    focus_moved = Signal(str)  # with what the ring is on; empty for a whole message

    def __init__(self, branch: Branch, tasks: Tasks, column_of: Transcript | None = None) -> None:
        """A column of a comparison takes its zoom and its formula process from the chat's transcript."""
        super().__init__()
        self._is_column = column_of is not None
        self.answer_keys: dict[Action, str] = {}
        self._tasks = tasks
        self.setViewport(QWidget())  # to wrap the default one, PySide would build every widget class
        self.marks = Marks()
        self.hovered: Control | None = None
        self.done: Control | None = None  # shows a tick for a moment
        self.current: int | None = None  # the depth of the message that the keyboard is on
        self.stop: Stop | None = None  # and where in it, unless on all of it
        self._formulas: Formulas = Formulas(
            self.refresh_soon, column_of._formulas.typesetter if column_of else None
        )
        self.stack = Layout(branch, self._new_rows(column_of.look if column_of else Look(1)), None)
        self._canvas = Canvas(self.viewport())
        self._refreshed = self._bar_rests_until = 0.0
        self._due = False
        self._to_glide = 0.0
        self._frame = self._timer(self.refresh, single=True)
        self._glider = self._timer(self._glide, single=False)
        self.setAccessibleName(tr("Conversation"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().actionTriggered.connect(self._bar_used)
        self.verticalScrollBar().valueChanged.connect(self._bar_moved)
        self.verticalScrollBar().setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.latest = Button(tr("Jump to latest"), "latest", tone=Tone.OUTLINED)
        self.latest.setParent(self)
        self.latest.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.latest.clicked.connect(lambda: self.go_to(None))
        self.latest.hide()
        app = cast(QApplication, QApplication.instance())
        app.focusChanged.connect(self._narrate)  # a screen reader may have started since the last frame

    @property
    def branch(self) -> Branch:
        return self.stack.branch

    @property
    def look(self) -> Look:
        return self.stack.rows.look

    @property
    def ringed_stop(self) -> Stop | None:
        return self.stop if self.current is not None else None

    def open(self, branch: Branch, bookmark: Bookmark | None) -> None:
        self.marks, self.current, self._to_glide = Marks(), None, 0
        self.stack = Layout(branch, self._new_rows(self.look), bookmark)
        self.refresh()

    def wait_for(self, work: Awaitable[object]) -> None:
        """Lay out nothing until it is done."""
        self.viewport().hide()
        self._tasks.start(work).add_done_callback(lambda _: self._resume())

    def greet(self, hint: str) -> None:
        """What an empty chat says of the keys."""
        self._canvas.hint = hint
        self.viewport().update()

    def restyle(self, zoom: float) -> None:
        self.stack.rows = self._new_rows(Look(zoom))
        self.refresh()

    def release(self) -> None:
        self._frame.stop()
        self._glider.stop()
        self._formulas.close()

    def refresh_soon(self) -> None:
        if not self._due:
            self._due = True
            self.grew.emit()
            since = round(1000 * (time.monotonic() - self._refreshed))
            self._frame.start(max(0, _SHORTEST_FRAME_MS - since))

    def refresh(self) -> None:
        self.stack.width, self.stack.height = self.width(), self.viewport().height()
        if not self.viewport().isVisible() or self.window().isMinimized():
            self._due = True  # until it is shown again
            self._narrate()
            return
        self.stack.arrange()
        self._present()

    def go_to(self, bookmark: Bookmark | None) -> None:
        self._to_glide = 0
        self.stack.go_to(bookmark)
        self._reader_moved()

    def show_changed(self, depth: int) -> None:
        """Another version stands at a depth. It begins where the last did, or else at the top."""
        self.marks.anchor = self.marks.head = self.stop = None
        if self.current is not None:
            self.current = min(self.current, self.branch.count - 1) if self.branch.count else None
        heads = (p.y for p in self.stack.placed if (p.bubble.message.depth, p.slot.place) == (depth, HEAD))
        self.go_to(Bookmark(Position(depth, HEAD), max(0, next(heads, 0))))

    def ring(self, depth: int, stop: Stop | None = None) -> None:
        """Put the focus ring on a message, or on a stop in it."""
        self.current, self.stop = depth, stop
        self.refresh()
        self.focus_moved.emit(stop.said if stop else "")

    def go_to_start(self) -> None:
        self.go_to(Bookmark(Position(0, HEAD)))

    def scroll_by(self, pixels: int) -> None:
        self.stack.scroll_by(pixels)
        self._reader_moved()

    def glide_by(self, pixels: float) -> None:
        self._to_glide = pixels + (self._to_glide if self._to_glide * pixels > 0 else 0)
        self._glide()

    def turn_page(self, direction: int) -> None:
        self.glide_by(direction * (self.viewport().height() - 3 * self.look.text.line))

    def scroll_sideways(self, placed: Placed, to: float) -> None:
        if placed.row.scrolls_with:
            placed.bubble.sideways[placed.row.scrolls_with] = round(min(max(to, 0), placed.row.overflow))
            self.refresh()

    def nudge_sideways(self, placed: Placed, by: float) -> None:
        if placed.row.scrolls_with:
            self.scroll_sideways(placed, placed.bubble.sideways.get(placed.row.scrolls_with, 0) + by)

    def wheelEvent(self, event: QWheelEvent) -> None:
        exact, turned = event.pixelDelta(), event.angleDelta()
        notch = QApplication.wheelScrollLines() * self.look.text.line * 1.5 / 120
        moved = QPointF(turned) * notch if exact.isNull() else QPointF(exact)
        across, down = moved.x(), moved.y()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not across:
            across, down = down, 0
        if not self.stack.placed:
            return
        if abs(across) > abs(down):
            self.nudge_sideways(self.stack.at(event.position().y()), -across)
        elif exact.isNull():
            self.glide_by(-down)
        else:
            self.scroll_by(round(-down))

    def paintEvent(self, event: QPaintEvent) -> None:
        self._canvas.paint(event.rect(), self.look)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.latest.adjustSize()
        self.latest.move((self.width() - self.latest.width()) // 2, self.height() - self.latest.height() - 10)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._due = False
        self.refresh()

    def focusInEvent(self, event: QFocusEvent) -> None:
        tabbed = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        if tabbed and self.stack.placed:
            self.ring(self.stack.placed[-1].bubble.message.depth)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.current = None
            self.refresh()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The layout scrolls by itself; the bar only shows where it is."""

    def _resume(self) -> None:
        self.viewport().show()
        self.refresh()

    def _new_rows(self, look: Look) -> RowMaker:
        def thumbnail(file: Attachment, side: int) -> QPixmap | None:
            return self._thumbnails.get(self.branch.db, file, side, self.devicePixelRatioF())

        return RowMaker(look, self._formulas, thumbnail, self.answer_keys, figures=not self._is_column)

    @cached_property
    def _thumbnails(self) -> Thumbnails:
        return Thumbnails(self._tasks, self.refresh_soon)

    @cached_property
    def _narrator(self) -> Narrator:
        return Narrator(self)

    def _narrate(self) -> None:
        if QAccessible.isActive():
            self._narrator.follow()

    def _timer(self, slot: Callable[[], None], *, single: bool) -> QTimer:
        timer = QTimer(self, singleShot=single, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(slot)
        return timer

    def _reader_moved(self) -> None:
        self._present()
        self.moved.emit()

    def _present(self) -> None:
        self._due, self._refreshed = False, time.monotonic()
        self._frame.stop()
        stack, marked, colours = self.stack, bool(self.marks), self.look.colours
        stop = self.ringed_stop
        shown = [
            Shown(
                placed,
                self.marks.of(placed.position, colours) if marked and placed.row.piece else (),
                self.hovered if self.hovered in placed.row.controls else None,
                self.done if self.done in placed.row.controls else None,
                placed.bubble.message.depth == self.current and not stop,
                stop if stop and stop.first <= placed.position <= stop.last else None,
            )
            for placed in stack.placed
        ]
        self._canvas.show(shown, stack.column, has_avatars=stack.has_avatars)
        self._place_bar()
        self._narrate()
        self.latest.setVisible(stack.bookmark is not None and not stack.pinned)
        awaited = [source for placed in stack.placed for source in placed.row.awaited]
        if follows := stack.bookmark is None:
            awaited.reverse()  # once set they are taller, and push the upper ones out of sight
        self._formulas.want(awaited, fleeting=follows and stack.branch.is_live)
        reply = stack.placed[-1].bubble.reply if stack.placed else None
        if stack.rows.unsettled or self.branch.unloaded.is_reading:
            self._frame.start(_BREATH_MS)
        elif reply and isinstance(reply.waiting, Retrying):
            self._frame.start(_COUNTDOWN_MS)

    def _place_bar(self) -> None:
        bar, now = self.verticalScrollBar(), time.monotonic()
        if self.stack.bookmark is None and self.branch.is_live and now < self._bar_rests_until:
            return
        share = self.stack.share_scrolled()
        self._bar_rests_until = now + _BAR_REST_SECONDS * (share == 1)
        if bar.isSliderDown():
            return
        with QSignalBlocker(bar):
            bar.setEnabled(share is not None)
            if share is not None:
                seen = min(self.stack.height / (self.branch.lines * self.look.text.line), 0.9)
                page = max(1, round(_BAR_STEPS * seen / (1 - seen)))
                if abs(page - bar.pageStep()) > page / 25:  # a change of less is not worth a repaint
                    bar.setPageStep(page)
                bar.setMaximum(_BAR_STEPS)
                bar.setValue(round(share * _BAR_STEPS))

    def _bar_used(self, action: int) -> None:
        bar, kind = self.verticalScrollBar(), QAbstractSlider.SliderAction
        if action in (kind.SliderPageStepAdd.value, kind.SliderPageStepSub.value):
            with QSignalBlocker(bar):
                bar.setSliderPosition(bar.value())
            self.turn_page(1 if action == kind.SliderPageStepAdd.value else -1)

    def _bar_moved(self, value: int) -> None:
        self._to_glide = 0
        self.stack.scroll_to(value / _BAR_STEPS)
        self._reader_moved()

    def _glide(self) -> None:
        if abs(self._to_glide) < 1:
            self._glider.stop()
            return
        step = int(copysign(max(1, abs(self._to_glide) * 0.35), self._to_glide))
        self._to_glide -= step
        self._glider.start(_GLIDE_MS)
        self.scroll_by(step)
