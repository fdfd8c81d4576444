"""Chooses the language, and re-words what is already on the screen."""

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication
lazy from PySide6.QtCore import QLibraryInfo, QTranslator

from chatdesk import phrases
lazy from chatdesk.ui.rewording import reword


def follow(setting: str) -> None:
    language = of_system() if setting == "system" else setting
    if language != phrases.language():
        wordings = phrases.speak(language)
        _translate_qt(language)
        if widgets := QApplication.allWidgets():
            reword(widgets, wordings)


def of_system() -> str:
    """The first of its languages that we speak. Traditional Chinese is not taken for Simplified."""
    for name in QLocale().uiLanguages():
        if name.startswith(("en", "zh")):
            return "zh_CN" if QLocale(name).script() == QLocale.Script.SimplifiedHanScript else "en"
    return "en"


def _translate_qt(language: str) -> None:
    """Qt has words of its own, in the menus of text fields and in the file dialog."""
    app = QApplication.instance()
    assert app
    translator = app.findChild(QTranslator) or QTranslator(app)
    app.removeTranslator(translator)
    if translator.load(f"qtbase_{language}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        app.installTranslator(translator)
