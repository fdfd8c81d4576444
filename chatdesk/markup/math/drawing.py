"""Lays a formula out with ziamath and draws it as SVG."""

import ziamath

from chatdesk.markup.math.formula import Formula

ziamath.config.svg2 = False
ziamath.config.math.color = "currentColor"


def typeset(tex: str, display: bool) -> Formula | None:
    try:
        math = ziamath.Latex(tex, size=24, inline=not display, margin=1)
        svg = math.svg().encode()
    except Exception:  # ziamath reports bad input with any error at all
        return None
    left, right, bottom, top = math.node.bbox
    return Formula(svg, (right - left + 2) / 24, (top - bottom + 2) / 24, (1 - bottom) / 24)
