"""The button that names the preset in use, and takes it off."""

from chatdesk.chat.presets import title
from chatdesk.ui.widgets.controls import Button
from chatdesk.ui.words import tooltip, tr


class Chip(Button):
    def __init__(self) -> None:
        super().__init__(icon="close")
        self.is_marked = True
        self.hide()

    def show_preset(self, name: str, template: str) -> None:
        """With no name, the chip is hidden."""
        name = title(name)
        self.set_caption(name)
        self.setAccessibleName(name and tr("Take off the preset {}").format(name))
        self.setToolTip(tooltip(f"{self.accessibleName()}\n\n{template}".strip()))
        self.setAccessibleDescription(self.accessibleName())  # or the tooltip's HTML would be read
        self.setVisible(bool(name))
