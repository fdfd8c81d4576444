"""Lays out the rows of a bubble that are not its text: folds, the note on how it ended, and the footer."""

import time
from collections.abc import Mapping
from functools import partial
from math import ceil

from PySide6.QtCore import QPointF, QRectF

from chatdesk.chat.reply import Reply, Starting
from chatdesk.chat.resuming import has_acted
from chatdesk.markup.pieces import Span
from chatdesk.model import Message, Outcome, Part, Reasoning, Remedy, Role
from chatdesk.providers.events import Loading, Retrying
from chatdesk.ui.transcript import shapes
from chatdesk.ui.transcript.look import BLOCK_GAP, MESSAGE_GAP, PAD_X, PAD_Y, Look
from chatdesk.ui.transcript.row import Action, Control, Offer, Row, control_width
from chatdesk.ui.transcript.text import TextBox
from chatdesk.ui.widgets.icons import paint_icon
from chatdesk.ui.words import model_name, tr


def fold_title(part: Part, *, live: bool) -> str:
    match part:
        case Reasoning(seconds=seconds) if live or seconds:
            return (tr("Thinking… {} s") if live else tr("Thought for {} s")).format(max(1, round(seconds)))
        case Reasoning():
            return tr("Thinking")
    return tr("System prompt")


def fold_row(title: str, width: int, look: Look, *, is_open: bool, top: int) -> Row:
    icon, height = "down" if is_open else "right", look.small.line + 4
    rect = QRectF(-6, top - 1, min(width, control_width(look, icon, title)), height)
    return Row(top + height + 2, controls=[Control(Action.FOLD, rect, icon, title)])


def waiting_text(reply: Reply) -> str:
    match reply.waiting:
        case Retrying(failure, seconds):
            left = ceil(reply.waiting_since + seconds - time.monotonic())
            again = tr("Trying again in {} s…").format(left) if left > 0 else tr("Trying again…")
            return f"{again}\n{failure.message}"
        case Loading():
            return tr("Loading the model…")
        case Starting():
            return tr("Starting the tools…")
        case None:
            return ""


def waiting_row(text: str, width: int, look: Look) -> Row:
    box = TextBox([Span(text)], width - 20, look.text, look)
    row = Row(box.height, ink=look.colours.dim)
    row.add(box, 20, 0)
    row.under.append(shapes.dot(QPointF(6, look.text.line / 2), 9, look.colours.accent))
    return row


def rounds_row(width: int, look: Look, keys: Mapping[Action, str]) -> Row:
    box = TextBox(
        [Span(tr("The model has used tools for many rounds. Let it go on?"))], width, look.text, look
    )
    row = Row(box.height, ink=look.colours.text)
    row.add(box, 0, 0)
    offers = [(Action.ALLOW, "right", tr("Go on")), (Action.DENY, "stop", tr("Stop"))]
    row.offer([Offer(*offer, keys.get(offer[0], "")) for offer in offers], 0, width, look)
    return row


def can_continue(message: Message) -> bool:
    cut_short = (Outcome.STOPPED, Outcome.LENGTH, Outcome.INTERRUPTED, Outcome.ERROR)
    return message.outcome in cut_short and bool(message.text or has_acted(message.parts))


def ending_row(message: Message, width: int, look: Look, *, alone: bool) -> Row:
    """Why a reply is not complete, and what to do about it."""
    c, top = look.colours, 0 if alone else BLOCK_GAP
    what, advice = ending(message)
    failed = message.outcome in (Outcome.ERROR, Outcome.INTERRUPTED)
    indent = round(24 * look.zoom) * failed
    box = TextBox(
        [Span("\n".join(filter(None, (what, advice, message.notes))))],
        width - indent,
        look.text if failed or alone else look.small,
        look,
    )
    row = Row(top + box.height, ink=c.text if failed else c.dim)
    row.add(box, indent, top)
    if failed:
        centre = QPointF(8 * look.zoom, top + look.text.line / 2)
        row.under.append(
            partial(paint_icon, name="alert", centre=centre, colour=c.danger, size=round(16 * look.zoom))
        )
    offers = [Offer(Action.CONTINUE, "right", tr("Continue"))] * can_continue(message)
    remedy = message.failure.remedy if message.failure else Remedy.RETRY
    clearings = {
        Remedy.TEMPERATURE: tr("Clear the temperature and retry"),
        Remedy.REPLY_LIMIT: tr("Clear the reply limit and retry"),
        Remedy.EFFORT: tr("Clear the reasoning effort and retry"),
    }
    if remedy in clearings:
        offers.append(Offer(Action.CLEAR_SETTING, "retry", clearings[remedy]))
    else:
        offers += [Offer(Action.RETRY, "retry", tr("Retry"))] * failed
        offers += [Offer(Action.SET_UP, "sliders", tr("Models"))] * (remedy is not Remedy.RETRY)
    row.offer(offers, indent, width, look)
    return row


