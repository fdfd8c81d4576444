"""The light and dark colours and the fonts, and how they reach Qt's own widgets."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

RESOURCES = Path(__file__).parents[1] / "resources"
COLUMN_WIDTH = 840
TEXT_SIZE = 14

# Named, because the system's own fallback for Han characters depends on the locale.
CHINESE = {"darwin": "PingFang SC", "win32": "Microsoft YaHei UI"}.get(sys.platform, "Noto Sans CJK SC")
JAPANESE = {"darwin": "Hiragino Sans", "win32": "Yu Gothic UI"}.get(sys.platform, "Noto Sans CJK JP")


@dataclass(frozen=True, eq=False)
class Colours:
    page: QColor
    sidebar: QColor
    popup: QColor
    line: QColor
    thumb: QColor
    text: QColor
    dim: QColor
    reply: QColor
    user: QColor
    accent: QColor
    selected: QColor
    code: QColor
    chip: QColor
    danger: QColor
    selection: QColor
    found: QColor
    found_current: QColor
    keyword: QColor
    function: QColor
    string: QColor
    number: QColor


_TABLE = {
    "page": ("#ffffff", "#18181c"),
    "sidebar": ("#f6f6f8", "#131316"),
    "popup": ("#ffffff", "#232329"),
    "line": ("#e4e4e9", "#2d2d35"),
    "thumb": ("#cfcfd8", "#41414c"),
    "text": ("#1c1c22", "#e9e9ee"),
    "dim": ("#636370", "#aaaab8"),
    "reply": ("#f4f4f6", "#232329"),
    "user": ("#e6e9fc", "#30355f"),
    "accent": ("#4c57d1", "#959ef8"),
    "selected": ("#e8e8ee", "#26262d"),
    "code": ("#ffffff", "#17171b"),
    "chip": ("#121c1c50", "#1ce9e9ff"),
    "danger": ("#b8302a", "#f28b82"),
    "selection": ("#bcc3f7", "#4a52a0"),
    "found": ("#fbe9a0", "#4a3e0e"),
    "found_current": ("#ffbe5c", "#96560a"),
    "keyword": ("#8536d6", "#c79bf5"),
    "function": ("#1f5fc4", "#7fb2f5"),
    "string": ("#187a36", "#7fd18f"),
    "number": ("#a85400", "#f0b072"),
}
LIGHT, DARK = (Colours(**{name: QColor(pair[n]) for name, pair in _TABLE.items()}) for n in (0, 1))


def colours() -> Colours:
    return DARK if QApplication.palette().window().color() == DARK.page else LIGHT


def sheet(name: str) -> str:
    """A style sheet, with the present colours filled in."""
    names = {role: colour.name() for role, colour in vars(colours()).items()}
    template = Template((RESOURCES / name).read_text(encoding="utf-8"))
    shade = "dark" if colours() is DARK else "light"
    return template.substitute(names, shade=shade, resources=RESOURCES.as_posix())


_chosen_fonts = {False: "", True: ""}  # by whether it is for code


def has_own_code_font() -> bool:
    return bool(_chosen_fonts[True])


def _families(mono: bool, han: str) -> list[str]:
    return list(filter(None, (_chosen_fonts[mono], *_system_families(mono, han))))


@cache
def _system_families(mono: bool, han: str) -> list[str]:
    """The system's font goes by its real name: an alias such as "monospace" would lose to the next."""
    kind = QFontDatabase.SystemFont.FixedFont if mono else QFontDatabase.SystemFont.GeneralFont
    own = QFontInfo(QFontDatabase.systemFont(kind)).family()
    if QFontDatabase.WritingSystem.Japanese not in QFontDatabase.writingSystems(own):
        return [own, han]
    # It has Han characters itself, in the locale's forms.
    if mono:
        return [han.replace("Sans CJK", "Sans Mono CJK"), own] if "CJK" in han else [own, han]
    return [han, own]


def font(size: float = TEXT_SIZE, *, mono: bool = False, han: str = CHINESE) -> QFont:
    made = QFont(_families(mono, han))
    made.setPixelSize(round(size))
    return made


class Theme(QObject):
    """Follows the system, unless `choice` is "light" or "dark"."""

    changed = Signal()

    def __init__(self, app: QApplication, choice: str | None = None) -> None:
        super().__init__()
        self._app = app
        self.choice = choice or "system"
        app.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)  # fonts inherit
        app.setFont(font())
        app.styleHints().colorSchemeChanged.connect(self._apply_colours)
        self._apply_colours()

    def choose(self, choice: str, text_font: str, code_font: str) -> None:
        if (fonts := {False: text_font, True: code_font}) != _chosen_fonts:
            _chosen_fonts.update(fonts)
            self._apply_fonts()
        if choice != self.choice:
            self.choice = choice
            self._apply_colours()

    def _apply_fonts(self) -> None:
        self._app.setFont(font())
        code = _system_families(True, CHINESE)
        for widget in self._app.allWidgets():
            if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont):
                own = widget.font()
                own.setFamilies(_families(own.families()[-len(code) :] == code, CHINESE))
                widget.setFont(own)
        self.changed.emit()

    def _apply_colours(self) -> None:
        system_is_dark = self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        chosen = DARK if self.choice == "dark" or (self.choice != "light" and system_is_dark) else LIGHT
        role, palette = QPalette.ColorRole, QPalette(chosen.reply, chosen.page)
        for roles, colour in (
            ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), chosen.text),
            ((role.Base,), chosen.page),
            ((role.PlaceholderText,), chosen.dim),
            ((role.Highlight,), chosen.selection),
            ((role.Accent, role.Link), chosen.accent),
        ):
            for each in roles:
                palette.setColor(each, colour)
        self._app.setPalette(palette)
        self._app.setStyleSheet("")  # replacing a sheet styles each widget again for each of its ancestors
        self._app.setStyleSheet(sheet("style.qss"))
        self.changed.emit()
