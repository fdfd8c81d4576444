"""The transcript as a screen reader meets it: a list of the messages around the reader's place.

Qt deletes an interface, and Python must hold it until then, or the process crashes. So each is registered
when it is made, stays in `_REGISTERED`, and leaves only by `_forget`.
"""

from collections.abc import Callable
from contextlib import suppress
from weakref import WeakSet

from PySide6.QtCore import QObject, QPoint, QRect, QTimer
from PySide6.QtGui import QAccessible, QAccessibleEvent, QAccessibleInterface
from PySide6.QtWidgets import QAccessibleWidget

from chatdesk.chat.reply import Reply
from chatdesk.ui.speech import announce
from chatdesk.ui.transcript import spoken
from chatdesk.ui.transcript.bubble import Bubble
from chatdesk.ui.transcript.rows.controls import Action
lazy from chatdesk.ui.transcript.view import Transcript

AROUND = 20  # messages on either side; readers walk whole lists, and a branch keeps few bubbles
_REST_MS = 200

_REGISTERED: dict[QAccessibleInterface, int] = {}
_ANNOUNCED = WeakSet[object]()


def _register(interface: QAccessibleInterface) -> None:
    _REGISTERED[interface] = QAccessible.registerAccessibleInterface(interface)


def _forget(interface: QAccessibleInterface) -> None:
    QAccessible.deleteAccessibleInterface(_REGISTERED[interface])
    del _REGISTERED[interface]


def _is_news(subject: object) -> bool:
    """Only once, as several transcripts may show the same reply."""
    is_news = subject not in _ANNOUNCED
    _ANNOUNCED.add(subject)
    return is_news


def _identity(bubble: Bubble) -> tuple[int, bool]:
    """Readers remember names, so a reply that has ended is a new item."""
    return bubble.message.id, bool(bubble.reply)


class _Painted(QAccessibleInterface):
    """Something in a message that is no widget: a code block, a link, a tool card or a page of text."""

    def __init__(self, above: QAccessibleInterface, name: str = "") -> None:
        super().__init__()
        self._above, self._name = above, name
        self.inner: _Painted | None = None
        self.has_focus = False
        _register(self)

    def isValid(self) -> bool:
        return True

    def object(self) -> QObject | None:  # type: ignore[override]
        return None

    def parent(self) -> QAccessibleInterface:
        return self._above

    def role(self) -> QAccessible.Role:
        return QAccessible.Role.StaticText

    def text(self, kind: QAccessible.Text) -> str:
        return self._name if kind == QAccessible.Text.Name else ""

    def setText(self, kind: QAccessible.Text, text: str) -> None:
        """It is read-only."""

    def rect(self) -> QRect:
        return self._above.rect()

    def state(self) -> QAccessible.State:
        state = QAccessible.State()
        state.focusable, state.focused, state.offscreen = True, self.has_focus, self.rect().isEmpty()
        return state

    def childCount(self) -> int:
        return int(self.inner is not None)

    def child(self, index: int) -> QAccessibleInterface | None:  # type: ignore[override]
        return self.inner if index == 0 else None

    def childAt(self, x: int, y: int) -> QAccessibleInterface | None:  # type: ignore[override]
        return None

    def indexOfChild(self, child: QAccessibleInterface) -> int:
        return 0 if child is self.inner else -1

    def set_inner(self, name: str) -> None:
        gone, self.inner = self.inner, _Painted(self, name) if name else None
        if gone:
            _forget(gone)


class _Item(_Painted):
    def __init__(self, above: _List, view: Transcript, bubble: Bubble) -> None:
        super().__init__(above)
        self._view, self._depth, self.identity = view, bubble.message.depth, _identity(bubble)

    def role(self) -> QAccessible.Role:
        return QAccessible.Role.ListItem

    def text(self, kind: QAccessible.Text) -> str:
        branch = self._view.branch
        with suppress(IndexError):  # the branch has become shorter, and word of it is on its way
            bubble = branch.bubble(self._depth)
            if kind == QAccessible.Text.Description:
                return spoken.details(bubble.message, branch.count)
            if kind == QAccessible.Text.Name:
                if bubble.reply:
                    return spoken.message_text(bubble.snapshot(), live=True)
                self._name = self._name or spoken.message_text(bubble.message, live=False)
                return self._name
        return ""

    def rect(self) -> QRect:
        port, rect = self._view.viewport(), QRect()
        for placed in self._view.stack.placed:
            if placed.bubble.message.depth == self._depth:
                rect |= QRect(placed.x, placed.y, placed.width, placed.row.height)
        return (rect & port.rect()).translated(port.mapToGlobal(QPoint()))


