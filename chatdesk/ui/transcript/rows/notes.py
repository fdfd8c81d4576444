"""Lays out what a bubble says of a reply: that it thinks, what it waits for, and how it ended."""

import time
from collections.abc import Mapping
from math import ceil

from PySide6.QtCore import QPointF, QRectF

from chatdesk.chat.reply import Reply, Starting
from chatdesk.chat.resuming import has_acted
from chatdesk.markup.spans import Span
from chatdesk.model import Message, Outcome, Part, Reasoning, Remedy
from chatdesk.providers.events import Loading, Retrying
from chatdesk.ui.transcript.look import BLOCK_GAP, Look
from chatdesk.ui.transcript.rows import shapes
from chatdesk.ui.transcript.rows.controls import Action, Control, Offer, control_width
from chatdesk.ui.transcript.rows.row import Row
from chatdesk.ui.transcript.rows.text_box import TextBox
from chatdesk.ui.words import tr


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


def rounds_text() -> str:
    return tr("The model has used tools for many rounds. Let it go on?")


def rounds_row(width: int, look: Look, keys: Mapping[Action, str]) -> Row:
    box = TextBox([Span(rounds_text())], width, look.text, look)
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
        row.under.append(shapes.icon("alert", centre, round(16 * look.zoom), c.danger))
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
    """What happened, and any advice."""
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
    otherwise = "" if message.parts else tr("The reply is empty.")
    return texts.get(message.outcome or Outcome.COMPLETE, otherwise), ""
