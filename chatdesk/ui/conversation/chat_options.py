"""The open chat's model, settings and tools: remembered with it, shown in the composer, and changed there."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypedDict, Unpack

from PySide6.QtCore import QObject, Signal

from chatdesk.chat.directory import Directory
from chatdesk.chat.order import Order
from chatdesk.model import Remedy, Settings, Target, ToolChoice
from chatdesk.store import options
from chatdesk.store.database import Database
from chatdesk.store.options import Options
from chatdesk.ui.compare.rivals import Rivals
from chatdesk.ui.conversation.meter import Meter
from chatdesk.ui.conversation.model_choice import ModelChoice
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.controls import Button
from chatdesk.ui.words import tr
lazy from chatdesk.tools.toolbox import Toolbox
lazy from chatdesk.ui.settings.asking import edit_for_chat
lazy from chatdesk.ui.tools.chooser import Chooser


class _Changes(TypedDict, total=False):
    target: Target | None
    settings: Settings | None
    tools: ToolChoice


class ChatOptions(QObject):
    servers_asked = Signal()  # the user wants to set up tool servers
    tools_withdrawn = Signal()

    def __init__(
        self,
        db: Database,
        directory: Directory,
        toolbox: Callable[[], Toolbox],
        tasks: Tasks,
        pane: Pane,
        models: ModelChoice,
    ) -> None:
        super().__init__(pane)
        self.defaults = db.read(options.defaults)
        self.current = Options()
        self.template = ""  # of the chat's preset
        self._db, self._directory, self._toolbox = db, directory, toolbox
        self._tasks, self._pane, self._models = tasks, pane, models
        self._insisted: Target | None = None
        self._settings_button = Button(icon="sliders", name=tr("Chat settings"))
        self._tools_button = Button(icon="tool", name=tr("Tools"))
        self.rivals = Rivals(pane.new_notice(), models)
        self.meter = Meter(pane.composer, tasks)
        for button in (self._settings_button, self._tools_button, self.meter):
            pane.composer.extras.addWidget(button)
            button.clicked.connect(self.edit_tools if button is self._tools_button else self.edit_settings)
        pane.opened.connect(self._open)
        pane.reloaded.connect(self._measure)
        models.changed.connect(self._measure)
        models.chosen.connect(self._take_model)

    @property
    def settings(self) -> Settings:
        return self.current.settings or self.defaults

    @property
    def in_force(self) -> Options:
        return replace(self.current, target=self._models.target)

    def adopt(self, chosen: Options) -> None:
        """For this chat alone: the model does not become that of new chats."""
        if chosen.target and chosen.target != self._models.target:
            self._insisted = None
            self._models.show(self._directory.current(chosen.target) or self._models.target)
        self.change(target=self._models.target, settings=chosen.settings, tools=chosen.tools)

    def insist(self, target: Target) -> None:
        """A model that a launch names is that of every chat, until the user picks another."""
        self._models.choose(target)
        self._insisted = target

    def order(self, target: Target | None = None) -> Order | None:
        """For the chat's model, unless another is given. With none yet, the user is asked for one."""
        if not target:
            if not (target := self._models.require()):
                return None
            self.change(target=target)
        tools = self.current.tools
        return Order(
            target, self.settings, partial(self._toolbox().open, tools) if tools != ToolChoice() else None
        )

    def orders(self) -> list[Order]:
        """For a new message. Models that are compared get no MCP tools, which each would run again."""
        if not (order := self.order()):
            return []
        if not (rivals := self.rivals.take()):
            return [order]
        folder = self.current.tools.folder
        open_kit = partial(self._toolbox().open, ToolChoice(folder=folder)) if folder else None
        notes = (tr("Compared models get no MCP tools."),) * bool(self.current.tools.servers)
        return [
            order._replace(target=target, open_kit=open_kit, notes=notes)
            for target in (order.target, *rivals)
        ]

    def go_on_with(self, target: Target) -> None:
        if known := self._directory.current(target):
            self._models.choose(known)

    def change(self, **fields: Unpack[_Changes]) -> None:
        changed = replace(self.current, **fields)
        if changed != self.current:
            self.current = changed
            self._tasks.start(self._pane.view.branch.db.write(options.put, self._pane.chat_id, changed))
            self._show()

    def set_defaults(self, settings: Settings) -> None:
        self.defaults = settings
        self._tasks.start(self._db.write(options.put_defaults, settings))
        self._show()

    def clear(self, refused: Remedy) -> None:
        """For this chat alone."""
        self.change(settings=replace(self.settings, **{refused.value: getattr(Settings(), refused.value)}))

    def edit_settings(self) -> None:
        edit_for_chat(self._pane, self.current.settings, self.defaults, lambda own: self.change(settings=own))

    def edit_tools(self) -> None:
        def take(tools: ToolChoice) -> None:
            had = self.current.tools
            self.change(tools=tools)
            if set(had.servers) - set(tools.servers) or had.folder not in ("", tools.folder):
                self.tools_withdrawn.emit()

        title = tr("Tools for this chat")
        Chooser(self._pane, title, self._toolbox(), self.current.tools, take, self.servers_asked.emit).open()

    def _open(self) -> None:
        self.rivals.drop()
        self.current = self._pane.view.branch.db.read(options.get, self._pane.chat_id)
        own = self.current.target and self._directory.current(self.current.target)
        self._models.show(self._insisted or own or self._directory.choose())
        self._show()

    def _take_model(self, target: Target) -> None:
        self._insisted = None
        self.change(target=target)

    def _show(self) -> None:
        tools = self.current.tools
        self._tools_button.set_mark(bool(tools.servers or tools.folder))
        self._settings_button.set_mark(self.settings != Settings())
        self._measure()

    def _measure(self) -> None:
        model, branch = self._models.known(), self._pane.view.branch
        self._pane.set_model(model)
        if model and self._models.target and not branch.is_live:
            self.meter.follow(branch.db, branch.chat_id, self._models.target, model, self.settings)
