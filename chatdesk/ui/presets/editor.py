"""The dialog in which a preset is written."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from chatdesk.chat.directory import Directory
from chatdesk.chat.presets import FIELD, NAME_LENGTH, title
from chatdesk.model import Settings, Target, ToolChoice, UserError
from chatdesk.providers.output import mend_surrogates
from chatdesk.store.options import Options
from chatdesk.store.presets import Preset
from chatdesk.tools.toolbox import Toolbox
from chatdesk.ui.finders.picker import Picker
from chatdesk.ui.loop import Latest, Tasks
from chatdesk.ui.settings.asking import AskingForm
from chatdesk.ui.tools.chooser import Chooser
from chatdesk.ui.widgets.controls import Button, Tone, line_up
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.forms import Fields, text_area
from chatdesk.ui.words import model_name, tr

_WIDTH = 700


class PresetEditor(Dialog):
    def __init__(
        self,
        parent: QWidget,
        preset: Preset,
        directory: Directory,
        toolbox: Callable[[], Toolbox],
        tasks: Tasks,
        save: Callable[[Preset], Awaitable[object]],
    ) -> None:
        self.name = QLineEdit(title(preset.name), maxLength=NAME_LENGTH)
        self._old_name = preset.name
        self.template = text_area(5, tr("Optional. Each message is put where {text} stands."))
        self.template.setPlainText(preset.template)
        self.model, self.tools = Button(tone=Tone.OUTLINED), Button(tone=Tone.OUTLINED)
        self.model.drops_down = self.tools.drops_down = True
        self.no_model = Button(icon="close", name=tr("Leave the model to the chat"))
        below: Fields = {
            tr("Template"): self.template,
            tr("Model"): line_up(QHBoxLayout(), self.model, self.no_model, None, gap=4),
            tr("Tools"): line_up(QHBoxLayout(), self.tools, None),
        }
        self.asking = AskingForm(preset.options.settings or Settings(), {tr("Name"): self.name}, below)
        super().__init__(parent, tr("Edit the preset") if preset.name else tr("New preset"), "", self.asking)
        self._directory, self._toolbox, self._tasks, self._save = directory, toolbox, tasks, save
        self._saving = Latest(tasks, lambda error: self.asking.problem.setText(str(error)))
        self.destroyed.connect(lambda: self._saving.cancel())
        self._set_model(preset.options.target)
        self._set_tools(preset.options.tools)
        self.model.clicked.connect(self._pick_model)
        self.no_model.clicked.connect(lambda: self._set_model(None))
        self.tools.clicked.connect(self._pick_tools)
        self.offer(tr("Save"), self._try_to_save, Tone.ACCENT, closes=False)
        self.best_width = _WIDTH
        self.name.setFocus()

    def _pick_model(self) -> None:
        picker = self.findChild(Picker) or Picker(self, self._directory, self._tasks)
        picker.pick(self._set_model, self._target, tr("The preset's model"))

    def _pick_tools(self) -> None:
        Chooser(self, tr("The preset's tools"), self._toolbox(), self._choice, self._set_tools).open()

    def _set_model(self, target: Target | None) -> None:
        self._target = target
        self.model.set_caption(model_name(target.model) if target else tr("The chat's model"))
        self.model.setFocus()
        self.no_model.setVisible(bool(target))

    def _set_tools(self, choice: ToolChoice) -> None:
        self._choice = choice
        self.tools.set_caption(
            ", ".join(filter(None, (*choice.servers, choice.folder))) or tr("The chat's tools")
        )

    def _try_to_save(self) -> None:
        if not self._saving.is_busy and (settings := self.asking.settings()):
            self._saving.start(self._finish(settings))

    async def _finish(self, settings: Settings) -> None:
        name, template = " ".join(self.name.text().split()), self.template.toPlainText().strip()
        name = self._old_name if name == title(self._old_name) else name
        if not name:
            raise UserError(tr("Give the preset a name."))
        if template and FIELD not in template:
            raise UserError(tr("The template needs {text}, to say where your message goes."))
        options = Options(self._target, None if settings == Settings() else settings, self._choice)
        await self._save(Preset(mend_surrogates(name), mend_surrogates(template), options))
        self.accept()
