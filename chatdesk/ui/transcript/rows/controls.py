"""The buttons in a row, which are painted and are no widgets, and what each asks for."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from chatdesk.model import Attachment
from chatdesk.ui.transcript.look import Look
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon, paint_line


class Action(Enum):
    COPY_MESSAGE = auto()
    COPY_CODE = auto()
    SAVE_CODE = auto()
    FOLD = auto()
    OPEN_FILE = auto()
    MENU = auto()
    RETRY = auto()
    CONTINUE = auto()
    DELETE = auto()
    SET_UP = auto()
    PREVIOUS_VERSION = auto()
    NEXT_VERSION = auto()
    EDIT = auto()
    PIN = auto()
    END_CONTEXT = auto()
    SHOW_REQUEST = auto()
    CLEAR_SETTING = auto()
    ALLOW = auto()
    ALWAYS_ALLOW = auto()
    DENY = auto()


class Offer(NamedTuple):
    """An outlined control that has yet to be placed."""

    action: Action
    icon: str
    text: str
    keys: str = ""
    subject: Attachment | None = None


@dataclass(eq=False, slots=True)
class Control:
    """A button that is only painted."""

    action: Action
    rect: QRectF
    icon: str = ""
    text: str = ""
    tip: str = ""
    outlined: bool = False
    strong: bool = False
    keys: str = ""
    subject: Attachment | None = None

    def paint(self, painter: QPainter, look: Look, *, hovered: bool, done: bool) -> None:
        c, rect = look.colours, self.rect
        radius = rect.height() / 2 if self.outlined else 6
        ink = c.text if self.outlined or hovered or self.strong else c.dim
        if self.outlined:
            painter.setPen(c.thumb)
            painter.setBrush(c.code)
            painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
        if hovered:
            fill_rounded(painter, rect, radius, c.chip)
        size, inset = round(15 * look.zoom), 11 if self.outlined else 5
        if self.icon:
            x = rect.left() + inset + size / 2 if self.text else rect.center().x()
            icon, colour = ("check", c.string) if done else (self.icon, ink)
            paint_icon(painter, icon, QPointF(x, rect.center().y()), colour, size)
        painter.setFont(look.small.font)
        paint_line(painter, rect.adjusted(inset + (size + 5) * bool(self.icon), 0, 0, 0), self.text, ink)
        if self.keys:
            paint_line(painter, rect.adjusted(0, 0, -inset, 0), self.keys, c.dim, right=True)


def control_width(look: Look, icon: str, text: str, *, outlined: bool = False) -> int:
    icon_width = (15 * look.zoom + 5) * bool(icon)
    return round(look.small.metrics.horizontalAdvance(text) + icon_width + (24 if outlined else 12))
