"""The models that the next message goes to beside the chat's own."""

from chatdesk.model import Target
from chatdesk.ui.conversation.model_choice import ModelChoice
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import model_name, tr

MOST_MODELS = 4


class Rivals:
    def __init__(self, notice: Notice, models: ModelChoice) -> None:
        self._notice, self._models = notice, models
        self._targets: list[Target] = []

    def add(self) -> None:
        """Have the user pick one more."""
        if self._models.require() and len(self._chosen) < MOST_MODELS - 1:
            self._models.pick(self.take_on, tr("Compare with…"))

    def take(self) -> list[Target]:
        """They are for one message."""
        chosen = self._chosen
        self.drop()
        return chosen

    def drop(self) -> bool:
        """Whether there were any."""
        had_any = bool(self._chosen)
        self._notice.hide()
        return had_any

    @property
    def _chosen(self) -> list[Target]:
        return [] if self._notice.isHidden() else self._targets

    def take_on(self, target: Target) -> None:
        self._targets = [*self._chosen, target]
        text = tr("The next message also goes to: {}").format(
            tr(", ").join(model_name(t.model) for t in self._targets)
        )
        has_room = len(self._targets) < MOST_MODELS - 1
        self._notice.say(text, tr("Add another") * has_room, self._add_more)

    def _add_more(self) -> None:
        self._notice.show()  # pressing its button has hidden it
        self.add()
