"""Passes on what the user answers when a reply asks whether to run a tool, or to go on."""

from PySide6.QtWidgets import QLineEdit

from chatdesk.chat.reply import MORE_ROUNDS, Answer, Reply
from chatdesk.model import Bookmark, Position
from chatdesk.ui.transcript.bubble import FOLD, NOTE
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.controls import Tone
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.words import tr


def answer(view: Transcript, reply: Reply, place: int, action: Action) -> None:
    """`place` is that of the call."""
    if action is not Action.DENY:
        reply.answer(place, Answer(True, always=action is Action.ALWAYS_ALLOW and place != MORE_ROUNDS))
    elif place == MORE_ROUNDS:
        reply.answer(place, Answer(False))
    else:
        reason = QLineEdit(placeholderText=tr("A reason for the model, if you like"), maxLength=2000)
        reason.setAccessibleName(tr("Reason"))
        dialog = Dialog(view, tr("Deny the call"), "", reason)
        dialog.offer(
            tr("Deny"), lambda: reply.answer(place, Answer(False, reason=reason.text())), Tone.ACCENT
        )
        dialog.open()


def answer_at(view: Transcript, reply: Reply, place: int, action: Action) -> None:
    """For a key. So that no call is allowed unseen, it first brings its beginning and its end into sight."""
    if place not in reply.questions:
        return
    depth, stack = view.branch.count - 1, view.stack
    head, bubble = Position(depth, place, FOLD), view.branch.bubble(depth)
    question = Position(depth, NOTE) if place == MORE_ROUNDS else Position(depth, place + 1, FOLD)
    is_read = place == MORE_ROUNDS or action is Action.DENY or place in bubble.read_calls or stack.shows(head)
    bubble.read_calls.add(place)
    if not is_read:
        view.go_to(Bookmark(head, 8))
    elif stack.shows(question) and view.isVisible():
        answer(view, reply, place, action)
    else:
        view.go_to(Bookmark(question, stack.height * 2 // 3))


def answer_first(view: Transcript, action: Action) -> None:
    if (reply := view.branch.reply) and reply.questions:
        answer_at(view, reply, min(reply.questions), action)
