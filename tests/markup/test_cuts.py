"""Long blocks and bad input come in small pieces, and the cuts leave no trace."""

import pytest

from chatdesk.markup import Kind, excerpt, to_html
from chatdesk.markup.cuts import LINE_SIZE, PIECE_SIZE
from chatdesk.markup.scanner import MAX_DEPTH
from chatdesk.markup.tables import MAX_COLUMNS
from tests.markup.documents import described, finished, in_deltas, size, texts


def test_lines_are_cut_at_a_line_end_past_600_characters():
    document = finished(("x" * 99 + "\n") * 21)
    assert [(piece.start, piece.index, piece.joint) for piece in document.pieces] == [
        (0, 0, None),
        (700, 1, "\n"),
        (1400, 2, "\n"),
    ]


@pytest.mark.parametrize(
    ("unit", "ending"), [("Two words. ", "words."), ("汉字很多。", "。"), ("words ", "words")]
)
def test_a_line_is_cut_after_a_sentence_or_else_at_a_space(unit, ending):
    source = unit * 2000
    document = finished(source)

    assert all(text.endswith(ending) for text in texts(document))
    assert all(source.startswith(piece.text, piece.start) for piece in document.pieces)


@pytest.mark.parametrize("grapheme", ["e\u0301\u0302", "👩🏽\u200d💻", "🇳🇴", "❤\ufe0f"])
@pytest.mark.parametrize("opening", ["x", "```\nxx"])
def test_no_cut_is_inside_a_grapheme(opening, grapheme):
    _, *others = texts(finished(opening + grapheme * 2500))
    assert others
    assert not any(text.replace(grapheme, "") for text in others)


@pytest.mark.parametrize(
    "unit",
    [
        "**A b. C d**",
        "`A b. C d`",
        "$a. b + c$",
        r"\(a. b + c\)",
        '[A b. C d](https://a.test "E f. G h")',
        "*A b.\nC d*",
        "`A b.\nC d`",
    ],
)
def test_no_cut_is_inside_a_construct(unit):
    inner = to_html(f"x {unit}").removeprefix("<p>").removesuffix("</p>")
    for shift in range(1, len(unit) + 4):
        html = to_html("y" * shift + f"x {unit} " * 300)
        assert html == f"<p>{'y' * shift}{' '.join([inner] * 300)}</p>"


def test_code_is_cut_every_eight_lines_and_joins_to_its_exact_text():
    code = "a\n\n\tb\n" * 9 + "c" * 9000 + "\nd\n"
    document = finished(f"```\n{code}```")
    stretches = document.pieces[0].code.stretches

    assert [stretch.count("\n") for stretch in stretches[:4]] == [8, 8, 8, 3]
    assert stretches == [piece.text for piece in document.pieces]
    assert "".join(stretches) == code
    assert to_html(f"```\n{code}```") == f"<pre><code>{code}</code></pre>"


def test_a_huge_heading_or_cell_is_whole_in_html():
    words = " ".join(["word"] * 3000)
    assert to_html(f"# {words}") == f"<h1>{words}</h1>"
    assert f"<tr><td>{words}</td><td>{words}</td><td>c</td></tr>" in to_html(
        f"a|b|c\n-|-|-\n| {words} | {words} | c |"
    )


BAD_INPUT = {
    "brackets": "[" * 10_000,
    "stars": "a" + "*" * 10_000,
    "openers": "*a " * 5000 + "b",
    "links": "[a](" * 2000,
    "titles": '[a](b "' * 2000,
    "backticks": "a" + "`" * 10_000,
    "dollars": "$" * 10_000,
    "huge formula": "$$" + "x+" * 10_000,
    "megabyte line": "x" * 1_000_000,
    "combining marks": "a" + "\u0301" * 10_000,
}


@pytest.mark.parametrize("source", BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_is_shown_as_text_in_small_pieces(source):
    document = finished(*in_deltas(source, 777))

    assert max(map(size, document.pieces)) <= PIECE_SIZE
    assert excerpt(document)[0] == source
    assert described(document) == described(finished(source))


def test_deep_emphasis_does_not_recurse():
    assert to_html("*" * 900 + "a" + "*" * 900) == "<p><strong>a</strong></p>"


@pytest.mark.parametrize("marker", [">", "- ", "1. "])
def test_nesting_past_the_limit_is_flat(marker):
    document = finished(marker * 1000 + "deep")
    assert {len(piece.nest) for piece in document.pieces} == {MAX_DEPTH}
    assert excerpt(document)[0].endswith(marker * (1000 - MAX_DEPTH) + "deep")


def test_a_formula_that_never_closes_leaves_the_rest_alone():
    document = finished("\\[\n" + "- item\n" * 1000)
    assert texts(document) == ["["] + ["item"] * 1000


def test_a_table_may_have_200_columns():
    document = finished("| heading " * 200 + "|\n" + "|---" * 200 + "|\n" + "| cell " * 200 + "|")
    assert [(piece.kind, len(piece.cells)) for piece in document.pieces] == [(Kind.ROW, 200)] * 2


def test_a_row_of_endless_cells_keeps_them_all_within_bounds():
    document = finished("|a|\n|-|\n" + "|b" * 20_000)

    assert len(document.pieces[0].table.longest) == MAX_COLUMNS
    assert max(map(size, document.pieces)) <= LINE_SIZE
    assert "".join(texts(document)).count("b") == 20_000
