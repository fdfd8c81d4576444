"""Visible strings: ours are translated, and everyone else's stay plain text."""

import html
from datetime import datetime

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QKeySequence


def tr(text: str) -> str:
    return QCoreApplication.translate("chatdesk", text)


def later(text: str) -> str:
    """Marks a text in a table for the translators. It goes through `tr` when it is shown."""
    return text


def keys_text(chord: str) -> str:
    """As this system writes it: on macOS, Ctrl is ⌘."""
    return QKeySequence(chord).toString(QKeySequence.SequenceFormat.NativeText)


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
