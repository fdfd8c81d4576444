"""A formula that has been set, and how it travels between processes. All lengths are in em."""

import json
from dataclasses import astuple, dataclass


class UnsupportedError(Exception):
    """The formula cannot be set faithfully."""


@dataclass(frozen=True)
class Label:
    """Text that the math font lacks. The picture leaves room for it, to be drawn in another font."""

    text: str
    x: float  # of the room's left edge
    y: float  # of the baseline, from the top
    size: float  # of the font
    width: float  # of the room: exact for Chinese, Japanese and Korean, an estimate for other scripts


@dataclass(frozen=True)
class Formula:
    svg: bytes  # its viewBox is `width` by `height`, and its ink is `currentColor`
    width: float
    height: float
    depth: float  # how much of the height is below the baseline
    labels: tuple[Label, ...] = ()


def to_line(formula: Formula | None) -> bytes:
    fields = formula and (formula.svg.decode(), *astuple(formula)[1:])
    return json.dumps(fields).encode() + b"\n"


def from_line(line: bytes) -> Formula | None:
    if (fields := json.loads(line)) is None:
        return None
    svg, width, height, depth, labels = fields
    return Formula(svg.encode(), width, height, depth, tuple(Label(*label) for label in labels))
