"""A file's chip: its picture and name, how it will go, and its buttons. Pressing it shows the preview."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QHBoxLayout, QWidget

from chatdesk.files.forms import PDF
from chatdesk.model import estimate_tokens
from chatdesk.ui import theme
from chatdesk.ui.attachments.entry import Entry
from chatdesk.ui.attachments.pasting import is_pasted_text
from chatdesk.ui.attachments.thumbnails import Thumbnails
from chatdesk.ui.widgets.controls import Button, Tone, line_up
from chatdesk.ui.widgets.icons import fill_rounded, paint_icon, paint_line
from chatdesk.ui.words import tooltip, tr

HEIGHT = 52
_PICTURE = QRectF(6, 6, 40, 40)
_WORDS_LEFT = 55
_EDITABLE_TOKENS = estimate_tokens(100_000)  # more would make typing slow


class Chip(QAbstractButton):
    def __init__(self, parent: QWidget, entry: Entry, thumbnails: Thumbnails) -> None:
        super().__init__(parent)
        self.entry, self.status, self._thumbnails = entry, "", thumbnails
        self.pages = Button(tone=Tone.OUTLINED)
        self.to_text = Button(tr("Put in the text"), tone=Tone.OUTLINED)
        self.remove = Button(icon="close", name=tr("Remove {}").format(entry.name))
        self.buttons = self.pages, self.to_text, self.remove
        self.pages.setMaximumWidth(140)
        self._row = line_up(QHBoxLayout(self), None, *self.buttons, margins=(0, 0, 4, 0), gap=2)
        self._shown: object = None
        self.setFont(theme.font(13))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def refresh(self) -> None:
        entry, file = self.entry, self.entry.attachment
        if self._shown == (now := (file, entry.how, entry.problem)):
            return
        self._shown = now
        self.status = tr("Cannot be sent") if entry.problem else entry.how or tr("Reading…")
        self.pages.set_caption(tr("Pages {}").format(file.pages) if file and file.pages else tr("All pages"))
        self.pages.setVisible(bool(file and file.media_type == PDF))
        self.to_text.setVisible(bool(file and is_pasted_text(file.name) and file.tokens <= _EDITABLE_TOKENS))
        self.setAccessibleName(f"{entry.name}, {entry.problem or self.status}")
        self.setToolTip(tooltip(entry.problem or entry.name))
        self.setAccessibleDescription(self.accessibleName())  # or the tooltip's HTML would be read
        self.update()

    def sizeHint(self) -> QSize:
        measure = self.fontMetrics().horizontalAdvance
        words = max(min(measure(self.entry.name), 220) + 4, round(measure(self.status) * 0.95))
        return QSize(_WORDS_LEFT + words + 8 + self._row.sizeHint().width(), HEIGHT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        elif event.key() not in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.remove.click()

    def paintEvent(self, event: QPaintEvent) -> None:
        c, rect = theme.colours(), QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            fill_rounded(painter, rect, 10, c.reply)
            if self.hasFocus():
                painter.setPen(QPen(c.accent, 2))
                painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 10, 10)
            words = QRectF(_WORDS_LEFT, 8, rect.width() - _WORDS_LEFT - self._row.sizeHint().width() - 4, 18)
            paint_line(painter, words, self.entry.name, c.text)
            painter.setFont(theme.font(12))
            paint_line(
                painter, words.translated(0, 18), self.status, c.danger if self.entry.problem else c.dim
            )
            self._paint_picture(painter)

    def _paint_picture(self, painter: QPainter) -> None:
        c, entry, scale = theme.colours(), self.entry, self.devicePixelRatioF()
        pixmap = entry.attachment and self._thumbnails.get(entry.db, entry.attachment, 96, scale)
        if not pixmap:
            fill_rounded(painter, _PICTURE, 7, c.chip if entry.problem else c.user)
            symbol, ink = ("alert", c.danger) if entry.problem else ("file", c.accent)
            paint_icon(painter, symbol, _PICTURE.center(), ink, 20)
            return
        side, outline = min(pixmap.width(), pixmap.height()), QPainterPath()
        square = QRectF(QPointF((pixmap.width() - side) / 2, 0), QSize(side, side))
        outline.addRoundedRect(_PICTURE, 7, 7)
        painter.setClipPath(outline)
        painter.drawPixmap(_PICTURE, pixmap, square)
        painter.setClipping(False)
        painter.strokePath(outline, QPen(c.line))
