"""Colours a code block as it grows, at a cost per delta that does not depend on its length."""

from chatdesk.markup.highlight.colours import Colour
from chatdesk.markup.highlight.highlighter import Highlighter, Runs
from chatdesk.markup.highlight.languages import file_suffix

__all__ = ["Colour", "Highlighter", "Runs", "file_suffix"]
