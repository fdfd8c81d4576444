"""TeX's rules for the space between the parts of a row."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from latex2mathml.symbols_parser import SYMBOLS_FILE

_THIN, _MEDIUM, _THICK = 3 / 18, 4 / 18, 5 / 18
_SCRIPTED = {"msub", "msup", "msubsup", "mover", "munder", "munderover", "arrow"}


def _read_kinds() -> dict[str, str]:
    lines = Path(SYMBOLS_FILE).read_text(encoding="utf-8").splitlines()
    records = (line.split("^") for line in lines if not line.startswith("#"))
    return {chr(int(record[0], 16)): record[5].removeprefix("math") for record in records}


_KINDS = _read_kinds() | {
    **dict.fromkeys("*·−", "bin"),
    **dict.fromkeys("!/.|\\⊤⊥′△", "ord"),
    **dict.fromkeys("…⋯", "inner"),
    **dict.fromkeys(":∴∵", "rel"),
    "mod": "bin",
}


def kind_of(element: Element) -> str:
    """TeX's class for it: ord, op, bin, rel, open, close, punct or inner."""
    if "kind" in element.attrib:
        return element.attrib["kind"]
    if element.tag in _SCRIPTED:
        return kind_of(element[0])
    if element.tag not in ("mi", "mo"):
        return "ord"
    text = element.text or ""
    return _KINDS.get(text, "op" if len(text) > 1 and text[0].isalpha() else "ord")


def gaps(row: Sequence[Element], is_script: bool) -> list[float]:
    """The space before each element, in em."""
    kinds = {i: kind_of(element) for i, element in enumerate(row) if element.tag != "mspace"}
    before = "open"
    for i, after in zip(kinds, [*kinds.values(), "close"][1:], strict=True):
        is_sign = before in ("bin", "op", "rel", "open", "punct") or after in ("rel", "close", "punct")
        before = kinds[i] = "ord" if kinds[i] == "bin" and is_sign else kinds[i]
    spaces = {right: _gap(kinds[left], kinds[right], is_script) for left, right in pairwise(kinds)}
    return [spaces.get(i, 0) for i in range(len(row))]


def _gap(left: str, right: str, is_script: bool) -> float:
    pair = {left, right}
    if left == "open" or right in ("close", "punct") or pair == {"rel"}:
        return 0
    if "op" in pair and right != "open" and not pair & {"rel", "bin"}:
        return _THIN
    if is_script:
        return 0
    if left == "punct":
        return _THIN
    return _THICK if "rel" in pair else _MEDIUM if "bin" in pair else _THIN if "inner" in pair else 0
