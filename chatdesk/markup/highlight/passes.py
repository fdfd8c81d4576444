"""One pass of a lexer: from a checkpoint, which trails the end by two lines, to the end so far."""

import re
from typing import Any, NamedTuple

from chatdesk.markup.highlight.colours import colour_of
from chatdesk.markup.highlight.steps import Grammar

MARGIN = 200  # the farthest that the checkpoint trails the end, unless a step is in its way
_LONG_STEP = 500  # a step this long gets a checkpoint inside it
_LOOK_BEHIND = 16

# Many rules match a comment or string only once it is closed, so each pass sees these after the text.
_CLOSERS = '\n*/ """ \'\'\' ` --> ]]> ]=] )"## *) -} #>\n"@\n\'@\n=end\n=cut\n```\n'
_HEREDOC = re.compile(r"<<[-~<]? ?['\"\\]?(\w+)")
_OPENING = re.compile(r"\s{0,100}.{0,100}\n?")


class Checkpoint(NamedTuple):
    offset: int = 0
    state: Any = None  # the grammar's own; None at the start
    behind: str = ""  # the text before the step to resume with, for rules that look behind
    opening: str = ""  # if `offset` is inside that step, its first line stands in for all of it so far


def lex(grammar: Grammar, checkpoint: Checkpoint, tail: str) -> tuple[bytearray, Checkpoint]:
    """A colour's value or 0 for each character after the checkpoint, and the next pass's checkpoint."""
    text = checkpoint.behind + checkpoint.opening + tail
    first, last = len(text) - len(tail), len(text)
    shift, horizon = checkpoint.offset - first, _horizon(text)
    text += _CLOSERS + "".join(f"{word}\n" for word in _HEREDOC.findall(text))
    paint = bytearray(len(text))
    start, state = len(checkpoint.behind), checkpoint.state
    for end, tokens, next_state in grammar(text, start, state):
        for left, kind, value in tokens:
            right = left + len(value)
            if colour := colour_of(kind, text.startswith("(", right)):
                paint[left:right] = bytes([colour.value]) * len(value)
        if start <= horizon < end:
            behind = text[max(0, start - _LOOK_BEHIND) : start]
            if start + _LONG_STEP < horizon and end >= last:
                cut = len(_without_half_escape(text[:horizon]))
                checkpoint = Checkpoint(cut + shift, state, behind, _opening(text, start))
            elif start >= first:
                checkpoint = Checkpoint(start + shift, state, behind)
        if end >= last:
            break
        if end > start:  # an empty step only looked ahead, at text that may have been unfinished
            start, state = end, next_state
    return paint[first:last], checkpoint


def _horizon(text: str) -> int:
    """Up to where more text will change nothing: all but the last two lines that are not blank."""
    before_last = text.rstrip().rpartition("\n")[0]
    return max(before_last.rstrip().rfind("\n") + 1, len(text) - MARGIN)


def _opening(text: str, start: int) -> str:
    line: str = _OPENING.findall(text, start)[0]
    return line if line.endswith("\n") else _without_half_escape(line) + " "


def _without_half_escape(text: str) -> str:
    backslashes = len(text) - len(text.rstrip("\\"))
    return text[: len(text) - backslashes % 2]
