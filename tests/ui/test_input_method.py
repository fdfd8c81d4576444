"""Which plug-in Qt is told to load. tests/desktop types through the real programs."""

import os

import pytest

from chatdesk.ui.desktop import input_method

PORTAL = {"IBUS_USE_PORTAL": "1"}


@pytest.mark.parametrize(
    ("environment", "added"),
    [
        ({}, {}),
        ({"XMODIFIERS": "@im=none"}, {}),
        ({"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=ibus"}, {}),
        ({"QT_IM_MODULE": "compose", "XMODIFIERS": "@im=fcitx"}, {}),
        ({"QT_IM_MODULE": "fcitx5"}, {"QT_IM_MODULES": "fcitx5;ibus"} | PORTAL),
        ({"QT_IM_MODULE": "xim", "XMODIFIERS": "@im=ibus"}, {"QT_IM_MODULES": "xim;ibus"}),
        ({"QT_IM_MODULES": "wayland; fcitx"}, {"QT_IM_MODULES": "wayland;fcitx;ibus"} | PORTAL),
        ({"QT_IM_MODULE": "", "XMODIFIERS": "@im=fcitx"}, {"QT_IM_MODULES": "wayland;ibus"} | PORTAL),
    ],
)
def test_ibus_comes_after_what_the_desktop_asks_for(environment, added):
    assert input_method.variables(environment) == added


def test_the_environment_is_put_back(monkeypatch):
    monkeypatch.setenv("QT_IM_MODULES", "fcitx")
    before = dict(os.environ)
    with input_method.chosen():
        assert os.environ["QT_IM_MODULES"] == "fcitx;ibus"
    assert dict(os.environ) == before
