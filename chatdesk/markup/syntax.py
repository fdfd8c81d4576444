"""The inline constructs, as regular expressions that never backtrack far."""

import re
from html import unescape
from html.entities import html5

MASK = "\ufffc"  # stands for a construct in which marks mean nothing; the source's own are replaced


def _balanced(character: str, opener: str, closer: str, depth: int) -> str:
    """One `character`, or a bracketed run of them nested up to `depth` deep."""
    unit = character
    for _ in range(depth):
        unit = f"(?:{character}|{opener}(?>{unit}*){closer})"
    return unit


CODE = r"`(?P<ticks>`*+)(?P<code>.+?)(?<!`)`(?P=ticks)(?!`)"

# No formula holds a backtick, so code spans bind first.
_TEX = r"\s*+(?>(?:[^\\`]|\\[^()\[\]`])+)"
_BRACKETED = rf"\\(?P<bracketed>\({_TEX}\\\)|\[{_TEX}\\\])"
_DISPLAYED = r"\$\$(?P<displayed>\s*+(?>(?:[^\\`$]|\\[^`])+))\$\$(?!\$)"
_DOLLARS = r"\$(?P<dollars>(?!\s)(?>(?:[^\\`$\n]|\\[^`\n])+))(?<!\s)\$(?!\d)"

_ESCAPE = r"\\(?P<escape>[!-/:-@\[-`{-~\n])"
_ENTITY = r"&(?P<entity>#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
_ENCODED = re.compile(f"{_ESCAPE}|{_ENTITY}")

_MAILBOX = r"[A-Za-z0-9][A-Za-z0-9._+-]*+@[A-Za-z0-9-]++(?>(?:\.[A-Za-z0-9-]++)+)"
_AUTOLINK = rf"<(?P<autolink>(?i:https?://|mailto:)[^\s<>]++|{_MAILBOX})>"
MAILBOX = rf"(?<![A-Za-z0-9._+@-]){_MAILBOX}"

_WIDE_PUNCTUATION = (
    r"\u2014\u2018-\u201f\u2026\u3001-\u3004\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
)
_PATH = _balanced(
    rf"(?:[^\s<>()\[\]\"`*|\\\x02{_WIDE_PUNCTUATION}]|\\_|\*(?=[A-Za-z0-9/.]))", r"[(\[]", r"[)\]]", 1
)
_PLACE = rf"[A-Za-z0-9][A-Za-z0-9._:@-]*(?:[/?#]{_PATH}*)?(?<![?!.,:;*_~'@])"
ADDRESS = rf"http(?<![A-Za-z0-9]http)s?://{_PLACE}|www\.(?<![A-Za-z0-9./@_-]www\.){_PLACE}"

DESTINATION = r"<[^<>\n]*+>|(?>" + _balanced(r"(?:[^\s()\\]|\\\S)", r"\(", r"\)", 3) + "*)"
TITLE = r"""(?:"(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)'|\((?>(?:[^()\\]|\\.)*)\))"""
_TARGET = rf"\(\s*+(?P<destination>{DESTINATION})(?:\s++{TITLE})?\s*+\)"
_LABEL = _balanced(r"[^\[\]]", r"\[", r"\](?!\()", 2)
LINK = rf"\[(?P<label>(?>{_LABEL}*))\](?:{_TARGET}|\[(?P<reference>[^\[\]]*+)\])?"

# What binds before links and emphasis, leftmost first. Addresses, link targets and runs that close
# nothing are here so that nothing is found inside them.
LITERAL = re.compile(
    "|".join(
        (
            CODE,
            _BRACKETED,
            _DISPLAYED,
            _DOLLARS,
            _ESCAPE,
            _ENTITY,
            _AUTOLINK,
            r"<(?P<break>(?i:br) ?/?)>",
            ADDRESS,
            rf"\]{_TARGET}",
            r"``*+|\$\$++",
        )
    ),
    re.DOTALL,
)
_LINK = re.compile(LINK, re.DOTALL)
_WEB = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)


def decode(text: str) -> str:
    """Resolve backslash escapes and entities."""
    return _ENCODED.sub(_decoded, text)


def _decoded(match: re.Match[str]) -> str:
    name = match["entity"]
    if name is None:
        return match["escape"]
    return (unescape(match[0]) or "\ufffd") if name[0] == "#" else html5.get(f"{name};", match[0])


def web_address(destination: str) -> str:
    """The address that a link's destination stands for, or nothing unless it is http, https or mailto."""
    address = decode(destination[1:-1] if destination.startswith("<") else destination)
    return address if _WEB.match(address) else ""


def reference_key(label: str) -> str:
    return " ".join(label.split()).casefold()


def mask(text: str) -> str:
    """Blank out code spans, formulas, links and the like, keeping offsets and whatever is still open."""
    masked = LITERAL.sub(_masked_literal, text)
    return _LINK.sub(_masked, masked) if "]" in masked else masked


def _masked_literal(match: re.Match[str]) -> str:
    text = match[0]
    is_open = text in (r"\(", r"\[") or not text.strip("`$")
    return text if is_open or text[0] == "]" else _masked(match)


def _masked(match: re.Match[str]) -> str:
    return MASK * len(match[0])
