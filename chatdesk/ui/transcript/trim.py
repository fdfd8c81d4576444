"""Lays out the rows of a bubble that are not its text: folds, the note on how it ended, and the footer."""

import time
from functools import partial
from math import ceil

from PySide6.QtCore import QPointF, QRectF

from chatdesk.chat.reply import Reply
from chatdesk.markup.pieces import Span
from chatdesk.model import Attachment, Message, Outcome, Part, Reasoning, Remedy, Role, ToolCall, ToolResult
from chatdesk.providers.events import Loading, Retrying
from chatdesk.ui.icons import paint_icon
from chatdesk.ui.transcript import shapes
from chatdesk.ui.transcript.look import BLOCK_GAP, PAD_X, PAD_Y, Look
from chatdesk.ui.transcript.row import Action, Control, Row, control_width
from chatdesk.ui.transcript.text import TextBox
from chatdesk.ui.words import model_name, tr


def fold_title(part: Part, *, live: bool) -> str:
    match part:
        case ToolCall(name=name):
            return tr("Tool call: {}").format(name[:80])
        case ToolResult():
            return tr("Tool result")
        case Reasoning(seconds=seconds) if live or seconds:
            return (tr("Thinking… {} s") if live else tr("Thought for {} s")).format(max(1, round(seconds)))
        case Reasoning():
            return tr("Thinking")
    return tr("System prompt")


def file_row(file: Attachment, width: int, look: Look) -> Row:
    name = (file.name or tr("File"))[:200]
    text, height = name if file.hash else tr("{} (not in the import)").format(name), round(28 * look.zoom)
    rect = QRectF(0, 2, min(width, control_width(look, "file", text, outlined=True)), height)
    tip = tr("Save as") if file.hash else ""
    return Row(height + 7, controls=[Control(Action.SAVE_FILE, rect, "file", text, tip, outlined=True)])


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
        case None:
            return ""


def waiting_row(text: str, width: int, look: Look) -> Row:
    box = TextBox([Span(text)], width - 20, look.text, look)
    row = Row(box.height, ink=look.colours.dim)
    row.add(box, 20, 0)
    row.under.append(shapes.dot(QPointF(6, look.text.line / 2), 9, look.colours.accent))
    return row


def can_continue(message: Message) -> bool:
    cut_short = (Outcome.STOPPED, Outcome.LENGTH, Outcome.INTERRUPTED, Outcome.ERROR)
    return message.outcome in cut_short and bool(message.text)


def ending_row(message: Message, width: int, look: Look, *, alone: bool) -> Row:
    """Why a reply is not complete, and what to do about it."""
    c, top = look.colours, 0 if alone else BLOCK_GAP
    what, advice = _ending(message)
    failed = message.outcome in (Outcome.ERROR, Outcome.INTERRUPTED)
    indent = round(24 * look.zoom) * failed
    box = TextBox(
        [Span(f"{what}\n{advice}".strip())],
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
    offers = [(Action.CONTINUE, "right", tr("Continue"))] * can_continue(message)
    offers += [(Action.RETRY, "retry", tr("Retry"))] * failed
    if message.failure and message.failure.remedy is not Remedy.RETRY:
        offers.append((Action.SET_UP, "sliders", tr("Models")))
    x, height = indent, round(28 * look.zoom)
    for action, icon, text in offers:
        rect = QRectF(x, row.height + BLOCK_GAP, control_width(look, icon, text, outlined=True), height)
        row.controls.append(Control(action, rect, icon, text, outlined=True))
        x += int(rect.width()) + BLOCK_GAP
    row.height += (BLOCK_GAP + height + 2) * bool(offers)
    return row


def _ending(message: Message) -> tuple[str, str]:
    if failure := message.failure:
        advice = {
            Remedy.KEY: tr("Check the key under Models."),
            Remedy.CREDIT: tr("Add credit with the provider, or choose another model."),
            Remedy.ADDRESS: tr("Check the address under Models, and that the server is running."),
            Remedy.MODEL: tr("Check the model and the address under Models."),
        }
        return failure.message, advice.get(failure.remedy, "")
    texts = {
        Outcome.STOPPED: tr("Stopped"),
        Outcome.INTERRUPTED: tr("The reply was interrupted."),
        Outcome.LENGTH: tr("Cut off at the model's length limit"),
        Outcome.FILTERED: tr("Ended by the provider's content filter"),
        Outcome.TOOL_CALLS: tr("The model asked for a tool, which was not run."),
    }
    return texts.get(message.outcome or Outcome.COMPLETE, tr("The reply is empty.")), ""


def foot_row(message: Message, width: int, look: Look, *, live: bool) -> Row:
    """The bubble's bottom edge and the line under it, which a live reply keeps free so that nothing jumps."""
    size, is_reply = round(26 * look.zoom), message.role is Role.ASSISTANT
    count = f"{message.version} / {message.versions}" if message.versions > 1 else ""
    count_width = look.small.metrics.horizontalAdvance(count) + 1
    row, top = Row(PAD_Y + (size if is_reply or count else 2)), PAD_Y + 2
    x = width + PAD_X - 2 * size - count_width - 2 if message.role is Role.USER else 3.0 - PAD_X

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
    return row


def statistics(message: Message) -> str:
    facts = [model_name(message.model)]
    if message.usage and (tokens := message.usage.output):
        facts.append(tr("1 token") if tokens == 1 else tr("{:,} tokens").format(tokens))
        if message.seconds > 0.1:  # a reply that came all at once has no speed to speak of
            facts.append(tr("{:,.0f} tok/s").format(tokens / message.seconds))
    return " · ".join(filter(None, facts))
