"""Lets an input method write in the composer while a transcript has the focus."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QInputMethodQueryEvent
from PySide6.QtWidgets import QWidget

from chatdesk.ui.transcript.view import Transcript

_Query = Qt.InputMethodQuery


class Relay(QObject):
    """The focus follows only once text is committed: moving it sooner would end the composition."""

    def __init__(self, view: Transcript, editor: QWidget) -> None:
        super().__init__(view)
        self._view, self._editor = view, editor
        self._hand_over = QTimer(self, singleShot=True)
        self._hand_over.timeout.connect(lambda: view.hasFocus() and editor.setFocus())
        view.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        view.focus_moved.connect(lambda _: QGuiApplication.inputMethod().update(_Query.ImEnabled))
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QInputMethodEvent | QInputMethodQueryEvent):
            return False
        QGuiApplication.sendEvent(self._editor, event)
        if isinstance(event, QInputMethodQueryEvent):
            event.setValue(_Query.ImEnabled, self._view.current is None)  # the ring has keys of its own
            caret = QRectF(self._editor.inputMethodQuery(_Query.ImCursorRectangle))
            shift = self._view.mapFromGlobal(self._editor.mapToGlobal(QPoint()))
            event.setValue(_Query.ImCursorRectangle, caret.translated(shift))
        elif event.preeditString():
            self._hand_over.stop()
        elif event.commitString():
            self._hand_over.start()
        return True
