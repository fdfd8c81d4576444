"""A reply that arrives in deltas ends as the whole text would, and looks calm on the way."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from chatdesk.markup import Kind, Span, Style
from tests.markup.documents import described, finished, in_deltas, quick, sources, streaming, texts

REPLY = r"""## The **plan**

It is **bold, *quite* so**, has `code` and ``a tick``, ~~old~~ news,
a [link](https://a.test/x_(y) "Title"), a break<br>and \(x^2\) or $\alpha$.
- [x] one
  1. two
  2. **three**

```python
print(1)
```
Sizes:
| Name | **Size** |
|:-----|-----:|
| `a` | *1* |

$$
x = 1
$$
> \[ y \]

---
[ref]: https://b.test
End.
"""


def prefixes(source):
    document = streaming()
    for character in source:
        document.feed(character)
        yield document


@pytest.mark.parametrize("source", [REPLY, REPLY.replace("\n", "\r\n")], ids=["LF", "CRLF"])
def test_a_cut_at_any_offset_makes_no_difference(source):
    whole = described(finished(source))
    for at in range(len(source)):
        assert described(finished(source[:at], source[at:])) == whole


@quick
@given(sources, st.lists(st.floats(0, 1), max_size=12), st.booleans())
def test_any_text_in_any_deltas_gives_the_same_pieces(source, fractions, typed):
    offsets = sorted(int(fraction * len(source)) for fraction in fractions)
    deltas = [source[start:end] for start, end in zip([0, *offsets], [*offsets, None], strict=True)]

    assert texts(streaming(*deltas, typed=typed)) == texts(streaming(source, typed=typed))
    assert described(finished(*deltas, typed=typed)) == described(finished(source, typed=typed))


@quick
@given(sources, st.booleans())
def test_pieces_are_in_order_and_agree_with_what_they_share(source, typed):
    for document in (streaming(source, typed=typed), finished(source, typed=typed)):
        starts = [piece.start for piece in document.pieces]
        assert starts == sorted(set(starts))
        assert [document.index_at(start) for start in starts] == list(range(len(starts)))
        for piece in document.pieces:
            assert not piece.code or piece.code.stretches[piece.index] == piece.text
            assert not piece.table or len(piece.cells) <= len(piece.table.longest)


def test_no_raw_mark_flashes():
    for document in prefixes(REPLY):
        for piece in document.pieces:
            spans = [span for cell in document.spans(piece) for span in cell]
            prose = "".join(span.text for span in spans if not span.style & (Style.CODE | Style.MATH))
            assert not set(prose) & set("`" if piece.code else "*`~|#=<(-"), piece


def test_no_text_flashes_as_a_heading_or_in_the_wrong_list():
    for document in prefixes("Text\n- one\n- two\n10. three"):
        assert all(piece.kind is Kind.PARAGRAPH for piece in document.pieces)
        assert all("\n" not in text for text in texts(document))


@pytest.mark.parametrize(
    ("source", "last"),
    [
        ("a **b", Span("b", Style.BOLD)),
        ("a **b*", Span("b", Style.BOLD)),
        ("a ~~b *c ", Span("c", Style.STRIKE | Style.ITALIC)),
        ("a **`b", Span("b", Style.BOLD | Style.CODE)),
        ("a [b](https://c.te", Span("a b")),
        ("$$\nx^", Span("x^", Style.CODE)),
        ("it is $5", Span("it is $5")),
        ("42", Span("42")),
    ],
)
def test_what_is_open_at_the_end_shows_as_if_closed(source, last):
    document = streaming(source)
    assert document.spans(document.pieces[-1])[0][-1] == last


def test_marks_that_never_close_show_in_the_end():
    assert texts(finished("a **b `c")) == texts(streaming("a **b `c\n\n")) == ["a **b `c"]


def test_an_unchanged_piece_stays_the_same_object():
    before = []
    for document in prefixes(REPLY):
        for old, new in zip(before, document.pieces, strict=False):
            if (old.kind, old.start, old.text, old.cells) == (new.kind, new.start, new.text, new.cells):
                assert old is new or old.table is not new.table
        before = list(document.pieces)
    document.finish()
    assert document.pieces == before


def test_a_piece_is_never_changed_and_its_containers_last():
    document = streaming("> - one")
    piece = document.pieces[0]
    copy = replace(piece)

    document.feed(" more\n>\n>   two\n")

    assert (piece.text, piece.opens) == (copy.text, copy.opens)
    assert [later.nest for later in document.pieces] == [piece.nest, piece.nest]


def test_only_a_whole_link_definition_raises_the_revision():
    document = streaming("See [a].\n\n- b\n\n- c\n\n[a]: https://a.te")
    assert document.revision == 0

    document.feed("st\n")

    assert document.revision == 1
    assert document.spans(document.pieces[0])[0][1] == Span("a", link="https://a.test")


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("- item\n" * 9000, id="list"),
        pytest.param("|a|\n|-|\n" + "| row |\n" * 9000, id="table"),
        pytest.param("> quoted\n" * 9000, id="quote"),
        pytest.param("prose " * 12000, id="line"),
        pytest.param("```\n" + "code " * 12000, id="line of code"),
        pytest.param("|a|\n|-|\n" + "cell " * 12000, id="row"),
        pytest.param("$$\nx\n$$\n" * 9000, id="formulas"),
        pytest.param("$$\n" + "x + y\n" * 9000, id="open formula"),
    ],
)
def test_a_delta_touches_only_the_last_few_thousand_characters(source):
    document = streaming()
    fed = 0
    for delta in in_deltas(source, 500):
        before = list(document.pieces)
        document.feed(delta)
        settled = document.index_at(fed - 8000)
        assert document.pieces[:settled] == before[:settled]
        fed += len(delta)
    assert document.pieces[-1].start > fed - 4500
