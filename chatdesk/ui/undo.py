"""Offers to take back what was deleted or discarded, newest first, for as long as its notice is up."""

from collections.abc import Callable

from chatdesk.ui.conversation.composer import Editor
from chatdesk.ui.widgets.notice import Notice
from chatdesk.ui.words import tr


class Undo:
    def __init__(self, notice: Notice, editor: Editor, open_chat: Callable[[str], None]) -> None:
        self.notice, self._keys = notice, ""
        self._editor, self._open_chat = editor, open_chat
        self._steps: list[tuple[str, str, Callable[[], object]]] = []
        notice.left.connect(lambda: setattr(editor, "yields_undo", False))

    def offer(self, text: str, chat_id: str, take_back: Callable[[], object]) -> None:
        """The chat, if one is named, is opened first."""
        if self.notice.isHidden():
            self._steps.clear()
        self._steps.append((text, chat_id, take_back))
        self._show()

    def name_keys(self, keys: str) -> None:
        self._keys = keys
        self.notice.button.set_hint(keys)

    def _show(self) -> None:
        if self._steps:
            self.notice.say(self._steps[-1][0], tr("Undo"), self._take_back, keys=self._keys)
            self._editor.yields_undo = True

    def _take_back(self) -> None:
        _, chat_id, take_back = self._steps.pop()
        if chat_id:
            self._open_chat(chat_id)
        take_back()
        self._show()
