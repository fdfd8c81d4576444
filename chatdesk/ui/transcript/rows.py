"""Gives the row for any slot of a bubble, building it only if something that it depends on has changed."""

from collections.abc import Callable, Hashable

from chatdesk.markup.highlight import Highlighter
from chatdesk.markup.pieces import Code, Kind, Piece, Table
from chatdesk.model import Attachment
from chatdesk.recent import Recent
from chatdesk.ui.transcript import trim
from chatdesk.ui.transcript.blocks import BlockRow, Colours, Setting, indents
from chatdesk.ui.transcript.bubble import FOLD, FOOT, HEAD, NOTE, Bubble, Slot
from chatdesk.ui.transcript.columns import column_widths
from chatdesk.ui.transcript.formulas import Formulas
from chatdesk.ui.transcript.look import BLOCK_GAP, MESSAGE_GAP, PAD_Y, Look
from chatdesk.ui.transcript.row import Row

_ROWS_KEPT = 256
_UNSCANNED = 4000  # the height of a long message until it has been scanned
_HUGGED = 12  # a user's message of up to this many slots gets a bubble no wider than its text


class RowMaker:
    def __init__(self, look: Look, formulas: Formulas) -> None:
        self.look = look
        self.unsettled = False  # set when a row lacks something that will come by itself
        self.keep_columns = False  # someone is reading, so a growing table must not shift
        self._formulas = formulas
        self._rows = Recent[Hashable, tuple[object, Row]](_ROWS_KEPT)
        self._highlighters = Recent[Code, Highlighter](32)
        self._coloured = Recent[tuple[Piece, int], Colours](64)
        self._columns = Recent[tuple[Table, int], tuple[list[str], tuple[int, ...]]](32)
        self._widths = Recent[tuple[int, int], int](64)

    def row(self, bubble: Bubble, slot: Slot, width: int) -> Row:
        look, message, live = self.look, bubble.message, bool(bubble.reply)
        key = (message.id, slot, width)
        if slot.place == HEAD:
            return self._cached(
                key, lambda: Row(MESSAGE_GAP + PAD_Y + 4 * (not message.depth)), message.depth
            )
        if slot.place == FOOT:
            return self._cached(key, lambda: trim.foot_row(message, width, look, live=live), (message, live))
        if slot.place == NOTE:
            return self._note(bubble, key, width)
        if slot.piece == FOLD:
            part, is_open = bubble.sections[slot.place].part, bubble.is_open(slot.place)
            if isinstance(part, Attachment):
                return self._cached(key, lambda: trim.file_row(part, width, look))
            title = trim.fold_title(part, live=live and slot.place == len(bubble.sections) - 1)
            return self._cached(
                key,
                lambda: trim.fold_row(title, width, look, is_open=is_open, top=4 * bool(slot.place)),
                (title, is_open),
            )
        return self._block(bubble, slot, width)

    def hug(self, bubble: Bubble, width: int) -> int:
        """The width that a user's message needs, if that is less than `width`."""
        if not bubble.ready or bubble.count > _HUGGED:
            return width
        if (needed := self._widths.use((bubble.message.id, width))) is None:
            rows = [self.row(bubble, bubble.slot(number), width) for number in range(bubble.count)]
            widths = [cell.box.natural_width + 1 for row in rows for cell in row.cells]
            widths += [int(control.rect.right()) for row in rows[:-1] for control in row.controls]
            has_code = any(row.piece and row.piece.code for row in rows)
            needed = self._widths[bubble.message.id, width] = (
                width if has_code else min(width, max(widths, default=0))
            )
        return needed

    def _cached(self, key: Hashable, build: Callable[[], Row], state: object = None) -> Row:
        was, row = self._rows.use(key) or (None, None)
        if (
            row is None
            or was != state
            or (row.awaited and not self._formulas.known.keys().isdisjoint(row.awaited))
        ):
            row = build()
            self._rows[key] = state, row
        return row

    def _note(self, bubble: Bubble, key: Hashable, width: int) -> Row:
        if not bubble.ready:
            return self._cached(key, lambda: Row(_UNSCANNED))
        if bubble.reply:
            text = trim.waiting_text(bubble.reply)
            return self._cached(key, lambda: trim.waiting_row(text, width, self.look), text)
        alone = bubble.slot(1).place == NOTE
        return self._cached(
            key, lambda: trim.ending_row(bubble.message, width, self.look, alone=alone), bubble.message
        )

    def _block(self, bubble: Bubble, slot: Slot, width: int) -> Row:
        section = bubble.sections[slot.place]
        document, pieces = section.document, section.document.pieces
        piece, is_last = pieces[slot.piece], slot.piece == len(pieces) - 1
        scrolls_with = piece.table or (bubble.position(slot) if piece.kind is Kind.MATH else None)
        setting = Setting(
            piece,
            previous=pieces[slot.piece - 1] if slot.piece else None,
            width=width,
            revision=document.revision,
            closes=is_last or pieces[slot.piece + 1].index == 0,
            aside=section.folds,
            live=is_last and bool(bubble.reply) and slot.place == len(bubble.sections) - 1,
            columns=self._column_widths(piece.table, piece, width) if piece.table else (),
            colours=self._colours(piece, piece.code) if piece.code else (),
            sideways=bubble.sideways.get(scrolls_with, 0) if scrolls_with else 0,
        )

        def build() -> Row:
            row = BlockRow(setting, document, self.look, self._formulas).row
            row.scrolls_with = scrolls_with
            row.height += BLOCK_GAP * (is_last and section.folds)
            return row

        return self._cached((bubble.message.id, slot, width), build, (setting, is_last and section.folds))

    def _colours(self, piece: Piece, code: Code) -> Colours:
        """Later code can recolour a piece, so it is asked about again whenever its block gains another."""
        key = (piece, len(code.stretches))
        if (colours := self._coloured.use(key)) is None:
            if (highlighter := self._highlighters.use(code)) is None:
                highlighter = self._highlighters[code] = Highlighter(code)
            if (found := highlighter.colours(piece.index)) is None:
                self.unsettled = True
                return ()
            colours = self._coloured[key] = tuple(found)
        return colours

    def _column_widths(self, table: Table, piece: Piece, width: int) -> tuple[int, ...]:
        longest, widths = self._columns.use((table, width)) or ([], ())
        if longest != table.longest and not (self.keep_columns and len(widths) == len(table.longest)):
            widths = column_widths(table, width - sum(indents(piece, self.look, width)), self.look)
            self._columns[table, width] = list(table.longest), widths
        return widths
