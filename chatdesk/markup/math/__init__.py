"""Sets TeX formulas as SVG, in a child process."""

from chatdesk.markup.math.formula import Formula, Label
from chatdesk.markup.math.typesetter import Typesetter

__all__ = ["Formula", "Label", "Typesetter"]
