"""Chooses where a long text is cut into pieces."""

import re
import unicodedata
from functools import lru_cache

from chatdesk.markup.emphasis import pair_marks
from chatdesk.markup.syntax import MASK, mask

PIECE_SIZE = 2000
LINE_SIZE = 4000  # a longer line is scanned in fragments of this size
_SMALLEST = 200
_LONGEST_GRAPHEME = 32

_OPENER = re.compile(  # of code, a formula, a link's label or its target
    r"`|\\[(\[]|\$\$|\$[^\s$][^$\n]{0,300}+\Z|\[[^\[]{0,300}+\Z|\([^()\n]{0,300}+\Z"
)
_BREAKS = (  # best first; the group is what the cut takes out
    re.compile(r"(?s:.*)(\n)"),
    re.compile(r"(?s:.*)(?:[.!?][\"'”’)]?( )|[。！？]()(?![”’」』）]))"),
    re.compile(r"(?s:.*)( )"),
)
_JOINS_BACK = re.compile(r"[\u200c\u200d\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))


def is_closed(text: str) -> bool:
    """Whether nothing that opens in these lines could close in a later one."""
    return not _survey(text + "\n")[1]


def cut(text: str) -> tuple[str, str, str]:
    """Part an overlong text into a piece, the space or newline that the cut takes out, and the rest."""
    start, end = _find_cut(text[: PIECE_SIZE + 1])
    return text[:start], text[start:end], text[end:]


def grapheme_start(text: str, at: int) -> int:
    """The nearest offset up to `at` that is not inside what a reader sees as one character."""
    if text[at] in _FLAG_LETTERS:
        return at - (at - len(text[:at].rstrip(_FLAG_LETTERS))) % 2
    for start in range(at, max(at - _LONGEST_GRAPHEME, 0), -1):
        attached = unicodedata.category(text[start])[0] == "M" or _JOINS_BACK.match(text, start)
        if not attached and text[start - 1] != "\u200d":
            return start
    return at


@lru_cache(maxsize=8)  # the cuts in an unfinished line are asked for again on every feed
def _find_cut(window: str) -> tuple[int, int]:
    masked, openers = _survey(window)
    safe = masked[: min((at for at in openers if at > PIECE_SIZE // 2), default=PIECE_SIZE)]
    for text in (safe, masked[:PIECE_SIZE]):
        for pattern in _BREAKS:
            if found := pattern.match(text, _SMALLEST):
                return found.span(found.lastindex or 0)
        if (at := len(text.rstrip(MASK))) > _SMALLEST:
            at = grapheme_start(window, at)
            return at, at
    found = _BREAKS[-1].match(window, _SMALLEST, PIECE_SIZE)
    at = grapheme_start(window, PIECE_SIZE)
    return found.span(1) if found else (at, at)


def _survey(text: str) -> tuple[str, list[int]]:
    """The text with every closed construct masked, and the offsets of those that are still open."""
    masked = mask(text)
    pairs, openers = pair_marks(masked)
    parts, done = [], 0
    for opener, closer, width, _ in sorted(pairs):
        if opener >= done:
            parts += [masked[done:opener], MASK * (closer + width - opener)]
            done = closer + width
    masked = "".join(parts) + masked[done:]
    return masked, [run.start for run in openers] + [match.start() for match in _OPENER.finditer(masked)]
