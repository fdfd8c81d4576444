"""The model that the next message goes to, with the picker and the page that change it."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.model import Model, Target
from chatdesk.providers.catalogue import BUILTIN
from chatdesk.ui.conversation.pane import Pane
from chatdesk.ui.loop import Tasks
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import menu_text, model_name, tr
lazy from chatdesk.ui.finders.picker import Picker
lazy from chatdesk.ui.settings.providers import ProvidersPage
lazy from chatdesk.ui.settings.proxy import ProxyPage
lazy from chatdesk.ui.setup.page import SetupPage

_IN_MENU = 12


class ModelChoice(QObject):
    changed = Signal()  # the model, or what is known of it
    chosen = Signal(object)  # a Target that the user picked
    settings_asked = Signal(str)  # a page's title

    def __init__(self, directory: Directory, tasks: Tasks, pane: Pane, notice: Notice) -> None:
        super().__init__(pane)
        self.target: Target | None = None
        self._directory, self._tasks, self._pane, self._notice = directory, tasks, pane, notice
        directory.learned, directory.profiles.changed = self.changed.emit, self._follow_providers
        pane.composer.set_model("")
        pane.composer.model.clicked.connect(lambda: self.pick())

    @cached_property
    def page(self) -> SetupPage:
        page = SetupPage(self._directory, self._tasks)
        page.chosen.connect(self.choose)
        page.back.clicked.connect(self.leave_setup)
        self._pane.pages.addWidget(page)
        return page

    @cached_property
    def picker(self) -> Picker:
        picker = Picker(self._pane.window(), self._directory, self._tasks)
        picker.offer_setup(lambda: self.settings_asked.emit(tr("Providers")), self.show_setup)
        return picker

    def settings_pages(self) -> dict[str, Callable[[], QWidget]]:
        return {
            tr("Providers"): lambda: ProvidersPage(self._directory, self._tasks, self.changed),
            tr("Proxy"): lambda: ProxyPage(self._directory.credentials, self._tasks),
        }

    def choose(self, target: Target) -> None:
        self._tasks.start(self._directory.profiles.remember(target))
        self.show(target)
        self.chosen.emit(target)
        self._notice.take_back(self._plea)
        self.leave_setup()

    def show(self, target: Target | None) -> None:
        """Switch to a model that was chosen before."""
        self.target = target
        self._pane.composer.set_model(model_name(target.model) if target else "")
        self.changed.emit()

    def known(self) -> Model | None:
        return self._directory.known(self.target) if self.target else None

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
            self.page.back.set_hint(self._pane.composer.stop.hint)  # one command does both
            self.page.begin(self.target)

    def leave_setup(self) -> bool:
        """Whether the page was open. With no model and nothing to read, it stays."""
        pane = self._pane
        if pane.pages.currentWidget() is pane.view or not (self.target or pane.view.branch.count):
            return False
        pane.pages.setCurrentWidget(pane.view)
        pane.composer.setFocus()
        return True

    def pick(self, take: Callable[[Target], object] | None = None, purpose: str = "") -> None:
        """Open the picker. With `take`, the model is for some other `purpose` than the next message."""
        if self.target or self._directory.profiles.all():
            self.picker.pick(take or self.choose, self.target, purpose)
        else:
            self.show_setup()
            self.page.setFocus()
            self.page.focusNextChild()

    def list_in(self, menu: QMenu, choose: Callable[[Target], object]) -> None:
        for target in self._directory.profiles.recent[:_IN_MENU]:
            where = (
                tr("built-in") if target.provider == BUILTIN else self._directory.profiles.of(target).title
            )
            title = f"{menu_text(model_name(target.model)[:60])}\t{menu_text(where)}"
            action = menu.addAction(title)
            action.triggered.connect(lambda _=False, target=target: choose(target))
            action.setCheckable(True)
            action.setChecked(target == self.target)
        menu.addSeparator()
        menu.addAction(tr("More models…"), lambda: self.pick(choose))

    def _follow_providers(self) -> None:
        moved = self.target and self._directory.current(self.target)
        self.show(moved or next(iter(self._directory.profiles.recent), None))

    @property
    def _plea(self) -> str:
        return tr("Choose a model first. Your message stays here.")
