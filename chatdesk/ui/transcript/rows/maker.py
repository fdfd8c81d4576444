"""Gives the row for any slot of a bubble, building it only if something that it depends on has changed."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial

from PySide6.QtGui import QPixmap

from chatdesk.chat.reply import MORE_ROUNDS
from chatdesk.markup.highlight import Highlighter, Runs
from chatdesk.model import Attachment, ToolCall, ToolResult
from chatdesk.recent import Recent
from chatdesk.ui.transcript.bubble import FOLD, FOOT, HEAD, NOTE, Bubble, Slot
from chatdesk.ui.transcript.formulas import Formulas
from chatdesk.ui.transcript.look import BLOCK_GAP, Look
from chatdesk.ui.transcript.rows import cards, edges, files, notes
from chatdesk.ui.transcript.rows.columns import column_widths
from chatdesk.ui.transcript.rows.controls import Action
from chatdesk.ui.transcript.rows.pieces import Inputs, PieceRow, indents
from chatdesk.ui.transcript.rows.row import Row
lazy from chatdesk.markup.pieces import Code, Kind, Piece, Table

_ROWS_KEPT = 256
_UNSCANNED = 4000  # the height of a long message until it has been scanned
_HUGGED = 12  # a user's message of up to this many slots gets a bubble no wider than its text

Thumbnail = Callable[[Attachment, int], QPixmap | None]  # of a side; None until it is loaded


class RowMaker:
    def __init__(
        self,
        look: Look,
        formulas: Formulas,
        thumbnail: Thumbnail,
        keys: Mapping[Action, str],
        *,
        figures: bool = True,
    ) -> None:
        """`keys` answer a reply's question. With `figures`, its model and its speed stand under it."""
        self.look, self._thumbnail, self._keys, self._figures = look, thumbnail, keys, figures
        self.room = 0  # the width of the widest bubble's content
        self.unsettled = False  # set when a row lacks something that will come by itself
        self.keep_columns = False  # someone is reading, so a growing table must not shift
        self._formulas = formulas
        self._rows = Recent[Hashable, tuple[object, Row]](_ROWS_KEPT)
        self._highlighters: Recent[Code, Highlighter] = Recent(32)
        self._coloured: Recent[tuple[Piece, int], Runs] = Recent(64)
        self._columns: Recent[tuple[Table, int], tuple[list[str], tuple[int, ...]]] = Recent(32)
        self._widths = Recent[tuple[int, int], int](64)

    def row(self, bubble: Bubble, slot: Slot, width: int) -> Row:
        look, message, live = self.look, bubble.message, bool(bubble.reply)
        key = (message.id, slot, width)
        if slot.place == HEAD:
            is_cut = bubble.is_cut_above
            head = partial(edges.head_row, message.depth, width, self.room, look, is_cut_above=is_cut)
            return self._cached(key, head, (message.depth, is_cut, self.room))
        if slot.place == FOOT:
            foot = partial(edges.foot_row, message, width, self.room, look, live=live, figures=self._figures)
            return self._cached(key, foot, (message, live, self.room))
        if slot.place == NOTE:
            return self._note(bubble, key, width)
        if slot.piece == FOLD:
            return self._fold(bubble, key, slot.place, width)
        return self._piece(bubble, key, slot, width)

    def hug(self, bubble: Bubble, width: int) -> int:
        """The width that a user's message needs, if that is less than `width`."""
        if not bubble.ready or bubble.count > _HUGGED:
            return width
        if (needed := self._widths.use((bubble.message.id, width))) is None:
            rows = [self.row(bubble, bubble.slot(number), width) for number in range(bubble.count)]
            widths = [cell.box.natural_width + 1 for row in rows for cell in row.cells]
            widths += [int(control.rect.right()) for row in rows[1:-1] for control in row.controls]
            has_code = any(row.piece and row.piece.code for row in rows)
            needed = width if has_code else min(width, max(widths, default=0))
            self._widths[bubble.message.id, width] = needed
        return needed

    def _cached(self, key: Hashable, build: Callable[[], Row], state: object = None) -> Row:
        was, row = self._rows.use(key) or (None, None)
        has_new_formula = row and row.awaited and not self._formulas.known.keys().isdisjoint(row.awaited)
        if row is None or was != state or has_new_formula:
            row = build()
            self._rows[key] = state, row
        return row

    def _fold(self, bubble: Bubble, key: Hashable, place: int, width: int) -> Row:
        look, part = self.look, bubble.sections[place].part
        is_open, live = bubble.is_open(place), bool(bubble.reply)
        if isinstance(part, ToolResult):
            return self._result(bubble, key, place, part, width)
        if isinstance(part, Attachment):
            run = bubble.files_at(place)
            pixmaps = self._pixmaps(run)
            return self._cached(
                key, lambda: files.add_files(Row(0), run, pixmaps, 0, width, look), list(map(bool, pixmaps))
            )
        top = BLOCK_GAP * (place > 0 and not bubble.sections[place - 1].folds)
        if isinstance(part, ToolCall):
            after = bubble.part(place + 1)
            result = after if isinstance(after, ToolResult) else None
            card = partial(
                cards.call_row, part.name, result, width, look, is_open=is_open, live=live, top=top
            )
            return self._cached(key, card, (part.name, result, is_open, live))
        title = notes.fold_title(part, live=live and place == len(bubble.sections) - 1)
        fold = partial(notes.fold_row, title, width, look, is_open=is_open, top=top // 2)
        return self._cached(key, fold, (title, is_open))

    def _result(self, bubble: Bubble, key: Hashable, place: int, result: ToolResult, width: int) -> Row:
        call = bubble.part(place - 1)
        if bubble.reply and place - 1 in bubble.reply.questions and isinstance(call, ToolCall):
            keys = self._keys if place - 1 == min(bubble.reply.questions) else {}
            ask = partial(
                cards.question_row, call.name, bubble.reply.sources[place - 1], width, self.look, keys
            )
            return self._cached(key, ask, dict(keys))
        images, is_open = bubble.files_at(place), bubble.is_open(place)
        has_text = bubble.sections[place].size > 0
        pixmaps = self._pixmaps(images) if is_open else []
        is_alone = not isinstance(call, ToolCall)

        def build() -> Row:
            row = Row(BLOCK_GAP)
            if has_text or images:
                row = cards.result_row(result, width, self.look, is_open=is_open)
            if is_open and images:
                files.add_files(row, images, pixmaps, cards.PAD, width - cards.PAD, self.look).height += 4
            return cards.framed(row, width, self.look, opens=is_alone, closes=not (is_open and has_text))

        return self._cached(key, build, (result.state, is_open, len(images), list(map(bool, pixmaps))))

    def _pixmaps(self, run: list[Attachment]) -> list[QPixmap | None]:
        side = round(2 * files.TILE * self.look.zoom)  # the longer, so that the shorter still covers a tile
        return [self._thumbnail(file, side) for file in run if files.is_picture(file)]

    def _note(self, bubble: Bubble, key: Hashable, width: int) -> Row:
        if not bubble.ready:
            return self._cached(key, lambda: Row(_UNSCANNED))
        if bubble.reply and MORE_ROUNDS in bubble.reply.questions:
            return self._cached(key, lambda: notes.rounds_row(width, self.look, self._keys), MORE_ROUNDS)
        if bubble.reply:
            text = notes.waiting_text(bubble.reply)
            return self._cached(key, lambda: notes.waiting_row(text, width, self.look), text)
        alone = bubble.slot(1).place == NOTE
        return self._cached(
            key, lambda: notes.ending_row(bubble.message, width, self.look, alone=alone), bubble.message
        )

    def _piece(self, bubble: Bubble, key: Hashable, slot: Slot, width: int) -> Row:
        section = bubble.sections[slot.place]
        document, pieces = section.document, section.document.pieces
        piece, is_last = pieces[slot.piece], slot.piece == len(pieces) - 1
        scrolls_with = piece.table or (bubble.position(slot) if piece.kind is Kind.MATH else None)
        inputs = Inputs(
            piece,
            previous=pieces[slot.piece - 1] if slot.piece else None,
            width=width,
            revision=document.revision,
            closes=is_last or pieces[slot.piece + 1].index == 0,
            aside=section.folds and not section.is_card,
            carded=section.is_card,
            live=is_last and bubble.is_speaking and slot.place == len(bubble.sections) - 1,
            columns=self._column_widths(piece.table, piece, width) if piece.table else (),
            colours=self._colours(piece, piece.code) if piece.code else (),
            sideways=bubble.sideways.get(scrolls_with, 0) if scrolls_with else 0,
        )
        goes_on = isinstance(section.part, ToolCall) and isinstance(bubble.part(slot.place + 1), ToolResult)

        def build() -> Row:
            row = PieceRow(inputs, document, self.look, self._formulas).row
            row.scrolls_with = scrolls_with
            if section.is_card:
                return cards.framed(row, width, self.look, closes=is_last and not goes_on)
            row.height += BLOCK_GAP * (is_last and section.folds)
            return row

        return self._cached(key, build, (inputs, is_last and section.folds))

    def _colours(self, piece: Piece, code: Code) -> Runs:
        """Later code can recolour a piece, so it is asked about again whenever its block gains another."""
        key = (piece, len(code.stretches))
        if (colours := self._coloured.use(key)) is None:
            if (highlighter := self._highlighters.use(code)) is None:
                highlighter = self._highlighters[code] = Highlighter(code)
            if (found := highlighter.colours(piece.index)) is None:
                self.unsettled = True
                return ()
            colours = self._coloured[key] = found
        return colours

    def _column_widths(self, table: Table, piece: Piece, width: int) -> tuple[int, ...]:
        longest, widths = self._columns.use((table, width)) or ([], ())
        if longest != table.longest and not (self.keep_columns and len(widths) == len(table.longest)):
            widths = column_widths(table, width - sum(indents(piece, self.look, width)), self.look)
            self._columns[table, width] = list(table.longest), widths
        return widths
