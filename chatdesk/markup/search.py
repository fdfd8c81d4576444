"""Finds text as it is shown, parsing only the pieces whose source could hold it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from time import perf_counter

from chatdesk.markup.document import Document
from chatdesk.markup.pieces import Piece
from chatdesk.markup.spans import shown

Match = tuple[int, int, int]  # a piece's start, and a range in its shown text

_SLICE_SECONDS = 0.003
_WORDS_CHECKED = 4
_LONGEST_CHECKED = 200_000  # characters, as the check cannot pause
_WORD = re.compile(r"[^\W_]{1,16}")
_LETTER_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;|nbsp;)#?\w{1,32};")
_HIDDEN = r"[\s*_~`<>!\[\]\\]"


def find(document: Document, query: str) -> Iterator[list[Match]]:
    """Yield the matches, whatever their case, every few milliseconds. The document may grow in between.

    A match that runs across a cut is given once, up to the end of the piece in which it begins.
    """
    wanted = _fold(query)
    pieces = document.pieces
    found: list[Match] = []
    index, pause = 0, perf_counter() + _SLICE_SECONDS
    while wanted and index < len(pieces):
        found += _matches(document, pieces[index : index + 2], wanted)
        index += 1
        if perf_counter() > pause:
            yield found
            found, pause = [], perf_counter() + _SLICE_SECONDS
    yield found


def may_contain(source: str, query: str) -> bool:
    """False only if the text shown for this source cannot hold the query."""
    if len(source) > _LONGEST_CHECKED:
        return True
    text = _fold(source)
    if all(word.search(text) for word in _word_patterns(query)):
        return True
    return "&" in text and bool(_LETTER_ENTITY.search(text))


def _matches(document: Document, neighbours: list[Piece], wanted: str) -> Iterator[Match]:
    piece, following = neighbours[0], neighbours[-1]
    joint = None if following is piece or piece.cells else following.joint
    source = "|".join(piece.cells) or piece.text
    if not may_contain(source if joint is None else source + joint + following.text, wanted):
        return
    text = shown(document.spans(piece))
    length = len(text)
    if joint is not None:
        text += joint + shown(document.spans(following))[: len(wanted) - 1]
    text = _fold(text)
    at = text.find(wanted)
    while 0 <= at < length + len(joint or ""):
        if at < length:
            yield piece.start, at, min(at + len(wanted), length)
        else:  # it begins with the joint
            yield following.start, 0, len(wanted) - 1
        at = text.find(wanted, at + len(wanted))


def _fold(text: str) -> str:
    """Lower case, one character for one."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


@lru_cache(maxsize=4)
def _word_patterns(query: str) -> list[re.Pattern[str]]:
    """For the query's longest words: the letters, with any marks between them that might not be shown.

    Where a link's label ends within the word, its target hides the rest, so the pattern matches there.
    """
    patterns = []
    for word in sorted(_WORD.findall(_fold(query)), key=len, reverse=True)[:_WORDS_CHECKED]:
        pattern = word[-1]
        for letter in reversed(word[:-1]):
            pattern = rf"{letter}(?:{_HIDDEN}*?\][(\[]|{_HIDDEN}*+{pattern})"
        patterns.append(re.compile(pattern))
    return patterns
