"""Visible strings: ours are translated, and everyone else's stay plain text."""

import sys
from datetime import datetime
lazy import html

from PySide6.QtGui import QKeySequence

from chatdesk.phrases import english
from chatdesk.phrases import later as later
from chatdesk.phrases import tr as tr
from chatdesk.phrases import tr_entry as tr_entry


def in_both_languages(title: str) -> str:
    """To search by: a command is also found by its English name, with no input method."""
    return title if english(title) == title else f"{title} {english(title)}"


def keys_text(chord: str) -> str:
    """As the keyboard has it. On macOS, Ctrl is ⌘; elsewhere Qt's native form would translate the names."""
    forms = QKeySequence.SequenceFormat
    return QKeySequence(chord).toString(forms.NativeText if sys.platform == "darwin" else forms.PortableText)


def tooltip(text: str) -> str:
    """Tooltips guess whether they were given HTML, and wrap only that. Screen readers spell its tags out."""
    if len(text) <= 80 and not {"<", "&"} & set(text):
        return text
    return f"<span style='white-space:pre-wrap'>{html.escape(text[:500])}</span>"


def menu_text(text: str) -> str:
    return " ".join(text.split()).replace("&", "&&")


def size_text(size: float) -> str:
    if size < 1e6:
        return tr("{:.0f} kB").format(size / 1e3)
    return tr("{:.1f} GB").format(size / 1e9) if size >= 1e9 else tr("{:.0f} MB").format(size / 1e6)


def model_name(model: str) -> str:
    """Without its owner, or the folders that lead to its file."""
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2] or model


def date_text(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).strftime("%Y-%m-%d %H:%M")
