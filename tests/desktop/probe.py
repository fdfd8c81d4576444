"""The real program, which answers each line of its input with where the keyboard is."""

import json
import os
import sys

from PySide6.QtCore import QPoint, QSocketNotifier, Qt
from PySide6.QtWidgets import QApplication

from chatdesk import cli
from chatdesk.ui.window import Window


def report(window):
    sys.stdin.buffer.raw.readline()
    field, editor = QApplication.focusWidget() or window, window.pane.composer.editor
    caret = field.mapToGlobal(field.inputMethodQuery(Qt.InputMethodQuery.ImCursorRectangle).bottomLeft())
    facts = {
        "name": field.accessibleName(),
        "text": field.inputMethodQuery(Qt.InputMethodQuery.ImSurroundingText),
        "caret": caret.toTuple(),
        "draft": editor.text(),
        "above the composer": editor.mapToGlobal(QPoint(200, -100)).toTuple(),
        "busy": window.pane.composer.stop.isVisible(),
        "environment": dict(os.environ),
    }
    print(json.dumps(facts), flush=True)


def show(window):
    window.setVisible(True)
    QSocketNotifier(0, QSocketNotifier.Type.Read, window).activated.connect(lambda: report(window))


Window.show = show
sys.exit(cli.main())
