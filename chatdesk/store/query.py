"""What the user typed, as an FTS5 expression and as the places where the same words stand in a text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache

from chatdesk.store.index import OWN_WORDS

_MOST_TOKENS, _MOST_REPEATS = 24, 4  # more would hardly narrow a search, and each costs time
_ACCENTS = "[\u0300-\u036f]"
_LETTER = re.compile(rf"[^\W_{OWN_WORDS}]")  # of a script that spaces its words
_TOKEN = re.compile(rf"(?:{_LETTER.pattern}{_ACCENTS}*)+|[^\W_]|[+#]")

Span = tuple[int, int]


class Query:
    """Every word must occur, and the last may be only a beginning. A word is a run of the index's tokens."""

    def __init__(self, text: str) -> None:
        words = _words(text)
        is_open = bool(words and _LETTER.match(words[-1][-1]))
        self.expression = " ".join(f'"{" ".join(tokens)}"' for tokens in words) + "*" * is_open
        patterns = [_pattern(tokens) for tokens in words]
        if is_open:
            patterns[-1] += "(?P<open>)"
        self._longest = re.compile(max(patterns, key=lambda each: each.count(_ACCENTS), default=""))
        self._any = re.compile("|".join(sorted(patterns, key=len, reverse=True)))

    def find(self, text: str) -> Span | None:
        """The first place of the longest word, which is likely to be the most telling."""
        return next(_spans(self._longest, text), None)

    def find_all(self, text: str) -> tuple[Span, ...]:
        return tuple(_spans(self._any, text))


def _spans(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    for match in pattern.finditer(text):
        start, end = match.span()
        if not _splits_word(text, start) and (match.lastgroup or not _splits_word(text, end)):
            while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                end += 1
            yield start, end


def _words(text: str) -> list[list[str]]:
    words: dict[int, list[str]] = {}
    seen: Counter[str] = Counter()
    for place, word in enumerate(text[:2000].split()):
        for token in _TOKEN.findall(word):
            seen[token] += 1
            if seen.total() > _MOST_TOKENS or seen[token] > _MOST_REPEATS:
                return list(words.values())
            words.setdefault(place, []).append(token)
    return list(words.values())


def _splits_word(text: str, place: int) -> bool:
    return bool(place and _LETTER.match(text, place - 1) and _LETTER.match(text, place))


def _pattern(tokens: list[str]) -> str:
    return r"[\W_]*?".join("".join(map(_any_form, re.sub(_ACCENTS, "", token))) for token in tokens)


def _any_form(letter: str) -> str:
    """Naming both cases makes a search several times quicker than IGNORECASE does."""
    forms = {letter, letter.lower()[0], letter.upper()[0], *_spellings().get(_bare(letter), "")}
    return f"[{re.escape(''.join(sorted(forms)))}]{_ACCENTS}*"


def _bare(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].lower()


@cache
def _spellings() -> dict[str, str]:
    """Each Latin letter with all its accented forms."""
    found: dict[str, str] = {}
    for letter in map(chr, (*range(0x41, 0x250), *range(0x1E00, 0x1F00))):
        if letter.isalpha():
            found[_bare(letter)] = found.get(_bare(letter), "") + letter
    return found
