"""The text that a preset is run on: what is selected in any program, or what was copied."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QClipboard, QGuiApplication

from chatdesk.model import UserError
from chatdesk.providers.output import mend_surrogates
from chatdesk.ui.words import tr

MOST_CHARACTERS = 1_000_000

# Parts of the names of the formats that password managers add on Linux, macOS and Windows.
_SECRET_MARKS = ("passwordmanagerhint", "concealed", "excludeclipboardcontent", "clipboard viewer ignore")


def read(*, selection_first: bool) -> str:
    clipboard, modes = QGuiApplication.clipboard(), [QClipboard.Mode.Clipboard]
    if selection_first and clipboard.supportsSelection():
        modes.insert(0, QClipboard.Mode.Selection)
    for mode in modes:
        if (data := clipboard.mimeData(mode)) and (text := _text(data)).strip():
            return text
    if modes[1:]:
        raise UserError(tr("No text is selected or copied. Select some, or type it here."))
    raise UserError(tr("There is no text on the clipboard. Copy some, or type it here."))


def _text(data: QMimeData) -> str:
    if any(mark in name.casefold() for name in data.formats() for mark in _SECRET_MARKS):
        raise UserError(tr("A password manager has marked that text as secret, so it was not sent."))
    if len(text := data.text()) > MOST_CHARACTERS:
        raise UserError(tr("That text is over the limit of {:,} characters.").format(MOST_CHARACTERS))
    return mend_surrogates(text).replace("\r\n", "\n").strip("\n")
