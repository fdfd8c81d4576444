"""Lays out a bubble's first row and its last, which has the buttons and the figures."""

from PySide6.QtCore import QRectF

from chatdesk.model import Message, Role
from chatdesk.ui.transcript.look import MESSAGE_GAP, PAD_X, PAD_Y, Look
from chatdesk.ui.transcript.rows import shapes
from chatdesk.ui.transcript.rows.controls import Action, Control, control_width
from chatdesk.ui.transcript.rows.row import Row
from chatdesk.ui.words import model_name, tr


def head_row(depth: int, width: int, room: int, look: Look, *, is_cut_above: bool) -> Row:
    row = Row(MESSAGE_GAP * is_cut_above)
    if is_cut_above:
        tip = tr("Pinned messages are still sent, and those with files while they fit.")
        text = tr("Older messages are left out, to fit the model")
        _add_line(row, Control(Action.SHOW_REQUEST, QRectF(), "up", text, tip), width, room, look)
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


def foot_row(message: Message, width: int, room: int, look: Look, *, live: bool, figures: bool) -> Row:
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
    if is_reply and figures:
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
    return " · ".join(filter(None, (model_name(message.model), counted(message))))


def counted(message: Message) -> str:
    """What the provider has counted, if anything."""
    facts = []
    if message.usage and message.usage.output:
        facts.append(pace(message.usage.output, message.seconds))
    if message.usage and message.usage.cached:
        facts.append(tr("{:,} cached").format(message.usage.cached))
    return " · ".join(facts)


def pace(tokens: int, seconds: float) -> str:
    count = tr("1 token") if tokens == 1 else tr("{:,} tokens").format(tokens)
    if seconds <= 0.1:  # a reply that came all at once has no speed to speak of
        return count
    return f"{count} · {tr('{:,.0f} tok/s').format(tokens / seconds)}"
