"""Copying a selection or a table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatdesk.markup import copy_table, excerpt
from tests.markup.documents import finished, quick, sources, texts


def test_plain_text_keeps_markers_tex_cells_and_code():
    document = finished(
        "# Title\nSo **$x$** is\n$$y$$\n3. one\n   more\n   - [x] two\n"
        "```\n\t*a*\x1b\n```\n|a|b|\n|-|-|\n|c<br>d|e|"
    )
    assert excerpt(document)[0] == (
        "Title\n\nSo $x$ is\n\n$$y$$\n\n3. one\n   more\n   - ☑ two\n\n\t*a*\x1b\n\na\tb\nc d\te"
    )


@pytest.mark.parametrize(
    ("start", "end", "plain", "html"),
    [
        ((2, 0), (2, 3), "a 😀", "<p>a <strong>😀</strong></p>"),
        ((2, 6), (2, 3), "b $x$", "<p><strong>b</strong> $x$</p>"),
        ((2, 5), (17, 1), "  $x$\n- c", "<ul><li>$x$</li><li>c</li></ul>"),
        ((2, 6), (17, 2), "- cd", "<ul><li>cd</li></ul>"),
        ((17, -5), (10**6, 0), "- cd", "<ul><li>cd</li></ul>"),
        ((2, 1), (2, 1), "", ""),
    ],
)
def test_a_selection(start, end, plain, html):
    assert excerpt(finished("- a **😀b** $x$\n- cd"), start, end) == (plain, html)


def test_a_selection_of_cells():
    document = finished("|a|b|\n|-|-|\n|cc|dd|")
    assert excerpt(document, (0, 2), (12, 4))[0] == "b\ncc\td"


@pytest.mark.parametrize("opening", ["", "```\n"])
@pytest.mark.parametrize("text", ["a b " * 2000 + "c", "汉" * 5000, "line\n" * 500 + "end"], ids=len)
def test_a_selection_across_a_cut_shows_no_trace_of_it(opening, text):
    document = finished(opening + text)
    first, second = document.pieces[:2]
    length = len(texts(document)[0])

    assert excerpt(document)[0] == text
    assert (
        excerpt(document, (first.start, length), (second.start, 2))[0]
        == text[length:][: 2 + len(second.joint)]
    )


def test_typed_text_is_copied_as_typed():
    source = "  *one*\n\n\n" * 200 + "- two"
    assert excerpt(finished(source, typed=True))[0] == source


places = st.none() | st.tuples(st.integers(-5, 200), st.integers(-5, 50))


@quick
@given(sources, places, places)
def test_any_places_give_a_part_of_the_text(source, start, end):
    document = finished(source)
    assert set(excerpt(document, start, end)[0]) <= set(excerpt(document)[0])


@pytest.mark.parametrize(
    ("cell", "copied"),
    [
        ("=SUM(A1)", "'=SUM(A1)"),
        ("**+A1**", "'+A1"),
        ("-2+A1", "'-2+A1"),
        ("<br>@cmd", "' @cmd"),
        ("a<br>=b\tc", "a =b c"),
        ('"=A1"', '"""=A1"""'),
        ("-5", "-5"),
        ("+1,200.5%", "+1,200.5%"),
        ("$x$", "$x$"),
    ],
)
def test_a_copied_table_holds_no_formula(cell, copied):
    document = finished(f"text\n\n> | a | b |\n> |-|-|\n> | {cell} | c |")
    text, html = copy_table(document, document.pieces[1].table)

    assert text == f"a\tb\n{copied}\tc"
    assert html.startswith("<table>")
    assert ("<td>'" in html) == copied.startswith("'")
    assert "<br>" not in html
