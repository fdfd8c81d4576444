"""Runs the quick-ask window: each question replaces the last, unless that was continued as a chat."""

import asyncio
import sqlite3
from collections.abc import Coroutine
from dataclasses import replace
from functools import cached_property

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from chatdesk.chat import presets
from chatdesk.chat.directory import Directory
from chatdesk.chat.order import Draft, Order
from chatdesk.chat.question import Question
from chatdesk.model import Desk, Target, ToolChoice, UserError
from chatdesk.store import chats, options
from chatdesk.store import presets as stored
from chatdesk.store.options import Options
from chatdesk.store.presets import Applied, Preset
from chatdesk.ui.conversation.workspace import Workspace
from chatdesk.ui.desktop.instance import bring_forward
from chatdesk.ui.finders.picker import Picker
from chatdesk.ui.keys.shortcuts import Shortcuts
from chatdesk.ui.loop import Tasks
from chatdesk.ui.preferences import Preferences
from chatdesk.ui.presets.chooser import Chooser
from chatdesk.ui.presets.slash import Slash
from chatdesk.ui.quick import clipboard
from chatdesk.ui.quick.panel import Panel
from chatdesk.ui.transcript.branch import Branch
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.words import model_name, tr

_FOCUS_TRIES = 100  # of 10 ms


