"""The window's dialogs. Each is opened, never run, as running one would re-enter the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLayout, QLineEdit, QScrollArea, QVBoxLayout, QWidget
lazy from PySide6.QtCore import QSaveFile
lazy from PySide6.QtWidgets import QFileDialog

from chatdesk.model import UserError
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Button, Note, Tone, label, line_up
from chatdesk.ui.words import tr
lazy from chatdesk.ui.widgets.file_chooser import file_chooser

NARROWEST = 480  # of any window


class Dialog(QDialog):
    def __init__(
        self, parent: QWidget | None, title: str, text: str = "", *body: QWidget | None, way_out: str = ""
    ) -> None:
        """In the `body`, None stands for stretching space."""
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(NARROWEST)
        self.best_width = NARROWEST  # if its window is as wide
        self.text = Note()
        self.buttons: dict[str, Button] = {}
        self._main: Button | None = None
        self._row = line_up(QHBoxLayout(), None, margins=(0, 6, 0, 0), gap=8)
        parts = (label(title, "dialogTitle"), self.text, *body)
        line_up(QVBoxLayout(self), *parts, self._row, margins=(22, 20, 22, 18), gap=12)
        self.text.say(text)
        way_out_button = self.offer(way_out or tr("Cancel"), self.reject, closes=False)
        next(filter(None, body), way_out_button).setFocus()

    def offer(
        self, text: str, action: Callable[[], object], tone: Tone = Tone.OUTLINED, *, closes: bool = True
    ) -> Button:
        """Add a button. Enter presses the one with the accent."""
        button = self.buttons[text] = Button(text, tone=tone)
        if closes:
            button.clicked.connect(self.accept)
        button.clicked.connect(lambda: action())
        self._row.addWidget(button)
        self._main = button if tone is Tone.ACCENT else self._main
        return button

    def sizeHint(self) -> QSize:
        parent = self.parentWidget()
        room = parent.window().width() if parent else self.best_width
        return super().sizeHint().expandedTo(QSize(min(self.best_width, room), 0))

    def event(self, event: QEvent) -> bool:
        """Qt makes no room for the further lines of a text that wraps."""
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible() and (layout := self.layout()):
            needed = layout.minimumHeightForWidth(self.width())
            self.resize(self.width(), max(self.height(), needed))
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._main and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._main.click()
        else:
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab follows the layout, whenever its parts were made."""
        stops, here = list(_tab_stops(self))[:: 1 if forward else -1], self.focusWidget()
        after = next((n for n, stop in enumerate(stops, 1) if here and stop.isAncestorOf(here)), 0)
        target = next(stop for stop in stops[after:] + stops if stop.isVisible() and stop.isEnabled())
        target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
        for area in self.findChildren(QScrollArea):
            area.ensureWidgetVisible(target)
        return True


def _tab_stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _tab_stops(item.widget() or item.layout())
    elif isinstance(part, QScrollArea):
        yield from _tab_stops(part.widget())
    elif part and part.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield part
    elif part:
        yield from _tab_stops(part.layout())


def confirm(parent: QWidget, title: str, text: str, verb: str, action: Callable[[], object]) -> None:
    dialog = Dialog(parent, title, text)
    dialog.offer(verb, action, Tone.DANGER)
    dialog.open()


def ask_name(parent: QWidget, title: str, name: str, take: Callable[[str], object]) -> None:
    field = QLineEdit(name, maxLength=200)
    field.setAccessibleName(title)
    field.selectAll()
    dialog = Dialog(parent, title, "", field)
    save = dialog.offer(tr("Save"), lambda: take(" ".join(field.text().split())), Tone.ACCENT)
    save.setEnabled(bool(name))
    field.textChanged.connect(lambda text: save.setEnabled(bool(text.strip())))
    dialog.open()


def ask_path(
    parent: QWidget,
    title: str,
    take: Callable[[Path], object],
    *,
    save_as: str = "",
    folder: bool = False,
    many: bool = False,
    kinds: Sequence[str] = (),
) -> None:
    """A file that exists, each of `many`, a `folder`, or a file to save. It asks before one is replaced."""
    dialog = file_chooser(parent, title)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(save_as)
    elif many:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    else:
        dialog.setFileMode(QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile)
    if kinds:
        dialog.setNameFilters([*kinds, tr("All files (*)")])
    dialog.filesSelected.connect(lambda names: [take(Path(name)) for name in names])
    dialog.open()


def ask_to_save(parent: QWidget, tasks: Tasks, name: str, content: Callable[[], Awaitable[bytes]]) -> None:
    """The file appears whole or not at all."""

    def write(path: Path, data: bytes) -> None:
        file = QSaveFile(str(path))
        if not (file.open(QSaveFile.OpenModeFlag.WriteOnly) and file.write(data) >= 0 and file.commit()):
            raise UserError(tr("Could not save {}: {}").format(path, file.errorString()))

    async def save(path: Path) -> None:
        await asyncio.to_thread(write, path, await content())

    ask_path(parent, tr("Save as"), lambda path: tasks.start(save(path)), save_as=name)
