"""Finds Qt a way to the desktop's input method. PySide6 comes with the plug-in for ibus alone."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


def variables(environment: Mapping[str, str]) -> dict[str, str]:
    """What Qt must be told beside `environment`. fcitx5 speaks ibus too, under the name of its portal."""
    named = environment.get("QT_IM_MODULES") or environment.get("QT_IM_MODULE", "")
    modules = [module for module in re.split(r"[;\s]+", named.lower()) if module]
    server = environment.get("XMODIFIERS", "").lower() if set(modules) <= {"wayland", "xim"} else ""
    choice = {"QT_IM_MODULES": ";".join([*(modules or ["wayland"]), "ibus"])}  # the first that loads is used
    if "fcitx" in named.lower() + server:
        return choice | {"IBUS_USE_PORTAL": "1"}
    return choice if "ibus" in server else {}


@contextmanager
def chosen() -> Iterator[None]:
    """Around the making of the application only, so that no program started later inherits the choice."""
    added = variables(os.environ)
    before = {name: os.environ[name] for name in added if name in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
        os.environ.update(before)
