"""Turns TeX into a MathML tree that will be set correctly, and refuses what would not be."""

import re
import unicodedata
from itertools import groupby
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol
from ziamath.styles import MathVariant, styledstr
from ziamath.zmath import loadedfonts

from chatdesk.markup.math.formula import UnsupportedError
from chatdesk.markup.math.spacing import kind_of
from chatdesk.markup.math.tex import rewrite

_MAX_ELEMENTS = 5000
_TOKENS = {"mi", "mn", "mo", "mtext"}
_ROWS = {"math", "mrow", "mtd"}
_WRAPPERS = {"menclose", "mpadded", "mphantom", "msqrt"}
_SCRIPTS = {"msub": 2, "msup": 2, "msubsup": 3, "mover": 2, "munder": 2, "munderover": 3, "mroot": 2}
_CHILD_COUNTS = _SCRIPTS | {"mfrac": 2}
_TAGS = {*_TOKENS, *_ROWS, *_WRAPPERS, *_CHILD_COUNTS, "mspace", "mtable", "mtr"}
_ALPHABETS = {"double-struck": "double", "monospace": "mono", "sans-serif": "sans"}  # by ziamath's names
_SLANTED = set("ϵϑϰϕϱϖ∂")  # like other small letters, though ziamath leaves them upright
_WIDE_ACCENTS = {"^": "\u0302", "~": "\u0303"}
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def to_mathml(tex: str, display: bool) -> Element:
    math = convert_to_element(rewrite(tex), display="block" if display else "inline")
    if sum(1 for _ in math.iter()) > _MAX_ELEMENTS:
        raise UnsupportedError("too large")
    del math.attrib["xmlns"]
    _mend(math)
    return math


def _mend(element: Element) -> None:
    if element.tag == "mstyle":  # ziamath would splice its children into the parent
        for child in element:
            child.attrib = element.attrib | child.attrib
        element.tag, element.attrib = "mrow", {}
    elif element.get("class") in ("operator", "operator*"):
        element.tag, element.text = "mo", "".join(element.itertext())
        element.attrib = {"kind": "op", "movablelimits": str(element.get("class") == "operator*").lower()}
        del element[:]
    elif element.tag in _TOKENS and len(element):  # as in \mathop
        element.tag, element.attrib = "mrow", {"kind": "op" if element.tag == "mo" else "ord"}
    if element.tag not in _TAGS or len(element) != _CHILD_COUNTS.get(element.tag, len(element)):
        raise UnsupportedError(f"a malformed {element.tag}")
    if "href" in element.attrib or "linebreak" in element.attrib:
        raise UnsupportedError("a link, or a line break inside a group")
    for child in element:
        _mend(child)
    for name in ("width", "height", "minsize", "maxsize"):
        if length := re.fullmatch(r"(-?[\d.]+)(em|mu)", element.get(name, "")):
            element.set(name, f"{float(length[1]) * 0.75}{length[2]}")  # ziamath's em is a third too long
    if element.tag in _TOKENS:
        _mend_token(element)
    elif element.tag in _ROWS:
        _mend_row(element)
    elif element.tag in _WRAPPERS:
        element[:] = [_row(list(element))]
    elif element.tag in _SCRIPTS:
        _mend_scripts(element)
    elif element.tag == "mtable":
        _move_rules(element)
    elif element.tag == "mspace" and "mathbackground" in element.attrib:
        element.tag = "rule"


