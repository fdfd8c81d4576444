"""Shares out the width among a table's columns."""

from functools import lru_cache

from chatdesk.ui.transcript.look import Look
from chatdesk.ui.transcript.rows.pieces import CELL_GAP
lazy from chatdesk.markup.pieces import Table

_STEP = 12  # widths grow in steps, so that a streaming table is seldom laid out again
_NARROWEST = 130  # a column is not squeezed below this; the table scrolls instead


def column_widths(table: Table, width: int, look: Look) -> tuple[int, ...]:
    """Narrow columns get all that they want, and the wide ones share the rest."""
    wanted = [_wanted(cell[:200], look) for cell in table.longest]
    room, cap = width + CELL_GAP, max(wanted)
    for served, each in enumerate(sorted(wanted)):
        if each > (fair := room // (len(wanted) - served)):
            cap = max(fair, round(_NARROWEST * look.zoom))
            break
        room -= each
    return tuple(min(each, cap) for each in wanted)


@lru_cache(maxsize=512)
def _wanted(source: str, look: Look) -> int:
    face = look.code if "`" in source or "$" in source or "\\(" in source else look.heading(6)
    lines = source.replace("<br/>", "<br>").split("<br>")
    width = max(map(face.metrics.horizontalAdvance, lines))
    return int(width // _STEP + 2) * _STEP + CELL_GAP
