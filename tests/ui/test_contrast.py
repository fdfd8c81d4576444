"""WCAG 2 level AA, for each ink on each ground that it is painted on."""

import re

import pytest
from PySide6.QtGui import QColor

from chatdesk.ui.theme import DARK, LIGHT, RESOURCES

# "+chip" is the veil under a code span and under the pointer.
PLAIN = "page sidebar popup reply user selected code page+chip sidebar+chip popup+chip reply+chip code+chip"
TEXT = {
    "text": f"{PLAIN} user+chip selection found found_current",  # all marked text of a transcript is in it
    "dim": f"{PLAIN} found",  # hints, placeholders, thoughts and comments
    "accent": "page reply user code reply+chip",  # links
    "danger": "page reply code",
    "page": "accent text danger accent+chip text+chip danger+chip",  # on filled buttons
    "thumb": "text text+chip",  # the key on Stop
    **dict.fromkeys(("keyword", "function", "string", "number"), "code"),
}
SHAPES = {
    "accent": f"{PLAIN} user+chip",  # focus rings, checked boxes and marked icons
    "text": PLAIN,  # the ring of a filled button or a check box
    "dim": f"{PLAIN} user+chip",  # icons and empty check boxes
    "string": "sidebar selected user reply code",  # the dot of an unread chat, and the tick after copying
    "danger": "reply reply+chip",
}

in_both_themes = pytest.mark.parametrize("colours", [LIGHT, DARK], ids=["light", "dark"])


def luminance(colour):
    linear = (v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in colour.getRgbF()[:3])
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def contrast(one, other):
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def ground(colours, name):
    below, share = getattr(colours, name.removesuffix("+chip")), colours.chip.alphaF() * ("+chip" in name)
    channels = zip(colours.chip.getRgbF()[:3], below.getRgbF()[:3], strict=True)
    return QColor.fromRgbF(*(share * over + (1 - share) * under for over, under in channels))


def test_the_measure_gives_the_known_ratios():
    assert contrast(QColor("black"), QColor("white")) == pytest.approx(21)
    assert contrast(QColor("#767676"), QColor("white")) == pytest.approx(4.54, abs=0.01)


@in_both_themes
@pytest.mark.parametrize(("pairs", "least"), [(TEXT, 4.5), (SHAPES, 3)], ids=["text", "shapes"])
def test_every_ink_stands_out_from_its_grounds(colours, pairs, least):
    ratios = {
        f"{ink} on {name}": contrast(getattr(colours, ink), ground(colours, name))
        for ink, grounds in pairs.items()
        for name in grounds.split()
    }
    assert {pair: ratio for pair, ratio in ratios.items() if ratio < least} == {}


@pytest.mark.parametrize(("shade", "colours"), [("light", LIGHT), ("dark", DARK)])
def test_the_tick_and_the_arrow_stand_out(shade, colours):
    for name, below in ((f"tick-{shade}.svg", colours.accent), ("chevron.svg", colours.page)):
        [stroke] = re.findall(r'stroke="(#\w+)"', (RESOURCES / name).read_text())
        assert contrast(QColor(stroke), below) >= 3