def _mend_token(token: Element) -> None:
    source = token.text or ""
    if "minsize" in token.attrib and source.startswith("\\") and (code := convert_symbol(source)):
        source = f"&#x{code};"
    if re.search(r"\\.", source) or (token.tag == "mi" and source == "&"):
        raise UnsupportedError(f"unknown: {source}")
    text = re.sub(r"&#x(\w+);", lambda code: chr(int(code[1], 16)), source)
    if _DIRECTION_MARKS.search(text) or any(unicodedata.category(char) in ("Cc", "Cs") for char in text):
        raise UnsupportedError("a control character")
    variant = token.get("mathvariant", "")
    if variant in _ALPHABETS:
        text = styledstr(text, MathVariant(style=_ALPHABETS[variant]))
    elif variant == "bold":
        token.set("mathvariant", "bold normal")
    elif not variant and token.tag != "mtext" and text in _SLANTED:
        token.tag = "mi"
        token.set("mathvariant", "italic")
    token.text = text
    if token.tag == "mi" and (kind_of(token) == "op" or text == "mod"):
        token.tag = "mo"
    if token.tag in ("mi", "mo"):  # the row spaces them, and only fences grow with it
        token.attrib |= {"lspace": "0", "rspace": "0"}
    if lacking := {char for char in text if not loadedfonts["default"].glyphindex(char)}:
        _split_off_labels(token, text, re.escape("".join(lacking)))
    elif not text.strip(" "):
        token.tag = "mrow"


def _split_off_labels(token: Element, text: str, lacking: str) -> None:
    # Spaces between two such words stay in their label, so that right-to-left text keeps its order.
    for i, run in enumerate(re.split(rf"([{lacking}]+(?:\s+[{lacking}]+)*)", text)):
        if run:
            token.append(Element("label" if i % 2 else token.tag, token.attrib))
            token[-1].text = run
    if len(token) == 1:
        token.tag = token[0].tag
        del token[0]
    else:
        token.tag, token.text = "mrow", None


def _mend_row(row: Element) -> None:
    parts: list[Element] = []
    for is_label, group in groupby(row, lambda part: part.tag == "label"):
        run = list(group)
        if is_label:  # bare text arrives letter by letter, but has to be shaped as a whole
            run[0].text = "".join(label.text or "" for label in run)
        parts += run[:1] if is_label else run
    for part in parts:
        if part.get("fence") == "true" and "minsize" not in part.attrib:
            part.set("kind", {"prefix": "open", "postfix": "close"}.get(part.get("form", ""), "rel"))
    if parts and parts[0].get("kind") == "open":
        row.set("kind", "inner")
    row[:] = parts


def _mend_scripts(element: Element) -> None:
    element[:] = map(_unwrapped, element)
    for script in element[1:]:
        script.attrib.setdefault("displaystyle", "false")
    mark = element[1]
    if mark.tag == "mpadded" and "voffset" in mark.attrib:  # as in \xrightarrow
        element.tag = "arrow"
        element[1:] = [note[0] for note in element[1:]]
        element[0].attrib.pop("scriptlevel", None)
    elif element.tag == "mover" and mark.text in _WIDE_ACCENTS:
        is_narrow = mark.get("stretchy") == "false" or element.get("accent") == "true"
        mark.text = mark.text.replace("^", "ˆ") if is_narrow else _WIDE_ACCENTS[mark.text]


def _move_rules(table: Element) -> None:
    """Turns the marks that `rewrite` left in the first cells into the edges that have a rule."""
    row_rules, column_rules = [], []
    for edge, row in enumerate(table):
        for mark in row[0].findall("*[@class]"):
            row[0].remove(mark)
            if (columns := mark.attrib["class"]) == "hline":
                row_rules.append(edge)
            else:
                column_rules = [len(columns[:i].replace("|", "")) for i, c in enumerate(columns) if c == "|"]
    if len(table[-1]) == 1 and len(table[-1][0]) == 0:
        del table[-1]
    table.set("rowrules", " ".join(map(str, row_rules)))
    table.set("columnrules", " ".join(map(str, column_rules)))


def _row(parts: list[Element]) -> Element:
    row = Element("mrow")
    row.extend(parts)
    _mend_row(row)
    return row


def _unwrapped(element: Element) -> Element:
    while element.tag == "mrow" and len(element) == 1 and not element.attrib:
        element = element[0]
    return element
