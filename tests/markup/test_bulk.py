"""A document of very many pieces keeps Python's collector away, and only while it lives."""

import gc

from chatdesk.markup import Document
from chatdesk.markup.bulk import MANY_PIECES

USUAL = gc.get_threshold()


def full_collections_during(work):
    before = gc.get_stats()[2]["collections"]
    work()
    return gc.get_stats()[2]["collections"] - before


def test_full_collections_wait_until_the_last_large_document_is_gone(qtbot):
    gc.collect()
    first, second = (Document.of("- item\n" * 2 * MANY_PIECES) for _ in range(2))
    pieces = first.pieces

    del first
    assert full_collections_during(lambda: [[] for _ in range(1_000_000)]) == 0

    del second
    qtbot.waitUntil(lambda: gc.get_threshold() == USUAL)
    assert len(pieces) == 2 * MANY_PIECES
