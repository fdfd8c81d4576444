"""The model that the next message goes to, with the menu and the page that change it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from chatdesk.chat.directory import Directory
from chatdesk.model import Target
from chatdesk.providers.catalogue import BUILTIN
from chatdesk.ui.controls import new_menu
from chatdesk.ui.loop import Tasks
from chatdesk.ui.notice import Notice
from chatdesk.ui.pane import Pane
from chatdesk.ui.words import menu_text, model_name, tr

if TYPE_CHECKING:
    from chatdesk.ui.setup.page import SetupPage

_IN_MENU = 12


class ModelChoice:
    def __init__(self, directory: Directory, tasks: Tasks, pane: Pane, notice: Notice) -> None:
        self.target: Target | None = None
        self._directory, self._tasks, self._pane, self._notice = directory, tasks, pane, notice
        pane.composer.set_model("")
        pane.composer.model.clicked.connect(self.show_menu)

    @cached_property
    def page(self) -> SetupPage:
        from chatdesk.ui.setup.page import SetupPage

        page = SetupPage(self._directory, self._tasks)
        page.chosen.connect(self.choose)
        page.back.clicked.connect(self.leave_setup)
        page.provider.warned.connect(self._notice.say)
        self._pane.pages.addWidget(page)
        return page

    def choose(self, target: Target) -> None:
        self.target = target
        self._tasks.start(self._directory.remember(target))
        self._pane.composer.set_model(model_name(target.model))
        self._notice.take_back(self._plea)
        self.leave_setup()

    def require(self) -> Target | None:
        """The model; if there is none yet, the user is asked for one."""
        if self.target:
            self.leave_setup()
        else:
            self._notice.say(self._plea)
            self.show_setup()
        return self.target

    def show_setup(self) -> None:
        if self._pane.pages.currentWidget() is not self.page:
            self._pane.pages.setCurrentWidget(self.page)
            self.page.begin(self.target)

    def leave_setup(self) -> bool:
        """Whether the page was open. With no model and nothing to read, it stays."""
        pane = self._pane
        if pane.pages.currentWidget() is pane.view or not (self.target or pane.view.branch.count):
            return False
        pane.pages.setCurrentWidget(pane.view)
        pane.composer.setFocus()
        return True

    def show_menu(self) -> None:
        if not self.target:
            self.show_setup()
            return
        button = self._pane.composer.model
        menu = new_menu(button)
        self.list_in(menu, self.choose)
        menu.popup(button.mapToGlobal(QPoint(0, -menu.sizeHint().height() - 4)))
        menu.setActiveAction(menu.actions()[0])

    def list_in(self, menu: QMenu, choose: Callable[[Target], object]) -> None:
        for target in self._directory.recent[:_IN_MENU]:
            where = tr("built-in") if target.provider == BUILTIN else self._directory.title_of(target)
            title = f"{menu_text(model_name(target.model)[:60])}\t{menu_text(where)}"
            action = menu.addAction(title)
            action.triggered.connect(lambda _=False, target=target: choose(target))
            action.setCheckable(True)
            action.setChecked(target == self.target)
        menu.addSeparator()
        menu.addAction(tr("More models…"), self.show_setup)

    @property
    def _plea(self) -> str:
        return tr("Choose a model first. Your message stays here.")
