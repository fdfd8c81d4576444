"""A dialog that shows an attachment as a model gets it, a page at a time, and saves the original."""

from functools import partial
from pathlib import PureWindowsPath

from PySide6.QtCore import QMargins, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QStackedWidget, QWidget

from chatdesk.files import isolation, plain
from chatdesk.files.converting import convert, page_picture, thumbnail
from chatdesk.files.forms import TEXT, Converted, Form, stretches
from chatdesk.model import Attachment, Media, Model, UserError
from chatdesk.store.database import Database
from chatdesk.ui.attachments.stored import describe, load
from chatdesk.ui.attachments.thumbnails import to_pixmap
from chatdesk.ui.loop import Latest, Tasks
from chatdesk.ui.widgets.controls import Button, label, line_up
from chatdesk.ui.widgets.dialogs import Dialog, ask_to_save
from chatdesk.ui.widgets.forms import text_area
from chatdesk.ui.words import tr

_SIZE = QSize(820, 860)
_STRETCH = 20_000  # characters shown at once
_TAKES_ALL = Model("", context=2**40, reads_pdf=True, pdf_pages=2**40, pdf_bytes=2**40)
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_PageUp: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_PageDown: 1}


def show_preview(
    parent: QWidget, db: Database, tasks: Tasks, attachment: Attachment, model: Model | None = None
) -> None:
    Preview(parent.window(), db, tasks, attachment, model).open()


class Preview(Dialog):
    def __init__(
        self, parent: QWidget, db: Database, tasks: Tasks, attachment: Attachment, model: Model | None
    ) -> None:
        views, pager = QStackedWidget(), QWidget()
        super().__init__(parent, attachment.name[:70], "", views, pager, way_out=tr("Close"))
        self._views, self._pager, self._tasks, self._attachment = views, pager, tasks, attachment
        self._load = partial(load, db, attachment)
        self._work = Latest(tasks, self._fail)
        self._stretches: list[str] = []
        self._image = b""
        self._pixmap = QPixmap()
        self._place, self._count = 0, 1
        self.picture = QLabel(tr("Reading…"), alignment=Qt.AlignmentFlag.AlignCenter)
        self.picture.setObjectName("backdrop")
        self.picture.setMinimumSize(1, 1)
        self.picture.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.words = text_area(4, mono=True, read_only=True)
        for view in (self.picture, self.words):
            view.setAccessibleName(attachment.name)
            views.addWidget(view)
        self._where = label("", "dim", wrap=False)
        back, on = Button(icon="left", name=tr("Previous page")), Button(icon="right", name=tr("Next page"))
        back.clicked.connect(lambda: self._step(-1))
        on.clicked.connect(lambda: self._step(1))
        line_up(QHBoxLayout(pager), None, back, self._where, on, None, gap=8)
        pager.hide()
        self.offer(tr("Save as…"), self._choose_path, closes=False).setEnabled(bool(attachment.hash))
        self.resize(_SIZE.boundedTo(parent.size() * 0.95))
        self.picture.setFocus()
        self.finished.connect(lambda: self._work.cancel())
        self._work.start(self._begin(model))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self._step(step)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit(self._pixmap)

    def _fail(self, error: UserError) -> None:
        self.picture.clear()
        self.text.say(str(error))

    def _step(self, by: int) -> None:
        if 0 <= self._place + by < self._count:
            self._place += by
            self._work.start(self._show())

    async def _begin(self, model: Model | None) -> None:
        file = self._attachment
        converted = await self._convert_for(model) if model else None
        if not converted and file.media_type == TEXT:
            data = await self._load()
            self._stretches = await isolation.run_on_text(plain.in_stretches, file.name, data, _STRETCH)
        else:
            converted = converted or await convert(file, self._load, _TAKES_ALL)
            match converted.form, converted.parts[0]:
                case Form.TEXT, _:
                    self._stretches = stretches(converted, _STRETCH)
                case Form.IMAGE, Media(data=data):
                    self._image = data
        await self._show()

    async def _convert_for(self, model: Model) -> Converted | None:
        """Says how the file goes to the model, or why it cannot."""
        try:
            converted = await convert(self._attachment, self._load, model)
        except UserError as error:
            self.text.say(str(error))
            return None
        self.text.say(describe(converted))
        return converted

    async def _show(self) -> None:
        file, place, scale = self._attachment, self._place, self.devicePixelRatioF()
        side = round(max(self._views.width(), self._views.height()) * scale)
        if self._stretches:
            self._set_count(len(self._stretches))
            self.words.setPlainText(self._stretches[place])
            self._views.setCurrentWidget(self.words)
            self._where.setText(tr("Part {:,} of {:,}").format(place + 1, self._count))
        elif self._image:
            self._fit(await to_pixmap(await thumbnail(self._image, side) or b"", scale))
        else:
            png, numbers = await page_picture(file.name, await self._load(), file.pages, place, side)
            self._set_count(len(numbers))
            self._fit(await to_pixmap(png, scale))
            self._where.setText(tr("Page {} of {}").format(numbers[place], file.pages[:40] or self._count))

    def _set_count(self, count: int) -> None:
        self._count = count
        self._pager.setVisible(count > 1)

    def _fit(self, pixmap: QPixmap) -> None:
        if pixmap.isNull():
            return
        self._pixmap = pixmap
        room = (self._views.size().shrunkBy(QMargins(12, 12, 12, 12)) * pixmap.devicePixelRatio()).boundedTo(
            pixmap.size()
        )
        smooth = Qt.TransformationMode.SmoothTransformation
        self.picture.setPixmap(pixmap.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, smooth))

    def _choose_path(self) -> None:
        name = PureWindowsPath(self._attachment.name).name  # an imported name may be any path
        ask_to_save(self, self._tasks, name or tr("File"), self._load)