def ending(message: Message) -> tuple[str, str]:
    if failure := message.failure:
        advice = {
            Remedy.KEY: tr("Check the key under Models."),
            Remedy.CREDIT: tr("Add credit with the provider, or choose another model."),
            Remedy.ADDRESS: tr("Check the address under Models, and that the server is running."),
            Remedy.MODEL: tr("Check the model and the address under Models."),
            Remedy.SIGHT: tr("Choose a model that can see images."),
            Remedy.SIZE: tr("Send fewer or smaller files."),
            Remedy.CONTEXT: tr("Shorten the message, unpin older ones, or choose a model that takes more."),
        }
        return failure.message, advice.get(failure.remedy, "")
    texts = {
        Outcome.STOPPED: tr("Stopped"),
        Outcome.INTERRUPTED: tr("The reply was interrupted."),
        Outcome.LENGTH: tr("Cut off at the model's length limit"),
        Outcome.FILTERED: tr("Ended by the provider's content filter"),
        Outcome.TOOL_CALLS: tr("The model asked for a tool, which was not run."),
    }
    return texts.get(
        message.outcome or Outcome.COMPLETE, "" if message.parts else tr("The reply is empty.")
    ), ""


def head_row(depth: int, width: int, room: int, look: Look, *, is_cut_above: bool) -> Row:
    row = Row(MESSAGE_GAP * is_cut_above)
    if is_cut_above:
        tip = tr("Pinned messages are still sent, and those with files while they fit.")
        _add_line(
            row,
            Control(
                Action.SHOW_REQUEST, QRectF(), "up", tr("Older messages are left out, to fit the model"), tip
            ),
            width,
            room,
            look,
        )
    row.height += MESSAGE_GAP + PAD_Y + 4 * (not depth)
    return row


def _add_line(row: Row, control: Control, width: int, room: int, look: Look) -> None:
    """Across all the `room` that a bubble may take, whose right edge is that of this one."""
    length, height = min(room, control_width(look, control.icon, control.text)), round(24 * look.zoom)
    left, right = width - room - PAD_X, width + PAD_X
    control.rect = QRectF((left + right - length) // 2, row.height, length, height)
    for start, end in ((left, control.rect.left() - 6), (control.rect.right() + 6, right)):
        row.under.append(
            shapes.bar(QRectF(start, row.height + height // 2, end - start, 1), look.colours.thumb)
        )
    row.controls.append(control)
    row.height += height


def foot_row(message: Message, width: int, room: int, look: Look, *, live: bool) -> Row:
    """The bubble's bottom edge and the line under it, which a live reply keeps free so that nothing jumps."""
    size, is_reply = round(26 * look.zoom), message.role is Role.ASSISTANT
    count = f"{message.version} / {message.versions}" if message.versions > 1 else ""
    count_width = look.small.metrics.horizontalAdvance(count) + 1
    row, top = Row(PAD_Y + (size if is_reply or count or message.pinned else 2)), PAD_Y + 2
    needed = (2 * size + count_width + 2) * bool(count) + (size + 2) * message.pinned
    x = width + PAD_X - needed if message.role is Role.USER else 3.0 - PAD_X

    def add(action: Action, icon: str, tip: str) -> None:
        nonlocal x
        row.controls.append(Control(action, QRectF(x, top, size, size - 2), icon, tip=tip))
        x += size + 2

    if live:
        return row
    if is_reply:
        add(Action.COPY_MESSAGE, "copy", tr("Copy message"))
        add(Action.RETRY, "retry", tr("Regenerate"))
        add(Action.MENU, "more", tr("More"))
    if message.pinned:
        add(Action.PIN, "pin", tr("Pinned: it is never left out of the context"))
    if count:
        add(Action.PREVIOUS_VERSION, "left", tr("Previous version"))
        row.under.append(
            shapes.words(count, QRectF(x - 1, top, count_width, size - 2), look.small, look.colours.dim)
        )
        x += count_width - 1
        add(Action.NEXT_VERSION, "right", tr("Next version"))
    if is_reply:
        rest = QRectF(x, top, width + 6 - x, size - 2)
        row.under.append(shapes.words(statistics(message), rest, look.small, look.colours.dim, right=True))
    if message.ends_context:
        row.height += MESSAGE_GAP // 2
        line = Control(
            Action.END_CONTEXT, QRectF(), "close", tr("New context from here"), tr("Remove the line")
        )
        _add_line(row, line, width, room, look)
    return row


def statistics(message: Message) -> str:
    facts = [model_name(message.model)]
    if message.usage and message.usage.output:
        facts.append(pace(message.usage.output, message.seconds))
    if message.usage and message.usage.cached:
        facts.append(tr("{:,} cached").format(message.usage.cached))
    return " · ".join(filter(None, facts))


def pace(tokens: int, seconds: float) -> str:
    count = tr("1 token") if tokens == 1 else tr("{:,} tokens").format(tokens)
    if seconds <= 0.1:  # a reply that came all at once has no speed to speak of
        return count
    return f"{count} · {tr('{:,.0f} tok/s').format(tokens / seconds)}"