class _List(QAccessibleWidget):
    def __init__(self, view: Transcript) -> None:
        super().__init__(view, QAccessible.Role.List)
        self._view = view
        self.depths = range(0)
        self.items: dict[int, _Item] = {}  # by depth, made when they are asked for
        self.focused: _Painted | None = None
        QAccessible.deleteAccessibleInterface(
            QAccessible.uniqueId(QAccessible.queryAccessibleInterface(view))
        )
        _register(self)

    def childCount(self) -> int:
        return len(self.depths)

    def child(self, index: int) -> QAccessibleInterface | None:  # type: ignore[override]
        return self.item(self.depths.start + index)

    def childAt(self, x: int, y: int) -> QAccessibleInterface | None:  # type: ignore[override]
        in_sight = (self.item(placed.bubble.message.depth) for placed in self._view.stack.placed)
        return next((item for item in in_sight if item and item.rect().contains(x, y)), None)

    def indexOfChild(self, child: QAccessibleInterface) -> int:
        return next((depth - self.depths.start for depth, item in self.items.items() if item is child), -1)

    def focusChild(self) -> QAccessibleInterface | None:  # type: ignore[override]
        return self.focused

    def item(self, depth: int) -> _Item | None:
        if depth in self.depths and depth not in self.items:
            with suppress(IndexError):
                self.items[depth] = _Item(self, self._view, self._view.branch.bubble(depth))
        return self.items.get(depth)

    def focus(self, item: _Item | None, words: str) -> None:
        """On an item, or on some words in it."""
        if self.focused:
            self.focused.has_focus, self.focused = False, None
        if item:
            item.set_inner(words)
            self.focused = item.inner or item
            self.focused.has_focus = True
            QAccessible.updateAccessibility(QAccessibleEvent(self.focused, QAccessible.Event.Focus))

    def drop(self, is_gone: Callable[[int], bool]) -> None:
        for item in [self.items.pop(depth) for depth in list(self.items) if is_gone(depth)]:
            if self.focused in (item, item.inner):
                self.focused = None
            item.set_inner("")
            _forget(item)

    def close(self) -> None:
        self.depths = range(0)
        self.drop(lambda _: True)
        _forget(self)


class Narrator(QObject):
    """Keeps the list in step with a transcript, and says what its reply asks and how it ends."""

    def __init__(self, view: Transcript) -> None:
        super().__init__(view)
        self._view, self._branch, self._list = view, view.branch, _List(view)
        self._reply: Reply | None = None  # until it has ended
        self._told: int | None = None  # the id of the message that the focus was last given to
        self._focus_soon = QTimer(self, singleShot=True)  # Qt gives the list itself the focus first
        self._focus_soon.timeout.connect(self._follow_ring)
        self._at_rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._at_rest.timeout.connect(self._read_page)
        view.destroyed.connect(lambda *, close=self._list.close: close())
        view.focus_moved.connect(self._ring_moved)
        view.moved.connect(self._at_rest.start)

    def follow(self) -> None:
        """After each frame."""
        if self._branch is not self._view.branch:
            self._branch, self._reply = self._view.branch, None
            self._list.drop(lambda _: True)
        self._follow_place()
        self._follow_reply()
        if self._view.hasFocus() or self._told is not None:
            self._focus_soon.start()

    def _follow_place(self) -> None:
        view, items = self._view, self._list.items
        in_sight = {placed.bubble.message.depth: _identity(placed.bubble) for placed in view.stack.placed}
        place = max(in_sight, default=0) if view.current is None else view.current
        start = max(0, min(place - AROUND, view.branch.count - 2 * AROUND))
        depths = self._list.depths = range(start, min(start + 2 * AROUND, view.branch.count))
        changed = [depth for depth in in_sight if depth in items and items[depth].identity != in_sight[depth]]
        below = min(changed, default=depths.stop)  # another version brings other messages after it
        self._list.drop(lambda depth: depth not in depths or depth >= below)

    def _follow_reply(self) -> None:
        view, reply = self._view, self._reply
        if reply and reply.finished and _is_news(reply):
            announce(view, spoken.message_text(reply.message(), live=False))
        reply = self._reply = view.branch.reply if view.branch.is_live else None
        if reply and reply.questions and _is_news(reply.questions[place := min(reply.questions)]):
            keys = [view.answer_keys.get(action, "") for action in (Action.ALLOW, Action.DENY)]
            announce(view, spoken.question(reply, place, keys))

    def _ring_moved(self) -> None:
        self._told = None
        self._at_rest.stop()
        self._focus_soon.start()

    def _ringed(self) -> _Item | None:
        view = self._view
        return self._list.item(view.current) if view.hasFocus() and view.current is not None else None

    def _follow_ring(self) -> None:
        item, stop = self._ringed(), self._view.stop
        if (message_id := item.identity[0] if item else None) != self._told:
            self._told = message_id
            self._list.focus(item, stop.said if stop else "")

    def _read_page(self) -> None:
        """What scrolling has brought into sight of the ringed message, once its beginning has gone."""
        view = self._view
        own = [placed for placed in view.stack.placed if placed.bubble.message.depth == view.current]
        if own and own[0].number and (item := self._ringed()):
            texts = (text for p in own for text in (p.row.said, *(cell.box.text for cell in p.row.cells)))
            self._list.focus(item, "\n".join(filter(None, texts)))
