"""The window. This is the only package that imports Qt."""

import builtins

# PySide wraps every later import, to look for its `__feature__` switch in the module's source.
# We do not use that, and it costs a tenth of the launch and 12 MB.
_plain_import = builtins.__import__
import PySide6.QtCore  # noqa: E402, F401

builtins.__import__ = _plain_import
