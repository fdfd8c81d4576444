"""The composer's gauge of the context that the next message will use."""

import asyncio

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPen

from chatdesk.chat.context import Use, measure
from chatdesk.model import Model, Settings, Target, estimate_tokens
from chatdesk.store import branches
from chatdesk.store.database import Database
from chatdesk.ui import theme
from chatdesk.ui.conversation.composer import Composer
from chatdesk.ui.loop import Latest, Tasks
from chatdesk.ui.widgets.controls import Button
from chatdesk.ui.words import tooltip, tr

_REST_MS = 400  # after a key
_LONG_CHAT = 1000  # messages: counting them would slow the first moments in it, so that waits
_NEARLY_FULL = 0.9


class Meter(Button):
    def __init__(self, composer: Composer, tasks: Tasks) -> None:
        super().__init__(icon="ring")
        self._composer, self._measuring = composer, Latest(tasks)
        self._use, self._share = Use(), 0.0
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._show)
        composer.editor.textChanged.connect(self._rest.start)
        composer.tray.changed.connect(self._rest.start)
        self.hide()

    def follow(self, db: Database, chat_id: str, target: Target, model: Model, settings: Settings) -> None:
        async def read() -> None:
            if db.read(branches.count, chat_id) > _LONG_CHAT:
                self.hide()
                await asyncio.sleep(_REST_MS / 1000)
            self._use = await db.read_long(measure, chat_id, target, model, settings)
            self._show()

        self._measuring.start(read())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        c, ring = theme.colours(), QRectF(12, self.height() / 2 - 6, 12, 12)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(c.thumb, 2.4))
            painter.drawEllipse(ring)
            ink = c.danger if self._share > _NEARLY_FULL else c.accent
            painter.setPen(QPen(ink, 2.4, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
            painter.drawArc(ring, 90 * 16, -round(360 * 16 * min(self._share, 1)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.LanguageChange:
            self._show()
        super().changeEvent(event)

    def _show(self) -> None:
        use, composer = self._use, self._composer
        draft = estimate_tokens(len(composer.editor.text().encode())) + sum(
            f.tokens for f in composer.tray.files
        )
        tokens, is_counted = use.tokens + draft, use.is_counted and not draft
        self._share = tokens / use.context if use.context else 0
        self.set_caption(
            "~" * (not is_counted) + _short(tokens) + (f" / {_short(use.context)}" if use.context else "")
        )
        lines = [
            (
                tr("Context: {:,} tokens, as the provider counted them.")
                if is_counted
                else tr("Context: about {:,} tokens.")
            ).format(tokens),
            tr("The model takes {:,}.").format(use.context)
            if use.context
            else tr("The provider does not say how many the model takes."),
            tr("Older messages left out: {:,}.").format(use.left_out) if use.left_out else "",
        ]
        self.setAccessibleName(" ".join(lines).strip())
        self.setToolTip(tooltip("\n".join(lines).strip()))
        self.setAccessibleDescription(self.accessibleName())  # or the tooltip's HTML would be read
        self.setVisible(tokens > 0)


def _short(tokens: int) -> str:
    if tokens < 1000:
        return str(tokens)
    return f"{tokens / 1e3:.{int(tokens < 1e4)}f}k" if tokens < 999_500 else f"{tokens / 1e6:.1f}M"
