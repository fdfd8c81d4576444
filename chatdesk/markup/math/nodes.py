"""Layout that ziamath lacks or gets wrong. Each class here takes over its MathML tag by being defined.

A node's `bbox` counts upwards from the baseline, and the places of its children count downwards.
"""

import unicodedata
from itertools import accumulate
from typing import Any
from xml.etree.ElementTree import Element

from ziafont.fonttypes import BBox
from ziamath.drawable import Box, Diagonal, HLine, VLine
from ziamath.nodes.mfrac import Mfrac
from ziamath.nodes.mnode import Mnode
from ziamath.nodes.mroot import Msqrt

from chatdesk.markup.math.formula import UnsupportedError
from chatdesk.markup.math.spacing import gaps, kind_of

_AXIS = 0.258  # the height of a minus sign, in em
_RULE = 0.05  # the thickness of a line
_WITH_LIMITS = {"msub": "munder", "msup": "mover", "msubsup": "munderover"}
_TAKE_LIMITS = {*"∑∏∐⋂⋃⋀⋁⨀⨁⨂⨄⨆", "lim", "max", "min", "sup", "inf"}


class Node(Mnode, tag="node"):
    """The base of these nodes, each of which only has to `arrange` its element."""

    def __init__(self, element: Element, parent: Mnode, **options: Any) -> None:
        super().__init__(element, parent, **options)
        self.phantom = options.get("phantom", False)
        self.options = {name: options[name] for name in ("phantom", "sub", "sup", "frac") if name in options}
        self.arrange(element, self.glyphsize)

    def arrange(self, element: Element, em: float) -> None:
        raise NotImplementedError

    def child(self, element: Element, **options: Any) -> Any:
        return Mnode.fromelement(element, self, **self.options, **options)

    def place(self, node: Any, x: float, y: float) -> None:
        self.nodes.append(node)
        self.nodexy.append((x, y))

    def line(self, shape: Any, *lengths: float) -> Any:
        return shape(*lengths, _RULE * self.glyphsize, style=self.style, phantom=self.phantom)

    def enclose_children(self, width: float) -> None:
        placed = list(zip(self.nodes, self.nodexy, strict=True))
        low = min((node.bbox.ymin - y for node, (_, y) in placed), default=0)
        high = max((node.bbox.ymax - y for node, (_, y) in placed), default=0)
        self.bbox = BBox(0, width, low, high)


class Row(Node, tag="mrow"):
    """Lays each child out once, where ziamath's own row doubles the work at every level of nesting."""

    def arrange(self, element: Element, em: float) -> None:
        if self.style.displaystyle:
            for part in filter(_has_limits, element):
                part.tag = _WITH_LIMITS[part.tag]
        fixed = {part: self.child(part) for part in element if not _is_fence(part)}
        axis = _AXIS * em
        reach = max((max(n.bbox.ymax - axis, axis - n.bbox.ymin) for n in fixed.values()), default=0)
        x = 0.0
        for part, gap in zip(element, gaps(list(element), self.style.scriptlevel > 0), strict=True):
            node = fixed.get(part) or self.child(part, height=max(1.8 * reach, 2 * reach - em / 2))
            is_centred = part not in fixed or "minsize" in part.attrib
            self.place(node, x + gap * em, (node.bbox.ymin + node.bbox.ymax) / 2 - axis if is_centred else 0)
            x += gap * em + _advance(node)
        self.enclose_children(x)


def _is_fence(element: Element) -> bool:
    return element.get("fence") == element.get("stretchy") == "true" and "minsize" not in element.attrib


def _has_limits(element: Element) -> bool:
    return element.tag in _WITH_LIMITS and (
        element[0].text in _TAKE_LIMITS
        or (kind_of(element) == "op" and element[0].get("movablelimits") == "true")
    )


def _advance(node: Any) -> float:
    if node.mtag == "mo":  # whose box ends with its ink
        return float(node.nodexy[-1][0] + node.nodes[-1].xadvance())
    return float(node.xadvance())


class Fraction(Mfrac, tag="mfrac"):
    """Has its margin on both sides, where ziamath's has all of it on the right."""

    def _setup(self, **options: Any) -> None:
        super()._setup(**options)
        shift = self.size_px("thinmathspace") / 2
        self.nodexy[:] = [(x + shift, y) for x, y in self.nodexy]


class SquareRoot(Msqrt, tag="msqrt"):
    """Has a sign that is tall enough for the gap under its bar too."""

    def _setup(self, **options: Any) -> None:
        box = self.base.bbox
        self.base.bbox = box._replace(ymin=box.ymin - 0.1 * self.glyphsize)
        super()._setup(**options)


