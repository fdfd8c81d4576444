"""Turns a piece's inline source into styled spans."""

import re
from collections.abc import Iterator, Mapping
lazy from xml.etree.ElementTree import Element

from chatdesk.markup.emphasis import pair_marks
from chatdesk.markup.spans import Span, Style
from chatdesk.markup.syntax import CODE, MASK
lazy from chatdesk.markup.extension import parse

_MARKUP = re.compile(r"[`\\$&<\[*_~@]|://|www\.")
_TYPED_CODE = re.compile(f"{CODE}|``*+")
_LEAF_STYLES = {"text": Style.PLAIN, "code": Style.CODE, "math": Style.MATH}

# Controls, separators, direction overrides, lone surrogates, and what Qt uses for frames and objects.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufdd0\ufdd1\ufffc]"
)
_STAND_INS = {chr(code): chr(0x2400 + code) for code in range(32)} | {
    "\x7f": "␡",
    "\u2028": "␤",
    "\u2029": "¶",
}


def visible(text: str) -> str:
    """Replace each character that would hide, reorder or break text by one that can be seen."""
    return _UNSAFE.sub(lambda match: _STAND_INS.get(match[0], "\ufffd"), text)


def markdown_spans(source: str, links: Mapping[str, str]) -> list[Span]:
    text = visible(source)
    if not _MARKUP.search(text):
        return [Span(text)] if text else []

    spans: list[Span] = []
    _flatten(parse(text, links), Style.PLAIN, "", spans)
    return spans


def typed_spans(source: str) -> list[Span]:
    """Text as it was typed, but for the code spans within a line."""
    text = visible(source)
    spans: list[Span] = []
    done = 0
    for match in _TYPED_CODE.finditer(text):
        if match["code"]:
            _append(spans, text[done : match.start()], Style.PLAIN, "")
            _append(spans, match["code"], Style.CODE, "")
            done = match.end()
    _append(spans, text[done:], Style.PLAIN, "")
    return spans


def _flatten(element: Element, style: Style, link: str, spans: list[Span]) -> None:
    link = link or visible(element.get("href", ""))
    text = element.text or ""
    if element.tag in _LEAF_STYLES:
        _append(spans, visible(text), style | _LEAF_STYLES[element.tag], link)
        return
    children = iter(element)
    for stretch, inner in _emphasised(MASK.join([text, *(child.tail or "" for child in element)]), style):
        first, *others = stretch.split(MASK)
        _append(spans, first, inner, link)
        for other in others:
            _flatten(next(children), inner, link, spans)
            _append(spans, other, inner, link)


def _emphasised(text: str, outer: Style) -> Iterator[tuple[str, Style]]:
    """The stretches between paired marks, each with its style."""
    pairs, _ = pair_marks(text)
    marks = sorted((at, pair) for pair in pairs for at in (pair.opener, pair.closer))
    styles = [outer]
    done = 0
    for at, pair in marks:
        yield text[done:at], styles[-1]
        done = at + pair.width
        if at == pair.opener:
            styles.append(styles[-1] | pair.style)
        else:
            styles.pop()
    yield text[done:], outer


def _append(spans: list[Span], text: str, style: Style, link: str) -> None:
    if not text:
        return
    if spans and spans[-1].style is style and spans[-1].link == link and Style.MATH not in style:
        text = spans.pop().text + text
    spans.append(Span(text, style, link))
