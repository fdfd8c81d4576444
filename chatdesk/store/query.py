"""What the user typed, as an FTS5 expression and as a pattern that finds the same words in a text."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from chatdesk.store.index import OWN_WORDS

_MOST_TOKENS = 24  # more narrow a search no further, and each costs time
_ACCENTS = "\u0300-\u036f"
_LETTER = rf"[^\W_{OWN_WORDS}]"
_TOKEN = re.compile(rf"[+#]|(?=\w)[{OWN_WORDS}]|{_LETTER}(?:{_LETTER}|[{_ACCENTS}])*")


class Query(NamedTuple):
    expression: str
    pattern: re.Pattern[str]


def parse(text: str) -> Query | None:
    """Every word must occur, and the last may be only a beginning. None if there is nothing to look for."""
    words: list[list[str]] = []
    for word in text.split(maxsplit=10 * _MOST_TOKENS):
        if tokens := _TOKEN.findall(word[:1000])[: _MOST_TOKENS - sum(map(len, words))]:
            words.append(tokens)
    if not words:
        return None
    is_open = _is_spelled(words[-1][-1])
    expression = " ".join(f'"{" ".join(tokens)}"' for tokens in words) + "*" * is_open
    patterns = [_word_pattern(tokens, tokens is words[-1]) for tokens in words]
    return Query(expression, re.compile("|".join(sorted(patterns, key=len, reverse=True)), re.IGNORECASE))


def _is_spelled(token: str) -> bool:
    return bool(re.match(_LETTER, token))


def _word_pattern(tokens: list[str], is_last: bool) -> str:
    first, *rest = [_letter_patterns(token) for token in tokens]
    if _is_spelled(tokens[0]):  # looking behind only after a first letter is several times quicker
        first[0] += r"(?<!(?-i:[^\W_\u0e00-\U000323af+#]).)"
    pattern = r"[\W_]*?".join(f"[{_ACCENTS}]*".join([*letters, ""]) for letters in (first, *rest))
    return pattern if is_last or not _is_spelled(tokens[-1]) else rf"{pattern}(?![^\W_\u0e00-\U000323af])"


def _letter_patterns(token: str) -> list[str]:
    letters = re.sub(f"[{_ACCENTS}]", "", token)
    return [f"[{re.escape(letter)}{_spellings().get(_bare(letter), '')}]" for letter in letters]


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
