"""Lays out a tool call's card: the row above its arguments, and the row below them."""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF

from chatdesk.chat.reply import DENIAL
from chatdesk.markup.spans import Span
from chatdesk.model import CallState, ToolResult
from chatdesk.ui.transcript.look import BLOCK_GAP, CARD_RADIUS, Look
from chatdesk.ui.transcript.rows import shapes
from chatdesk.ui.transcript.rows.controls import Action, Control, Offer, control_width
from chatdesk.ui.transcript.rows.row import Card, Drawing, Row
from chatdesk.ui.transcript.rows.text_box import TextBox
from chatdesk.ui.words import tr

PAD = 12


def state_text(result: ToolResult, *, live: bool) -> str:
    took = tr("{:.{}f} s").format(max(result.seconds, 0.01), 1 if result.seconds >= 1 else 2)
    match result.state:
        case CallState.ASKING if live:
            return tr("Waiting for you")
        case CallState.RUNNING:
            return tr("Running…") if live else tr("Cut short while running")
        case CallState.DONE:
            return f"{tr('Done')} · {took}" if result.seconds else tr("Done")
        case CallState.FAILED:
            return f"{tr('Failed')} · {took}" if result.seconds else tr("Failed")
        case CallState.DENIED:
            return tr("Denied")
    return "" if live else tr("Not run")


def call_row(
    name: str, result: ToolResult | None, width: int, look: Look, *, is_open: bool, live: bool, top: int
) -> Row:
    """An imported call may have no result beside it."""
    c, height, state = look.colours, round(32 * look.zoom), state_text(result, live=live) if result else ""
    rect, size = QRectF(0, top, width, height), round(15 * look.zoom)
    inks = {CallState.FAILED: c.danger, CallState.ASKING: c.accent if live else c.dim}
    ink = inks.get(result.state, c.dim) if result else c.dim
    room = width - PAD - size - 2 * PAD - look.small.metrics.horizontalAdvance(state)
    icon, name = "down" if is_open else "right", name[:200]
    title = QRectF(PAD + size + 2, top + 4, min(room, control_width(look, icon, name)), height - 7)
    row = Row(
        top + height,
        controls=[Control(Action.FOLD, title, icon, name, strong=True)],
        under=[
            shapes.icon("tool", QPointF(PAD + size / 2, rect.center().y()), size, c.accent),
            shapes.words(state, rect.adjusted(0, 1, -PAD, 0), look.small, ink, right=True),
        ],
        said=f"{tr('Tool call: {}').format(name)}. {state}",
    )
    return shapes.add_card(row, Card(rect, CARD_RADIUS, CARD_RADIUS * (not result and not is_open)), c)


def result_row(result: ToolResult, width: int, look: Look, *, is_open: bool) -> Row:
    """The line that opens the result. A failure shows its first words without that."""
    title = tr("Result")
    if result.state is not CallState.DONE and not is_open:
        title = " ".join(result.text[:300].removeprefix(DENIAL).split()) or title
    icon, height = "down" if is_open else "right", round(30 * look.zoom)
    rect = QRectF(6, 4, min(width - 12, control_width(look, icon, title)), height - 7)
    return Row(height, controls=[Control(Action.FOLD, rect, icon, title)], over=[_rule(width, look)])


def question_row(tool: str, server: str, width: int, look: Look, keys: Mapping[Action, str]) -> Row:
    text = tr("Let the server {} run {}?").format(server[:80], tool)
    box = TextBox([Span(text)], width - 2 * PAD, look.small, look)
    row = Row(BLOCK_GAP + box.height, ink=look.colours.text, over=[_rule(width, look)])
    row.add(box, PAD, BLOCK_GAP)
    offers = [
        Offer(Action.ALLOW, "check", tr("Allow")),
        Offer(Action.ALWAYS_ALLOW, "", tr("Always allow this tool")),
        Offer(Action.DENY, "close", tr("Deny…")),
    ]
    row.offer([offer._replace(keys=keys.get(offer.action, "")) for offer in offers], PAD, width - PAD, look)
    row.height += BLOCK_GAP
    return framed(row, width, look, closes=True)


def framed(row: Row, width: int, look: Look, *, closes: bool, opens: bool = False) -> Row:
    """Put the card under a row, with its bottom edge unless more rows of it follow."""
    card = Card(QRectF(0, 0, width, row.height), CARD_RADIUS * opens, CARD_RADIUS * closes)
    shapes.add_card(row, card, look.colours)
    row.height += BLOCK_GAP * closes
    return row


def _rule(width: int, look: Look) -> Drawing:
    return shapes.bar(QRectF(CARD_RADIUS, 0, width - 2 * CARD_RADIUS, 1), look.colours.line)
