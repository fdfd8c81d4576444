"""Stands in for the transcript while versions of a reply are compared, until one is picked."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLayout, QSizePolicy, QVBoxLayout, QWidget

from chatdesk.model import Message, Target
from chatdesk.store import branches, messages, requests
from chatdesk.ui.compare.column import Column
from chatdesk.ui.compare.rivals import MOST_MODELS
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.loop import Tasks
from chatdesk.ui.transcript.branch import Version
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.widgets.controls import Button, label, line_up
from chatdesk.ui.words import tr

_NARROWEST = 290  # a column; with less room they become tabs


class Board(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        pane: Pane,
        tasks: Tasks,
        go_on_with: Callable[[Target], object],
        keys: Callable[[int], str],
    ) -> None:
        """`keys` gives those that use a column."""
        super().__init__()
        self.columns: list[Column] = []
        self.tabs: list[Button] = []
        self._workspace, self._pane, self._tasks, self._go_on_with = workspace, pane, tasks, go_on_with
        self._keys = keys
        self._front = 0  # the column that shows while they are tabs
        self._question, back = label(style="dim", wrap=False), Button(tr("Back to the chat"))
        self._question.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        top = line_up(QHBoxLayout(), self._question, back, margins=(16, 6, 9, 2))
        top.setStretchFactor(self._question, 1)
        self._tab_row = line_up(QHBoxLayout(), None, margins=(10, 0, 10, 0), gap=4)
        self._row = line_up(QHBoxLayout())
        line_up(QVBoxLayout(self), top, self._tab_row, self._row).setSizeConstraint(
            QLayout.SizeConstraint.SetNoConstraint
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        back.clicked.connect(self.leave)
        for signal in (pane.opened, pane.pages.currentChanged, pane.view.moved, pane.finder.opened):
            signal.connect(lambda *_: self.leave())
        pane.reloaded.connect(self._reload)
        workspace.reply_began.connect(lambda chat_id: chat_id == pane.chat_id and self.leave())

    def compare(self, message_id: int) -> None:
        """A version that is on the branch, with those nearest to it."""
        shelf, pane = self._workspace.shelf, self._pane
        ids = list(shelf.unsaved(pane.chat_id))
        if len(ids) < 2 or message_id not in ids:
            ids = shelf.db.read(messages.versions, message_id)
            ids = ids[max(0, min(ids.index(message_id) - 1, len(ids) - MOST_MODELS)) :][:MOST_MODELS]
        self.leave()
        depth = shelf.db.read(branches.depth_of, message_id)
        question = pane.view.branch.bubble(depth - 1).message.text if depth else ""
        self._question.setText(" ".join(question[:300].split()))
        self._fill([Version(shelf, pane.chat_id, each) for each in ids], front=ids.index(message_id))

    def use(self, number: int) -> None:
        """The chat goes on from this version and with its model, and the others stop."""

        async def follow(version: Version) -> None:
            if await self._turn_to(version):
                self._adopt_model(version)

        if number < len(self.columns):
            for other in (*self.columns[:number], *self.columns[number + 1 :]):
                self._stop(other.version)
            self._tasks.start(follow(self.columns[number].version))

    def leave(self) -> bool:
        """Whether it was showing."""
        columns, self.columns = self.columns, []
        if columns:
            self._pane.cover(None, ())
        for widget in (*columns, *self.tabs):
            widget.hide()
            widget.deleteLater()
        for column in columns:
            column.view.release()
        self.tabs = []
        return bool(columns)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(self._front)

    def _fill(self, versions: Sequence[Version], front: int) -> None:
        pane = self._pane
        for number, version in enumerate(versions):
            column = Column(version, self._tasks, pane.view, self._keys(number))
            tab = Button(column.title)
            column.use.clicked.connect(partial(self.use, number))
            column.stop.clicked.connect(partial(self._stop, version))
            column.does.asked.connect(partial(self._do, number))
            tab.clicked.connect(partial(self._arrange, number))
            pane.serve(column.keyboard)
            self.columns.append(column)
            self.tabs.append(tab)
            self._row.addWidget(column, 1)
            self._tab_row.insertWidget(number, tab)
        pane.cover(self, [column.keyboard for column in self.columns])
        self._arrange(front)

    def _arrange(self, front: int) -> None:
        self._front, are_tabs = front, self.width() < _NARROWEST * len(self.columns)
        for number, (column, tab) in enumerate(zip(self.columns, self.tabs, strict=True)):
            tab.setVisible(are_tabs)
            tab.set_mark(number == front)
            column.setVisible(number == front or not are_tabs)
            column.show_figures()

    def _reload(self) -> None:
        for column in self.columns:
            column.version.reload()
            column.view.refresh()
            column.show_figures()
        if not all(column.version.count for column in self.columns):
            self.leave()

    def _stop(self, version: Version) -> None:
        if version.reply:
            self._workspace.shelf.stop(version.chat_id, only=version.reply)

    def _do(self, number: int, action: Action, _: Message) -> None:
        """What changes the chat is done in the chat, which turns to that version for it."""

        async def turn_and_do(version: Version) -> None:
            if message := await self._turn_to(version):
                if action is not Action.DELETE:
                    self._adopt_model(version)
                self._pane.does.asked.emit(action, message)

        if action not in (Action.PREVIOUS_VERSION, Action.NEXT_VERSION):
            self._tasks.start(turn_and_do(self.columns[number].version))
        elif 0 <= (number := number + (1 if action is Action.NEXT_VERSION else -1)) < len(self.columns):
            self._arrange(number)
            self.columns[number].keyboard.visit(0)

    async def _turn_to(self, version: Version) -> Message | None:
        """None if another chat has been opened meanwhile."""
        depth = await version.db.write(branches.follow, version.chat_id, version.message_id)
        if version.chat_id != self._pane.chat_id:
            return None
        self.leave()
        self._pane.reload(changed_at=depth)
        return self._pane.view.branch.bubble(depth).message

    def _adopt_model(self, version: Version) -> None:
        for record in version.db.read(requests.of, version.message_id)[:1]:
            self._go_on_with(record.target)
