"""Collects finished pieces, and gives each the containers that are open around it."""

from collections.abc import Hashable
from typing import Any

from chatdesk.markup.pieces import Item, Piece, Quote


class Sheet:
    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.links: dict[str, str] = {}
        self.nest: tuple[Quote | Item, ...] = ()
        self.opens = 0  # how many of the innermost containers have no piece yet
        self.spaced = False
        self.is_draft = False
        self._last_start = -1
        self._drafted: dict[Hashable, Any] = {}
        self._drafting: dict[Hashable, Any] = {}

    def draft(self) -> Sheet:
        """A sheet for provisional pieces that go on from here."""
        draft = Sheet()
        draft.nest, draft.opens, draft.spaced = self.nest, self.opens, self.spaced
        draft.is_draft = True
        draft._last_start = self._last_start
        draft._drafted, self._drafted = self._drafted, draft._drafting
        return draft

    def shared[T](self, key: Hashable, new: T) -> T:
        """What the last draft made under this key, or else `new`: a container keeps its identity."""
        found: T = self._drafted.get(key, new)
        if self.is_draft:
            self._drafting[key] = found
        return found

    def add(self, piece: Piece) -> None:
        if piece.start <= self._last_start:  # a split tab is longer than its source
            piece.start = self._last_start + 1
        self._last_start = piece.start
        piece.nest, piece.opens, piece.spaced = self.nest, self.opens, self.spaced
        self.opens, self.spaced = 0, False
        self.pieces.append(piece)
