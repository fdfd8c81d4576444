"""Formulas as models write them are set faithfully, or else not at all."""

from pathlib import Path

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from chatdesk.markup.math.drawing import typeset

FORMULAS = Path(__file__).with_name("formulas.txt").read_text("utf-8").splitlines()
EM = 20  # pixels


def ink(formula, border=0):
    """For each row of pixels, which of them have ink, with a border around the formula's own box."""
    box = QRectF(border, border, formula.width * EM, formula.height * EM)
    image = QImage(int(box.right()) + 1 + border, int(box.bottom()) + 1 + border, QImage.Format.Format_Alpha8)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(formula.svg.replace(b"currentColor", b"black")).render(painter, box)
    return [bytes(image.constScanLine(y))[: image.width()] for y in range(image.height())]


@pytest.mark.parametrize("tex", FORMULAS)
def test_a_formula_is_set_with_all_its_ink_inside_its_box(qapp, tex):
    rows = ink(typeset(tex, True), border=10)

    assert any(map(any, rows))
    assert not any(map(any, rows[:9] + rows[-9:]))
    assert not any(any(row[:9] + row[-9:]) for row in rows)


@pytest.mark.parametrize("environment", ["pmatrix", "bmatrix", "vmatrix", "cases"])
def test_a_fence_is_drawn_along_all_its_rows(qapp, environment):
    rows = ink(typeset(rf"\begin{{{environment}}} 1 \\ 2 \\ 3 \\ 4 \\ 5 \\ 6 \end{{{environment}}}", True))
    assert all(map(any, rows[EM // 2 : -EM // 2]))


def test_the_depth_is_what_hangs_below_the_baseline():
    on_it, below, fraction = (typeset(tex, False).depth for tex in ("x", "y", r"\dfrac{x}{y}"))
    assert on_it < 0.1 < below < fraction


def test_a_displayed_sum_has_its_limits_above_and_below():
    inline, displayed = (typeset(r"\sum_{i=1}^{n}", display) for display in (False, True))
    assert displayed.height > 1.5 * inline.height


def test_text_that_the_math_font_lacks_gets_room_of_its_own():
    formula = typeset(r"v = \frac{\text{路程}}{时间}", True)
    above, below = formula.labels

    assert (above.text, below.text) == ("路程", "时间")
    assert above.y < formula.height - formula.depth < below.y
    assert above.width == pytest.approx(2 * above.size)
    assert above.x + above.width < formula.width


@pytest.mark.parametrize(
    ("tex", "same"),
    [
        (r"a \\ b", r"\begin{gathered} a \\ b \end{gathered}"),
        (r"a &= b \\ &= c", r"\begin{align} a &= b \nonumber \\[2pt] &= c \end{align}"),
        ("50% + x % a remark", r"50\% + x"),
        (r"a \not> b", r"a \ngtr b"),
        (r"\newcommand{\twice}[1]{#1 #1} \twice{x}", "x x"),
    ],
)
def test_two_ways_to_write_a_formula_look_the_same(tex, same):
    assert typeset(tex, True) == typeset(same, True) is not None


@pytest.mark.parametrize(
    "tex",
    [
        "",
        r"\frac{a}{b",
        r"\frac{a}",
        r"x^",
        r"\unknown{x}",
        r"\begin{tikzpicture} x \end{tikzpicture}",
        r"\href{https://a.test}{x}",
        "a \u202e b",
        "a \x1b b",
        r"\hspace{99999em} x",
        r"\rule{1em}{99999em}",
        pytest.param("{" * 2000 + "x" + "}" * 2000, id="deep"),
    ],
)
def test_what_cannot_be_set_faithfully_is_refused(tex):
    assert typeset(tex, True) is None


def test_a_colour_cannot_put_anything_into_the_picture():
    assert typeset(r"\color{url(https://a.test)} x", True) == typeset("x", True)