class Table(Node, tag="mtable"):
    """A matrix, an array with its rules, or aligned equations."""

    def arrange(self, element: Element, em: float) -> None:
        rows = [[self.child(cell) for cell in row] for row in element]
        row_rules, column_rules = (
            [int(edge) for edge in element.get(name, "").split()] for name in ("rowrules", "columnrules")
        )
        count = max(map(len, rows))
        widths = [max(row[i].bbox.xmax for row in rows if i < len(row)) for i in range(count)]
        is_aligned = "columnspacing" in element.attrib  # pairs of columns meet at a sign
        inner = [(0 if i % 2 else 0.75 * em) if is_aligned else 0.45 * em for i in range(1, count)]
        outer = 0.45 * em if row_rules or column_rules else 0.1 * em
        pads = [outer, *inner, outer]  # on either side of each column's edge
        xs = [0, *accumulate(pads[i] + width + pads[i + 1] for i, width in enumerate(widths))]
        lead = 0.05 * em if self.style.scriptlevel else 0.2 * em
        ascents = [lead + max(0.7 * em, *(cell.bbox.ymax for cell in row)) for row in rows]
        descents = [lead + max(0.2 * em, *(-cell.bbox.ymin for cell in row)) for row in rows]
        height = sum(ascents) + sum(descents)
        ys = list(accumulate(map(sum, zip(ascents, descents, strict=True)), initial=-height / 2 - _AXIS * em))
        for row, top, ascent in zip(rows, ys, ascents, strict=False):
            for i, cell in enumerate(row):
                share = {"left": 0, "right": 1}.get(cell.element.get("columnalign"), 0.5)
                self.place(cell, xs[i] + pads[i] + share * (widths[i] - cell.bbox.xmax), top + ascent)
        for edge in row_rules:
            self.place(self.line(HLine, xs[-1]), 0, ys[edge])
        for edge in column_rules:
            self.place(self.line(VLine, height), xs[min(edge, count)], ys[0])
        self.bbox = BBox(0, xs[-1], -ys[-1] + lead / 2, -ys[0] - lead / 2)


class Enclosure(Node, tag="menclose"):
    """A box around something, or strokes through it."""

    def arrange(self, element: Element, em: float) -> None:
        content = self.child(element[0])
        notations = element.get("notation", "box").split()
        pad = 0.3 * em if "box" in notations else 0.05 * em
        width, low, high = content.bbox.xmax + 2 * pad, content.bbox.ymin - pad, content.bbox.ymax + pad
        self.place(content, pad, 0)
        for notation in notations:
            if notation in ("box", "downdiagonalstrike"):
                self.place(self.line(Box if notation == "box" else Diagonal, width, high - low), 0, -low)
            elif notation == "updiagonalstrike":
                self.place(self.line(Diagonal, width, low - high), 0, -high)
            else:
                raise UnsupportedError(notation)
        self.bbox = BBox(0, width, low, high)


class Arrow(Node, tag="arrow"):
    """An arrow as long as the note above it, and the one below it if there are two."""

    def arrange(self, element: Element, em: float) -> None:
        for note in element[1:]:
            self.increase_child_scriptlevel(note)
        *below, above = notes = [self.child(note) for note in element[1:]]
        arrow = self.child(element[0], width=max(note.bbox.xmax for note in notes) + 0.8 * em)
        width = max(node.bbox.xmax for node in (arrow, *notes))
        self.place(arrow, (width - arrow.bbox.xmax) / 2, 0)
        self.place(above, (width - above.bbox.xmax) / 2, above.bbox.ymin - 0.55 * em)
        for note in below:
            self.place(note, (width - note.bbox.xmax) / 2, note.bbox.ymax + 0.05 * em)
        self.enclose_children(width)


class Rule(Node, tag="rule"):
    """A filled rectangle on the baseline."""

    def arrange(self, element: Element, em: float) -> None:
        width, height = (max(0, self.size_px(element.attrib[name])) for name in ("width", "height"))
        self.place(HLine(width, height, style=self.style, phantom=self.phantom), 0, -height)
        self.bbox = BBox(0, width, 0, height)


class Room(Node, tag="label"):
    """Room for text that the math font lacks."""

    def arrange(self, element: Element, em: float) -> None:
        self.text = element.text or ""
        self.font_size = size = 0.9 * em  # Chinese at full size dwarfs the letters beside it
        self.bbox = BBox(0, size * sum(map(_width, self.text)), -0.2 * size, 0.9 * size)


def _width(char: str) -> float:
    category = unicodedata.category(char)
    known = {"Mn": 0, "Me": 0, "Cf": 0, "Zs": 0.3, "So": 1.25}  # marks, spaces and emoji
    return known.get(category, 1 if unicodedata.east_asian_width(char) in ("W", "F") else 0.6)
