"""The open chat: its header, transcript and composer."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from chatdesk.chat.shelves import is_temporary
from chatdesk.model import Attachment, Model
from chatdesk.store import chats
from chatdesk.store.database import Database
from chatdesk.ui.conversation.composer import Composer
from chatdesk.ui.conversation.desk import DeskKeeper
from chatdesk.ui.conversation.header import Header
from chatdesk.ui.loop import Tasks
from chatdesk.ui.theme import COLUMN_WIDTH
from chatdesk.ui.transcript.actions import Actions
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.find import FindBar
from chatdesk.ui.transcript.keyboard import Keyboard
from chatdesk.ui.transcript.layout import SIDE_MARGIN
from chatdesk.ui.transcript.relay import Relay
from chatdesk.ui.transcript.view import Transcript
from chatdesk.ui.widgets.controls import centred, line_up
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import keys_text, tr
lazy from chatdesk.ui.attachments.preview import show_preview


class Pane(QWidget):
    opened = Signal()  # another chat
    reloaded = Signal()

    def __init__(self, db: Database, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._model: Model | None = None
        self.header, self.composer = Header(), Composer(tasks)
        self.view = Transcript(Branch(db, "", lambda _: {}), tasks)
        self.finder = FindBar(self.view, tasks)
        self.does = Actions(self.view, tasks)
        self.keyboard = Keyboard(self.view, self.does)
        self.desk = DeskKeeper(self.composer, self.view, tasks)
        self._keyboards = [self.keyboard]
        self._cover: QWidget | None = None
        self.pages = QStackedWidget()
        self.pages.addWidget(self.view)
        below = QWidget()
        self._below = line_up(QVBoxLayout(below), self.desk.banner, self.composer, gap=8)
        column = centred(below, COLUMN_WIDTH, (SIDE_MARGIN, 4, SIDE_MARGIN, 16))
        layout = self._layout = line_up(QVBoxLayout(self), self.header, self.finder, self.pages, column)
        layout.setStretchFactor(self.pages, 1)

        self.serve(self.keyboard)
        self.finder.closed.connect(self.composer.setFocus)
        self.header.search.clicked.connect(self.finder.open)
        self.view.grew.connect(self.finder.grew)
        self.composer.editor.menu_asked.connect(lambda: self.at_hand.show_menu())
        self.composer.editor.paged.connect(lambda direction: self.at_hand.view.turn_page(direction))

    @property
    def chat_id(self) -> str:
        return self.view.branch.chat_id

    @property
    def transcripts(self) -> list[Transcript]:
        """Those that may be showing the chat."""
        return [keyboard.view for keyboard in self._keyboards]

    @property
    def at_hand(self) -> Keyboard:
        """That of the transcript which has the focus, or else of the first in sight."""
        return max(self._keyboards, key=lambda each: (each.view.hasFocus(), each.view.isVisible()))

    @property
    def is_covered(self) -> bool:
        return bool(self._cover)

    def new_notice(self) -> Notice:
        notice = Notice()
        self._below.insertWidget(0, notice)
        return notice

    def serve(self, keyboard: Keyboard) -> None:
        """Take what a transcript has for the composer, or wants shown."""
        keyboard.rebind(self.keyboard.rebound)
        keyboard.does.quoted.connect(self._quote)
        keyboard.does.file_asked.connect(self._show_file)
        keyboard.typed.connect(self._type)
        keyboard.pasted.connect(self.composer.editor.paste)
        Relay(keyboard.view, self.composer.editor)

    def cover(self, widget: QWidget | None, keyboards: Sequence[Keyboard]) -> None:
        """Put a widget with transcripts of its own in the place of the pages; with None, bring those back."""
        self.composer.setFocus()
        if self._cover:
            self._cover.hide()
            self._layout.removeWidget(self._cover)
        self._cover, self._keyboards = widget, [self.keyboard, *keyboards]
        self.pages.setHidden(bool(widget))
        if widget:
            self._layout.insertWidget(self._layout.indexOf(self.pages), widget, 1)
            widget.show()

    def open(self, branch: Branch) -> None:
        self.finder.hide()
        self.desk.open(branch)
        self._show_chat()
        self.opened.emit()

    def reload(self, *, to_end: bool = False, changed_at: int | None = None) -> None:
        """The stored branch has changed; `changed_at` is where it took another way."""
        self.view.branch.reload()
        if to_end:
            selection = self.view.marks.selection
            if selection and selection[1].depth >= self.view.branch.count - 2:  # it was in another version
                self.view.marks.anchor = self.view.marks.head = None
            self.view.stop = None
            self.view.go_to(None)
        elif changed_at is not None:
            self.view.show_changed(changed_at)
        else:
            self.view.refresh()
        self._show_chat()
        self.reloaded.emit()

    def set_model(self, model: Model | None) -> None:
        self._model = model
        self.composer.tray.set_model(model)

    def set_zoom(self, zoom: float) -> None:
        for view in self.transcripts:
            view.restyle(zoom)
        self.composer.editor.set_zoom(zoom)

    def set_send_key(self, chord: str) -> None:
        self.composer.editor.enter_sends = is_enter = chord == "Enter"
        keys, new_line = keys_text(chord), keys_text("Shift+Enter" if is_enter else "Enter")
        self.desk.name_keys(send=keys)
        self.view.greet(tr("{} sends. {} starts a new line.").format(keys, new_line))

    def show_title(self) -> None:
        chat = self.view.branch.db.read(chats.get, self.chat_id)
        self.header.title.setText(chat.title if chat else tr("New chat"))

    def _show_chat(self) -> None:
        self.show_title()
        self.header.temporary.setVisible(is_temporary(self.chat_id))
        self.finder.search(reveal=False)

    def _show_file(self, file: Attachment) -> None:
        if file.hash:
            show_preview(self, self.view.branch.db, self._tasks, file, self._model)

    def _type(self, text: str) -> None:
        self.composer.setFocus(Qt.FocusReason.OtherFocusReason)
        self.composer.editor.insertPlainText(text)

    def _quote(self, text: str) -> None:
        editor = self.composer.editor
        editor.moveCursor(QTextCursor.MoveOperation.End)
        quote = "".join(f"> {line}".rstrip() + "\n" for line in text.strip("\n").split("\n"))
        self._type(("" if editor.document().isEmpty() else "\n\n") + quote + "\n")
        editor.ensureCursorVisible()
