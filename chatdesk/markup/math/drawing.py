"""Lays a formula out with ziamath and draws it as SVG."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from ziamath.config import config
from ziamath.drawable import Glyph, HLine, VLine
from ziamath.nodes.mnode import Mnode
from ziamath.zmath import Math

from chatdesk.markup.math.formula import Formula, Label, UnsupportedError
from chatdesk.markup.math.mathml import to_mathml
from chatdesk.markup.math.nodes import Room

_EM = 24  # in the SVG's units
_MARGIN = 1
_MAX_WIDTH, _MAX_HEIGHT = 200 * _EM, 100 * _EM
# Shades that can be read on a light page and on a dark one. Any other colour is the text's own.
_COLOURS = {
    "blue": "#3f7fe8",
    "cyan": "#1497ad",
    "gray": "#85858f",
    "green": "#27994b",
    "magenta": "#cf4bb5",
    "orange": "#d1750f",
    "purple": "#9a63e0",
    "red": "#e5484d",
}

config.svg2 = False
config.precision = 2

_Bounds = tuple[float, float, float, float]  # left, top, right, bottom


def typeset(tex: str, display: bool) -> Formula | None:
    try:
        return _draw(Math(to_mathml(tex, display), size=_EM).node)
    except Exception:  # the two libraries report bad input with any error at all
        return None


def _draw(root: Mnode) -> Formula:
    leaves = list(_leaves(root, 0, 0))
    lefts, tops, rights, bottoms = zip(*(_bounds(*leaf) for leaf in leaves), strict=True)
    left, top = min(0, *lefts) - _MARGIN, min(0, *tops) - _MARGIN
    width = max(root.bbox.xmax, *rights) + _MARGIN - left
    height = max(0, *bottoms) + _MARGIN - top
    if not (width <= _MAX_WIDTH and height <= _MAX_HEIGHT):
        raise UnsupportedError("too large")
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width:.2f} {height:.2f}")
    svg.set("stroke-width", "0")  # or Qt outlines each glyph in a PDF
    labels = []
    for node, x, y in leaves:
        if isinstance(node, Room):
            lengths = (x - left, y - top, node.font_size, node.bbox.xmax)
            labels.append(Label(node.text, *(length / _EM for length in lengths)))
        else:
            _draw_leaf(node, x - left, y - top, svg)
    return Formula(tostring(svg), width / _EM, height / _EM, (top + height) / _EM, tuple(labels))


def _draw_leaf(node: Any, x: float, y: float, svg: Element) -> None:
    ink = _COLOURS.get(node.style.mathcolor.lower(), "currentColor")
    if not isinstance(node, Glyph):
        node.style.mathcolor, node.style.mathbackground = ink, "none"
        node.draw(x, y, svg)
    elif (outline := _outline(node.glyph)) is not None:
        place = f"translate({x:.2f} {y:.2f}) scale({node.size / _EM:.3f})"
        SubElement(svg, "g", fill=ink, transform=place).append(outline)


@lru_cache(maxsize=1024)  # writing outlines is a quarter of the work of a formula
def _outline(glyph: Any) -> Element | None:
    outline: Element | None = glyph.place(0, 0, _EM)
    return outline


def _leaves(node: Any, x: float, y: float) -> Iterator[tuple[Any, float, float]]:
    """Everything that shows, and where."""
    if isinstance(node, Mnode) and not isinstance(node, Room):
        for child, (right, down) in zip(node.nodes, node.nodexy, strict=True):
            yield from _leaves(child, x + right, y + down)
    elif not node.phantom:
        yield node, x, y


def _bounds(node: Any, x: float, y: float) -> _Bounds:
    """Where a leaf's ink is. The boxes that ziamath lays out with often miss some of it."""
    if isinstance(node, HLine):
        return x, y, x + node.length, y + node.lw
    if isinstance(node, VLine):
        return x - node.lw, y, x + node.lw, y + node.height
    left, right, low, high = node.bbox
    return x + left, y - max(low, high), x + right, y - min(low, high)
