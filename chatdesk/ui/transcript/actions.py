"""What can be done with what is in the transcript, from its controls and its context menu."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, QTimer, Signal
from PySide6.QtGui import QClipboard, QGuiApplication
from PySide6.QtWidgets import QMenu

from chatdesk import markup
from chatdesk.chat.reply import MORE_ROUNDS
from chatdesk.markup.highlight import file_suffix
from chatdesk.model import Attachment, Message, Role
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript import clipboard
from chatdesk.ui.transcript.approvals import answer
from chatdesk.ui.transcript.bubble import NOTE, Bubble
from chatdesk.ui.transcript.layout import Placed
from chatdesk.ui.transcript.pointer import Pointer, Spot
from chatdesk.ui.transcript.rows.controls import Action, Control
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.controls import new_menu
from chatdesk.ui.widgets.dialogs import ask_to_save
from chatdesk.ui.words import menu_text, tr
lazy from chatdesk.markup.pieces import Code

_TICK_MS = 1500


class Actions(QObject):
    quoted = Signal(str)
    asked = Signal(object, object)  # an Action that changes the chat, and its Message
    file_asked = Signal(object)  # an Attachment to show
    menu_opening = Signal(QMenu, object)  # for a Message

    def __init__(self, view: Transcript, tasks: Tasks) -> None:
        super().__init__(view)
        self._view, self._tasks = view, tasks
        self._untick = QTimer(self, singleShot=True, interval=_TICK_MS)
        self._untick.timeout.connect(lambda: self._tick(None))
        pointer = Pointer(view)
        pointer.pressed.connect(self._press)
        pointer.selected.connect(self._offer_selection)

    def _press(self, placed: Placed, control: Control) -> None:
        bubble, piece = self._view.branch.filled(placed.bubble), placed.row.piece
        match control.action:
            case Action.COPY_MESSAGE:
                clipboard.put(bubble.snapshot().text)
                self._tick(control)
            case Action.COPY_CODE if piece and piece.code:
                clipboard.put(code_text(piece.code))
                self._tick(control)
            case Action.SAVE_CODE if piece and piece.code:
                self._save(piece.code)
            case Action.FOLD:
                self._view.stack.hold(placed)
                self.fold(bubble, placed.slot.place)
            case Action.OPEN_FILE:
                self.file_asked.emit(control.subject)
            case Action.ALLOW | Action.ALWAYS_ALLOW | Action.DENY if bubble.reply:
                place = MORE_ROUNDS if placed.slot.place == NOTE else placed.slot.place - 1
                answer(self._view, bubble.reply, place, control.action)
            case Action.MENU:
                corner = control.rect.bottomLeft().toPoint() + QPoint(placed.x, placed.y)
                self.show_menu(bubble, None, self._view.viewport().mapToGlobal(corner))
            case action:
                self.asked.emit(action, bubble.message)

    def fold(self, bubble: Bubble, place: int) -> None:
        bubble.set_open(place, not bubble.is_open(place))
        self._view.refresh()

    def copy_selection(self, mode: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
        self._with_selection(lambda text, html: clipboard.put(text, html, mode))

    def _offer_selection(self) -> None:
        """For pasting with the middle button, where the system has that."""
        if QGuiApplication.clipboard().supportsSelection():
            self.copy_selection(QClipboard.Mode.Selection)

    def copy_last_reply(self) -> None:
        if message := self._last_reply():
            clipboard.put(message.text)

    def copy_last_code(self) -> None:
        if message := self._last_reply():
            self._copy(_last_code, message)

    def show_menu(self, bubble: Bubble, spot: Spot | None, where: QPoint) -> None:
        menu, bubble = new_menu(self._view), self._view.branch.filled(bubble)
        message, selected = bubble.message, bool(self._view.marks.selection)
        if selected:
            menu.addAction(tr("Copy selection"), lambda: self.copy_selection())
        if spot:
            self._add_for_spot(menu, spot)
        menu.addSeparator()
        menu.addAction(tr("Copy message"), lambda: clipboard.put(bubble.snapshot().text))
        menu.addAction(tr("Copy as plain text"), lambda: self._copy(_plain_text, bubble.snapshot()))
        if failure := message.failure:
            menu.addAction(tr("Copy error"), lambda: clipboard.put(failure.message))
        menu.addAction(tr("Quote in reply"), lambda: self._quote(bubble))
        for file in (part for part in bubble.snapshot().parts if isinstance(part, Attachment) and part.hash):
            menu.addAction(
                tr("Open {}").format(menu_text(file.name[:60])), partial(self.file_asked.emit, file)
            )
        menu.addSeparator()
        self.menu_opening.emit(menu, message)
        menu.popup(where)
        if not spot:
            menu.setActiveAction(next(action for action in menu.actions() if not action.isSeparator()))

    def _add_for_spot(self, menu: QMenu, spot: Spot) -> None:
        piece = spot.placed.row.piece
        if spot.link:
            menu.addAction(tr("Copy link"), lambda: clipboard.put(spot.link))
        if piece and (code := piece.code):
            menu.addAction(tr("Copy code"), lambda: clipboard.put(code_text(code)))
            menu.addAction(tr("Save code as…"), lambda: self._save(code))
        if piece and (table := piece.table):
            document = spot.placed.bubble.sections[spot.placed.slot.place].document
            menu.addAction(tr("Copy table"), lambda: self._copy(markup.copy_table, document, table))

    def _copy(self, make: Callable[..., tuple[str, str] | None], *arguments: object) -> None:
        """The text and the HTML that `make` gives, in a thread, as it reads a whole message."""

        async def copy() -> None:
            if made := await asyncio.to_thread(make, *arguments):
                clipboard.put(made[0], clipboard.rich(made[1:]))

        self._tasks.start(copy())

    def _quote(self, bubble: Bubble) -> None:
        if self._view.marks.selection:
            self._with_selection(lambda text, _: self.quoted.emit(text))
        else:
            self.quoted.emit(bubble.snapshot().text)

    def _with_selection(self, use: Callable[[str, bytes], None]) -> None:
        branch, selection = self._view.branch, self._view.marks.selection

        async def read() -> None:
            if selection and (found := await clipboard.between(branch, *selection))[0]:
                use(*found)

        self._tasks.start(read())

    def _last_reply(self) -> Message | None:
        return self._view.branch.last(lambda message: message.role is Role.ASSISTANT and bool(message.text))

    def _save(self, code: Code) -> None:
        async def content() -> bytes:
            return f"{code_text(code)}\n".encode()

        ask_to_save(self._view, self._tasks, f"code{file_suffix(code.language)}", content)

    def _tick(self, control: Control | None) -> None:
        self._view.done = control
        self._view.refresh()
        if control:
            self._untick.start()


def code_text(code: Code) -> str:
    """With no newline at the end, which would run a command as it is pasted."""
    return "".join(code.stretches).removesuffix("\n")


def _last_code(reply: Message) -> tuple[str, str] | None:
    document = markup.Document.of(reply.text, cut_off=reply.is_cut_off)
    return next(((code_text(piece.code), "") for piece in reversed(document.pieces) if piece.code), None)


def _plain_text(message: Message) -> tuple[str, str]:
    return clipboard.plain_text(message.text, message.role, cut_off=message.is_cut_off), ""
