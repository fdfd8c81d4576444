"""Keeps the end of a streaming reply calm: what is half there is completed, or held back a moment."""

import re

from chatdesk.markup.emphasis import pair_marks
from chatdesk.markup.syntax import MASK, mask

_FENCE_SO_FAR = re.compile(r"[ \t>]*+[`~]*+[ \t]*+")
_BLOCK_SO_FAR = re.compile(
    r"""[-+*_=#>`~$|:\\ \t]*+                                      # marks alone could become anything
      | [ \t>]*+ (?: \d{1,9} [.)] [ ]*+                            # an item's number
                   | (?:[-+*]|\d{1,9}[.)]) [ ]++ \[ [ xX]? \]?     # a task's box
                   | ```++ [^`]*+ | ~~~.*+                         # a fence's language
                   | \[ [^\]]++ \]: [ ]*+ \S*+ )                   # a link definition
    """,
    re.VERBOSE,
)
_OPEN_LITERAL = re.compile(r"(?P<ticks>`++)|\\[(\[]|\$\$(?!\$)|\$(?=\\[^$\n]*+\Z)")
_CUT_LITERAL = re.compile(r"(?P<ticks>`++)|\\[(\[]|\$++(?=\S[^$\n]*+\Z)")
_PROSE = re.compile(r"\*\*|\]\(|`")
_TEX_ESCAPE = re.compile(r"\\[,;:!{}\\]")
_TEX_COMMAND = re.compile(r"\\[A-Za-z]{2}")
_OPEN_TARGET = re.compile(rf"{MASK}\((?>(?:[^\s()]|\([^\s()]*+\)?)*)(?: +\"[^\"]*+\"?)?\Z")
_DANGLING = re.compile(r"(?:\\|<(?:b|br ?/?)?|&#?\w{1,8})\Z")


def is_undecided(line: str, *, in_code: bool) -> bool:
    """Whether too little of a line has come to tell what it is."""
    return bool((_FENCE_SO_FAR if in_code else _BLOCK_SO_FAR).fullmatch(line))


def mend(text: str) -> str:
    """Inline source as it would be if all that is open closed here. An open formula is set as code."""
    masked = mask(text)
    inside = ""
    if opener := _OPEN_LITERAL.search(masked):
        inside = text[opener.end() :].strip().rstrip("`" if opener["ticks"] else "\\$")
        text = _with_code(text, opener, inside)
    elif (target := _find_open_target(text, masked)) is not None:
        text = text[:target] + "()"
    elif dangling := _DANGLING.search(masked, max(len(masked) - 10, 0)):
        text = text[: dangling.start()]
    if inside:
        masked = mask(text)
    else:
        masked = (masked if len(masked) == len(text) else mask(text)).rstrip("*~ \t\n")
        text = text[: len(masked)]
    _, openers = pair_marks(masked)
    return text + "".join(text[run.start : run.end] for run in reversed(openers) if run.mark != "_")


def is_tex(formula: str) -> bool:
    """Whether a formula that never closed would lose backslashes as Markdown, and is no mere escape."""
    return bool(_TEX_ESCAPE.search(formula) or (formula[0] == "\\" and _TEX_COMMAND.search(formula)))


def keep_tex(text: str) -> str:
    """Inline source in which a formula or code that is cut off is set as code, if it has TeX to lose."""
    if opener := _CUT_LITERAL.search(mask(text)):
        rest = text[opener.end() if opener["ticks"] else opener.start() :]
        if rest and is_tex(rest) and not _PROSE.search(rest):
            return _with_code(text, opener, rest)
    return text


def _with_code(text: str, opener: re.Match[str], code: str) -> str:
    """The text before the opener, and then the code."""
    lead, ticks = text[: opener.start()], opener["ticks"] or "`"
    gap = " " * lead.endswith("`")  # or the two runs of backticks would be read as one
    return f"{lead}{gap}{ticks} {code} {ticks}" if code else lead


def _find_open_target(text: str, masked: str) -> int | None:
    at = text.rfind("](") + 1
    return at if at and _OPEN_TARGET.match(masked, at - 1) else None
