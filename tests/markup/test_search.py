"""Finding text as it is shown."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatdesk.markup import find, may_contain, search
from tests.markup.documents import finished, quick, sources, texts


def found(document, query):
    return [match for matches in find(document, query) for match in matches]


@pytest.mark.parametrize(
    ("source", "query", "matches"),
    [
        ("A **Fern** and a fern", "a FERN", [(0, 0, 6), (0, 11, 17)]),
        ("İ $x$ ΟΔΟΣ", "οδοσ", [(0, 4, 8)]),
        ("[fe](https://fern.test)rn", "fern", [(0, 0, 4)]),
        ("f&#101;rn", "fern", [(0, 0, 4)]),
        ("|a|fern|\n|-|-|\n```\n*fern*", "fern", [(0, 2, 6), (15, 1, 5)]),
        ("**fern**", "*", []),
        ("fern", "", []),
    ],
)
def test_matches_are_ranges_of_shown_text(source, query, matches):
    assert found(finished(source), query) == matches


@pytest.mark.parametrize("query", ["one two", " two", "two one"])
def test_a_match_across_a_cut_is_found_once(query):
    source = " ".join(["one two"] * 1000)
    assert len(found(finished("x " + source), query)) == source.count(query)


def test_only_pieces_that_may_match_are_parsed(monkeypatch):
    document = finished("*moss*\n\n" * 50 + "*fern*")
    parsed = []
    spans = document.spans
    monkeypatch.setattr(document, "spans", lambda piece: parsed.append(piece) or spans(piece))

    assert len(found(document, "fern")) == len(parsed) == 1


def test_a_long_search_pauses(monkeypatch):
    monkeypatch.setattr(search, "perf_counter", count(step=0.001).__next__)
    slices = list(find(finished("fern\n\n" * 100), "fern"))

    assert sum(map(len, slices)) == 100
    assert max(map(len, slices)) <= 4


def test_the_prefilter_rejects_other_text():
    assert not may_contain("A **reply** about [moss](https://a.test) &amp; 苔藓", "about ferns")


@quick
@given(sources, st.floats(0, 1), st.integers(1, 12))
def test_the_prefilter_passes_all_that_is_shown(source, fraction, length):
    for text in texts(finished(source)):
        assert may_contain(source, text[int(fraction * len(text)) :][:length])