class QuickAsk(QObject):
    window_asked = Signal()
    setup_asked = Signal()

    def __init__(
        self,
        directory: Directory,
        workspace: Workspace,
        preferences: Preferences,
        shortcuts: Shortcuts,
        tasks: Tasks,
    ) -> None:
        """`tasks` are the main window's, which takes over a question that is continued."""
        super().__init__()
        self.question: Question | None = None
        self._directory, self._workspace = directory, workspace
        self._preferences, self._window_tasks, self._db = preferences, tasks, workspace.shelves.kept.db
        self._tasks = Tasks(lambda error: self.panel.notice.say(str(error)))
        self._preset: Preset | None = None
        self._picked: Target | None = None
        self._typed = ""
        self._applied: Applied | None = None  # to the question
        self._ending: dict[asyncio.Future[None], Question] = {}  # the earlier ones
        self._empty = Branch(self._db, "", workspace.shelves.kept.unsaved)
        self.panel = panel = Panel(self._empty, self._tasks)
        self.slash = Slash(panel.editor, panel.frame, lambda: self._db.read(presets.listed))
        self.slash.picked.connect(self._use)
        panel.preset.clicked.connect(lambda: self._chooser.open())
        panel.chip.clicked.connect(lambda: self._use(None))
        panel.model.clicked.connect(lambda: self._picker.pick(self._pick, self._target(), ""))
        panel.editor.submitted.connect(lambda: self._tasks.start(self._submit()))
        panel.editor.edit_asked.connect(self._recall)
        panel.copy.clicked.connect(self._copy)
        panel.go_on.clicked.connect(self._continue)
        panel.does.asked.connect(lambda action, _: self._do(action))
        panel.bind("Regenerate", lambda: self._do(Action.RETRY))
        self._shortcuts = shortcuts
        preferences.changed.connect(self.follow_settings)
        for signal in (panel.stop.clicked, panel.closed):
            signal.connect(lambda: self.question and self.question.stop())

    def open(self, preset_name: str = "") -> None:
        """With a preset's name, it is run at once on the selection."""
        self.follow_settings()
        self._use(self._preset if self.panel.isVisible() else None)
        bring_forward(self.panel)
        if preset_name:
            self._tasks.start(self._run_on_selection(preset_name))

    def follow_settings(self) -> None:
        panel = self.panel
        panel.take_keys(self._shortcuts)
        panel.editor.enter_sends = self._preferences.get("send key") == "Enter"
        panel.editor.set_zoom(zoom := self._preferences.get("zoom"))
        panel.view.restyle(zoom)

    async def aclose(self) -> None:
        self.panel.hide()
        await self._tasks.aclose()
        self._replace(None)
        for question in self._ending.values():
            question.stop()
        await asyncio.gather(*self._ending, return_exceptions=True)
        self.panel.view.release()
        self.panel.deleteLater()

    @cached_property
    def _picker(self) -> Picker:
        picker = Picker(self.panel, self._directory, self._tasks)
        picker.offer_setup(self.setup_asked.emit, self.setup_asked.emit)
        return picker

    @cached_property
    def _chooser(self) -> Chooser:
        return Chooser(self.panel, self.slash, self._use)

    @property
    def _is_busy(self) -> bool:
        return bool(self.question and self.question.shelf.is_busy(self.question.chat_id))

    def _target(self) -> Target | None:
        own = self._preset and self._preset.options.target
        return own or (self._picked and self._directory.current(self._picked)) or self._directory.choose()

    def _pick(self, target: Target) -> None:
        self._picked = target
        self._use(self._preset and replace(self._preset, options=replace(self._preset.options, target=None)))

    def _use(self, preset: Preset | None) -> None:
        self._preset, self.slash.offers_none = preset, bool(preset)
        panel, target = self.panel, self._target()
        panel.editor.setFocus()
        panel.notice.hide()
        panel.chip.show_preset(*((preset.name, preset.template) if preset else ("", "")))
        panel.preset.setHidden(bool(preset))
        panel.model.set_caption(model_name(target.model) if target else tr("Choose a model"))
        hint = tr("Type the text, or send nothing to use the clipboard") if preset else tr("Ask anything")
        panel.editor.setPlaceholderText(hint)
        self._show()

    async def _run_on_selection(self, preset_name: str) -> None:
        self._replace(None)  # or the last answer could be taken for this one
        self._use(self._db.read(presets.named, preset_name))
        if QGuiApplication.platformName().startswith("wayland"):  # it tells only the active window
            await self._wait_for_focus()
        self._ask(clipboard.read(selection_first=True))

    async def _wait_for_focus(self) -> None:
        for _ in range(_FOCUS_TRIES):
            if self.panel.isActiveWindow():
                return
            await asyncio.sleep(0.01)

    async def _submit(self) -> None:
        if (text := self.panel.editor.text()).strip():
            if self._ask(text):
                self.panel.editor.clear()
        elif self._preset and not self._is_busy:  # or a second Enter would send the clipboard
            self._ask(clipboard.read(selection_first=False))

    def _ask(self, text: str) -> bool:
        """Whether there was a model to ask."""
        preset, before = self._preset or Preset(""), Options(self._target())
        after = presets.lay_over(preset, before, self._directory)
        if not after.target:
            self.panel.notice.say(tr("No model is set up yet."), tr("Set one up"), self.setup_asked.emit)
            return False
        self.panel.notice.hide()
        if after.tools != ToolChoice():
            self.panel.notice.say(tr("This preset's tools are used only in a chat."))
        self._applied, self._typed = Applied(preset.name, "", before, after), text
        order = Order(after.target, after.settings or self._db.read(options.defaults))
        self._start(presets.fill(preset.template, Draft(text)), order)
        return True

    def _start(self, draft: Draft, order: Order) -> None:
        self._replace(question := Question(self._directory.connect, draft, order, self._changed))
        self._tasks.watch(question.turn)

    def _replace(self, question: Question | None) -> None:
        if old := self._swap(question):
            self._end(old, old.aclose())

    def _swap(self, question: Question | None) -> Question | None:
        old, self.question = self.question, question
        if old:
            old.changed = lambda _: None
        branch = (
            Branch(question.shelf.db, question.chat_id, question.shelf.unsaved) if question else self._empty
        )
        self.panel.view.open(branch, None)
        self._show()
        return old

    def _end(self, question: Question, work: Coroutine[None, None, None]) -> None:
        self._ending[ending := asyncio.ensure_future(work)] = question
        ending.add_done_callback(self._ending.pop)
        self._window_tasks.watch(ending)

    def _changed(self, is_more: bool) -> None:
        if is_more:
            self.panel.view.branch.reload()
            self._show()
        self.panel.view.refresh_soon()

    def _show(self) -> None:
        panel, question, is_busy = self.panel, self.question, self._is_busy
        if (panel.send if is_busy else panel.stop).hasFocus():
            panel.editor.setFocus()
        panel.send.setHidden(is_busy)
        panel.stop.setVisible(is_busy)
        panel.pages.setCurrentWidget(panel.view if question else panel.hint)
        panel.copy.set_caption(tr("Copy"))
        for button in (panel.copy, panel.go_on):
            button.setEnabled(bool(question))

    def _recall(self) -> None:
        if self.question:
            self.panel.editor.set_text(self._typed)
            self.panel.editor.setFocus()

    def _copy(self) -> None:
        if self.question and self.question.answer and self.question.answer.message().text:
            self.panel.does.copy_last_reply()
            self.panel.copy.set_caption(tr("Copied"))

    def _do(self, action: Action) -> None:
        if self.question and self._applied and action is Action.RETRY:
            target = self._target() or self.question.order.target
            self._applied = replace(self._applied, after=replace(self._applied.after, target=target))
            self._start(self.question.draft, self.question.order._replace(target=target))
        elif action is Action.SET_UP:
            self.setup_asked.emit()
        elif action is Action.DELETE:
            self._replace(None)
        elif action is Action.EDIT:
            self._recall()
        elif action in (Action.CONTINUE, Action.CLEAR_SETTING):
            text = tr("That takes a chat.")
            self.panel.notice.say(text, tr("Continue as a chat"), self._continue)

    def _continue(self) -> None:
        if self._applied and (question := self._swap(None)):
            self._end(question, self._keep(question, self._applied, chats.first_words(self._typed)))

    async def _keep(self, question: Question, applied: Applied, title: str) -> None:
        """The chat gets the preset's options but not its template, as what follows is about the answer."""

        def set_up(db: sqlite3.Connection) -> None:
            chats.touch(db, question.chat_id, title)
            options.put(db, question.chat_id, applied.after)
            stored.set_of_chat(db, question.chat_id, applied if applied.name else None)
            chats.save_desk(db, question.chat_id, Desk(follow_up))

        follow_up = self.panel.editor.text()

        try:
            await question.keep(self._workspace.shelves.kept, self._directory, set_up)
        except UserError as error:  # the answer is still only here
            question.changed = self._changed
            self._replace(question)
            return self._tasks.report(error)
        self._workspace.sidebar.reload()
        self._workspace.open_chat(question.chat_id)
        self.window_asked.emit()
        self.panel.editor.clear()
        self.panel.close()
        await question.aclose()
        return self._workspace.refresh()
