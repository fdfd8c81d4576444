"""The small controls that the whole window is built from."""

from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from chatdesk.ui import theme
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon, paint_line
from chatdesk.ui.words import tooltip, tr


class TextBox(QPlainTextEdit):
    def setPlaceholderText(self, hint: str) -> None:
        """Qt leaves the old one on the screen."""
        super().setPlaceholderText(hint)
        self.viewport().update()


class Tone(Enum):
    QUIET = auto()
    OUTLINED = auto()
    ACCENT = auto()
    STRONG = auto()
    DANGER = auto()


class Button(QAbstractButton):
    """An icon, a text or both, with a dim hint or an arrow after them. Its text is never markup."""

    def __init__(
        self, text: str = "", icon: str = "", *, tone: Tone = Tone.QUIET, hint: str = "", name: str = ""
    ) -> None:
        super().__init__()
        self.caption, self.symbol, self.tone = text, icon, tone
        self.drops_down = False
        self._by_keyboard = self.is_marked = False
        self.set_hint(hint)
        self.setAccessibleName(name or text)
        self.setToolTip(tooltip(name))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setFont(theme.font(13))

    def set_caption(self, text: str) -> None:
        self.caption = text
        self.setAccessibleName(text)
        self.updateGeometry()
        self.update()

    def set_hint(self, keys: str) -> None:
        self.hint = keys
        self._describe()
        self.updateGeometry()
        self.update()

    def set_mark(self, is_marked: bool) -> None:
        """An icon in the accent colour says that something is set behind it."""
        self.is_marked = is_marked
        self._describe()
        self.update()

    def sizeHint(self) -> QSize:
        if not self.caption:
            return QSize(30, 30)
        width = self.fontMetrics().horizontalAdvance(self.caption) + 2 + 2 * self._pad
        return QSize(width + 23 * bool(self.symbol) + self._tail_width, 30)

    def minimumSizeHint(self) -> QSize:
        """One that shows a name, such as a model's, gives way before the others."""
        return self.sizeHint().boundedTo(QSize(90 if self.drops_down or self.is_marked else 120, 30))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._by_keyboard = event.reason() != Qt.FocusReason.ActiveWindowFocusReason
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            ink, dim = self._paint_ground(painter)
            painter.setOpacity(1 if self.tone is Tone.ACCENT else painter.opacity())
            rect = QRectF(self.rect())
            if not self.caption:
                paint_icon(painter, self.symbol, rect.center(), dim if self.tone is Tone.QUIET else ink)
                return
            rect.adjust(self._pad, 0, -self._pad, 0)
            if self.symbol:
                paint_icon(painter, self.symbol, QPointF(rect.left() + 8, rect.center().y()), ink)
            if self.drops_down:
                paint_icon(painter, "down", QPointF(rect.right() - 7, rect.center().y()), ink)
            words = rect.adjusted(23 * bool(self.symbol), 0, -self._tail_width, 0)
            paint_line(painter, words, self.caption, ink)
            painter.setPen(dim)
            painter.setFont(theme.font(12))
            painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, self.hint)

    def _describe(self) -> None:
        self.setAccessibleDescription(". ".join(filter(None, (tr("In use") * self.is_marked, self.hint))))

    @property
    def _pad(self) -> int:
        return 10 if self.tone is Tone.QUIET or self.symbol else 14

    @property
    def _tail_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(self.hint) + 8 if self.hint else 18 * self.drops_down

    def _paint_ground(self, painter: QPainter) -> tuple[QColor, QColor]:
        """Returns the colours for the text and the hint."""
        c, rect = theme.colours(), QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        radius = 8 if self.tone is Tone.QUIET else rect.height() / 2
        filled = self.tone in (Tone.ACCENT, Tone.STRONG, Tone.DANGER)
        if self.is_marked:
            fill_rounded(painter, rect, radius, c.user)
        elif self.tone is not Tone.QUIET:
            fill = {Tone.ACCENT: c.accent, Tone.STRONG: c.text, Tone.DANGER: c.danger}.get(self.tone, c.popup)
            fill_rounded(painter, rect, radius, fill)
        if self.underMouse() and self.isEnabled():
            fill_rounded(painter, rect, radius, c.chip)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.hasFocus() and self._by_keyboard:
            painter.setPen(QPen(c.text if self.tone in (Tone.ACCENT, Tone.DANGER) else c.accent, 2))
            painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
            if filled:  # a gap, or the ring would be lost against the fill
                painter.setPen(QPen(c.page, 1.5))
                painter.drawRoundedRect(rect.adjusted(2, 2, -2, -2), radius - 2, radius - 2)
        elif self.tone is Tone.OUTLINED:
            painter.setPen(c.thumb)
            painter.drawRoundedRect(rect, radius, radius)
        if filled:
            return c.page, c.thumb if self.tone is Tone.STRONG else c.page
        return c.text, c.accent if self.is_marked else c.dim


def button_for(text: str, action: Callable[[], object], tone: Tone = Tone.OUTLINED) -> Button:
    button = Button(text, tone=tone)
    button.clicked.connect(lambda: action())
    return button


def label(text: str = "", style: str = "", *, wrap: bool = True) -> QLabel:
    """`style` names a rule of the style sheet."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    return made


class Title(QLabel):
    """One line, shortened to fit."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("title")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_line(painter, QRectF(self.contentsRect()), self.text(), theme.colours().text)


class Note(QLabel):
    """A label that takes room only while it has something to say."""

    def __init__(self, style: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setObjectName(style)
        self.hide()

    def say(self, text: str) -> None:
        """Only once it is in a layout, or it would open as a window."""
        if text and self.isHidden():
            QTimer.singleShot(0, self, self._come_into_sight)
        self.setText(text)
        self.setVisible(bool(text))

    def _come_into_sight(self) -> None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        for area in self.window().findChildren(QScrollArea):
            area.ensureWidgetVisible(self)  # those that do not hold it do nothing


def line_up(
    layout: QBoxLayout,
    *items: QWidget | QLayout | None,
    margins: tuple[int, int, int, int] = (0, 0, 0, 0),
    gap: int = 0,
) -> QBoxLayout:
    """Fill a layout. None stands for stretching space."""
    layout.setContentsMargins(*margins)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def centred(widget: QWidget, width: int, margins: tuple[int, int, int, int]) -> QBoxLayout:
    """A column that is as wide as it can be, up to `width`."""
    widget.setMaximumWidth(width)
    layout = line_up(QHBoxLayout(), None, widget, None, margins=margins)
    layout.setStretchFactor(widget, 1)
    return layout


def new_menu(parent: QWidget) -> QMenu:
    """For one showing."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu
