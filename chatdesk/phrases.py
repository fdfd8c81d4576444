"""What chatdesk says to its user, in the language that the window has chosen. Until it does, in English."""

from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
lazy from gettext import GNUTranslations

CATALOGUES = Path(__file__).parent / "resources" / "languages"

_language = "en"
_translate: Callable[[str], str] = str
_said: defaultdict[str, deque[Phrase]] = defaultdict(lambda: deque(maxlen=8))  # the latest of each source


class Phrase(str):
    """A translated text that remembers how it was made, so that it can be said again in another language."""

    source: str
    values: tuple[object, ...]

    def __new__(cls, source: str, *values: object) -> Phrase:
        text = source and _translate(source)  # a catalogue files its header under ""
        phrase = super().__new__(cls, text.format(*values) if values else text)
        phrase.source, phrase.values = source, values
        _said[source].append(phrase)
        return phrase

    def format(self, *values: object) -> Phrase:  # type: ignore[override]
        """Fields have no names. Only text and numbers are kept, so a phrase holds nothing else alive."""
        return Phrase(self.source, *(each if isinstance(each, int | float) else str(each) for each in values))

    def again(self) -> Phrase:
        return Phrase(self.source, *(v.again() if isinstance(v, Phrase) else v for v in self.values))

    def __str__(self) -> str:
        return self  # so that it survives `str(error)`

    def __reduce__(self) -> tuple[object, ...]:
        return Phrase, (self.source, *self.values)  # from a child process, it arrives in our language


def tr(text: str) -> str:
    return Phrase(text)


def later(text: str) -> str:
    """Marks a text in a table for the translators. It goes through `tr_entry` when it is shown."""
    return text


def tr_entry(text: str) -> str:
    """For a text that `later` has marked, or one from the tables in `resources`."""
    return Phrase(text)


def english(text: object) -> str:
    """For a model, which is told the same whatever the language of the window."""
    if not isinstance(phrase := str(text), Phrase):
        return phrase
    values = [english(each) if isinstance(each, Phrase) else each for each in phrase.values]
    return phrase.source.format(*values) if values else phrase.source


def language() -> str:
    return _language


def speak(new_language: str) -> dict[str, str]:
    """Returns what has been said so far, each with its new wording."""
    global _language, _translate
    if new_language == "en":
        _translate = str
    else:
        with (CATALOGUES / f"{new_language}.mo").open("rb") as file:
            _translate = GNUTranslations(file).gettext
    _language = new_language
    said = [phrase for latest in [*_said.values()] for phrase in [*latest]]
    _said.clear()
    return {phrase: phrase.again() for phrase in said}
