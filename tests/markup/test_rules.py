"""Where chatdesk departs from CommonMark, to show what models mean."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from chatdesk.markup import FORMULA_MARK, Kind, Span, Style, to_html
from tests.markup.documents import described, finished, streaming, texts


def cut_off(source):
    document = streaming(source)
    document.finish(cut_off=True)
    return document


def math(tex):
    return f'<math display="inline">{tex}</math>'


def link(address, label=None):
    return f'<a href="{address}">{label or address}</a>'


@pytest.mark.parametrize(
    "source",
    [
        "2*3*4 and a*b*c",
        "x**2 + y**2",
        "(a+b)*(c+d)*(e+f)",
        "call __init__ or obj.__class_getitem__()",
        "~one~ and ~~~three~~~",
        "$5 or $10, $ 3 $, and $$ or $$$",
        "[^1]: https",
        "[1]: Smith",
        "[](x) and [missing][label]",
        "ftp://files.test and notes.md",
    ],
)
def test_what_only_looks_like_markup_is_text(source):
    assert to_html(source) == f"<p>{source}</p>"


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("one\ntwo\\\nthree<BR/>four", "one<br>two<br>three<br>four"),
        ("a lone \\ \nbackslash", "a lone \\ <br>backslash"),
        ("<i>x</i>", "&lt;i&gt;x&lt;/i&gt;"),
        ("*see 2*3*", "<em>see 2*3</em>"),
        ("**S**ingle __two words__", "<strong>S</strong>ingle <strong>two words</strong>"),
        ("**注意：**Python和*「斜体」*字", "<strong>注意：</strong>Python和<em>「斜体」</em>字"),
        (r"so $$a$$, \[b\], \(c\), $d$", f"so {math('a')}, {math('b')}, {math('c')}, {math('d')}"),
        ("$a `b$` c", "$a <code>b$</code> c"),
        ("$\\\nQ$", "$<br>Q$"),
        ("so $$ x\n$$", f"so {math('x')}"),
        ("Price: $$\nFood: `$$`\ngood", "Price: $$<br>Food: <code>$$</code><br>good"),
        ("![a cat](https://a.test/c.png) ![b](file:///b.png)", link("https://a.test/c.png", "a cat") + " b"),
        ("https://a.test/?$top=1&$skip=2", link("https://a.test/?$top=1&amp;$skip=2")),
        ("**https://a.test/b**了", f"<strong>{link('https://a.test/b')}</strong>了"),
        ("访问https://a.test了解", f"访问{link('https://a.test')}了解"),
        ("https://a.test/wiki/中文。", f"{link('https://a.test/wiki/中文')}。"),
        ("[https://a.test](https://b.test)", link("https://b.test", "https://a.test")),
        ("[![logo](https://a.test/l.png)](https://b.test)", link("https://b.test", "logo")),
        ("[x](JavaScript:go()) [y](&#106;avascript:go()) [z](//a.test)", "x y z"),
        ('[x](<https://a.test/"b c>)', link("https://a.test/&quot;b c", "x")),
    ],
)
def test_inline_text(source, html):
    assert to_html(source) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    ("source", "numbers"),
    [("1. a\n3. b\n2. c", [1, 3, 2]), ("1. a\n1. b\n\n1. c", [1, 2, 3]), ("1. a\n2. b\n1. c", [1, 2, 1])],
)
def test_items_keep_their_numbers_but_a_repeated_one_counts_on(source, numbers):
    assert [piece.nest[0].number for piece in finished(source).pieces] == numbers


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("2. a\n7. b", '<ol start="2"><li>a</li><li value="7">b</li></ol>'),
        ("Then:\n5. a", '<p>Then:</p><ol start="5"><li>a</li></ol>'),
        ("1. a\n  - b\n    c\n2. d", "<ol><li>a<ul><li>b<br>c</li></ul></li><li>d</li></ol>"),
        (
            "```markdown\n```sh\nls\n```\n```\nend",
            '<pre><code class="language-markdown">```sh\nls\n```\n</code></pre><p>end</p>',
        ),
        ("```text\n```sh\n```\nend", '<pre><code class="language-text">```sh\n</code></pre><p>end</p>'),
        ("Thus\nwe get \\[\nx\n=\n- y\n\\]", '<p>Thus<br>we get</p><math display="block">x\n=\n- y</math>'),
        ("- so $$\n  + x\n  $$", '<ul><li>so<math display="block">+ x</math></li></ul>'),
        ("Price: $$\n- a\n\nb", "<p>Price: $$</p><ul><li>a</li></ul><p>b</p>"),
        ("> $$\n> x\n> $$", '<blockquote><math display="block">x</math></blockquote>'),
        ("\\[ a \\\\[2pt]\nb \\] so", '<math display="block">a \\\\[2pt]\nb</math><p>so</p>'),
        ("$$\n\\begin{a}\n\n\\end{a}\n$$", '<math display="block">\\begin{a}\n\n\\end{a}</math>'),
        ("$$\n- a\n\n$$b$$", '<p>$$</p><ul><li>a</li></ul><math display="block">b</math>'),
        (
            "[a]: http://a.test\n[a]: http://b.test",
            f"<p>{link('http://a.test', 'a')}: {link('http://b.test')}</p>",
        ),
    ],
)
def test_blocks(source, html):
    assert to_html(source) == html


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `a | b` |", ["`a", "b`"]),
        ("| `a | b` | $|x|$ |", ["a | b", FORMULA_MARK]),
        ("| a | b | c | d |", ["a", "b", "c", "d"]),
        ("| a", ["a", ""]),
    ],
)
def test_a_row_loses_no_cell(row, cells):
    document = finished(f"| x | y |\n|---|--:|\n{row}")
    table = document.pieces[0].table

    assert texts(document)[1].split("\t") == cells
    assert table.alignments == ["left", "right", "left", "left"][: len(cells)]
    assert len(table.longest) == len(cells)


def test_a_norm_in_a_cell_keeps_its_double_bars():
    document = finished("| x |\n|-|\n| $\\|v\\|$ |")
    assert document.spans(document.pieces[1]) == [[Span(r"\|v\|", Style.MATH)]]


@pytest.mark.parametrize(
    ("source", "kind", "spans"),
    [
        ("-", Kind.PARAGRAPH, []),
        (">", Kind.PARAGRAPH, []),
        ("***", Kind.RULE, []),
        ("```\n```", Kind.CODE, [Span("")]),
    ],
)
def test_a_block_with_no_text_still_has_a_piece(source, kind, spans):
    document = finished(source)
    assert [(piece.kind, document.spans(piece)) for piece in document.pieces] == [(kind, [spans])]


def test_typed_text_is_shown_as_typed_but_for_its_code():
    prose = "# not *a* heading  \n\n    - $x$ &amp; "
    document = finished(f"{prose}`y`\n```py\n\tpass\n```\n> end", typed=True)

    assert [document.spans(piece) for piece in document.pieces] == [
        [[Span(prose), Span("y", Style.CODE)]],
        [[Span("\tpass")]],
        [[Span("> end")]],
    ]
    assert document.pieces[1].code.language == "py"


def test_a_code_span_in_typed_text_stays_on_its_line():
    source = "it`s\n\nthat`s"
    assert texts(finished(source, typed=True)) == [source]


def test_windows_line_ends_make_no_difference():
    source = "# a\n\n- b\n  c\n\n```\nd\n```\n|e|\n|-|\n"
    assert to_html(source.replace("\n", "\r\n")) == to_html(source)


@pytest.mark.parametrize("typed", [False, True])
def test_controls_show_as_stand_ins_and_joiners_are_kept(typed):
    hidden, stand_ins = "\x00\x02\x03\x1b\r\x7f\u2028\u202e\ufffc", "␀␂␃␛␍␡␤\ufffd\ufffd"
    kept = "👩\u200d💻\u200e\u200f"
    document = finished(f"`a` {hidden}{kept}\n```\n{hidden}{kept}\n```", typed=typed)

    assert texts(document) == [f"a {stand_ins}{kept}", stand_ins + kept]
    assert document.pieces[1].code.stretches == [f"{hidden}{kept}\n"]


def test_neither_an_entity_nor_a_forged_placeholder_gets_past_the_stand_ins():
    assert texts(finished("&#x202e;&#xfffc; `a` \x02klzzwxh:0000\x03")) == ["\ufffd\ufffd a ␂klzzwxh:0000␃"]


def test_threads_that_parse_at_once_keep_their_own_text_and_links():
    def parse(number):
        return to_html(f"[a]: https://a.test/{number}\n\n" + f"[a] `{number}` " * 300)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(parse, range(8)))
    finally:
        sys.setswitchinterval(interval)

    assert results == list(map(parse, range(8)))


@pytest.mark.parametrize("lead", ["", "So ", "So\n", "> ", "1. So ", "## So ", "a|b\n-|-\n| $5 | So "])
@pytest.mark.parametrize(
    "formula", [r"\(\int f\,d", r"$x \in \{1", r"\[ \frac{a}{", r"$$a \\ b", "\\(a\\,\\", r"$2\,\text{kg}"]
)
def test_a_formula_that_is_cut_off_keeps_every_backslash(lead, formula):
    assert texts(cut_off(lead + formula))[-1].endswith(formula)


@pytest.mark.parametrize("source", ["## So \\(a\\,b\n", "a|b\n-|-\n| $a\\,b | c", "a|b\n-|-\n|"])
def test_a_heading_or_cell_that_ended_before_the_cut_is_as_written(source):
    assert described(cut_off(source)) == described(finished(source))


def test_the_lines_of_a_formula_that_is_cut_off_are_not_read_as_markdown():
    formula = "\\[\n\\begin{cases} a\\,b \\\\\n- c\n=\n" + "x\n" * 9 + "y"
    assert texts(cut_off(f"So {formula}"))[0] == "So"
    assert "\n".join(texts(cut_off(f"So {formula}"))[1:]) == formula


@pytest.mark.parametrize(
    ("source", "html"),
    [
        (r"Run `find $DIR -exec rm {} \; -pr", r"Run <code>find $DIR -exec rm {} \; -pr</code>"),
        (r"`x`\(c \, d", r"<code>x</code> <code>\(c \, d</code>"),
        ("So \\(a \\, b\nmore \\; c", r"So <code>\(a \, b more \; c</code>"),
        (r"For $5, $x\,y", r"For $5, <code>$x\,y</code>"),
    ],
)
def test_only_what_is_cut_off_is_set_as_code(source, html):
    assert to_html(source, cut_off=True) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    "source",
    [
        r"It is in $HOME\bin",
        r"\(sic",
        r"$a\,b$ or $5",
        r"Set $HOME **first**, then \\server",
        r"Set $HOME as [here](http://a.test), then \\server",
        "A tick `",
    ],
)
def test_other_open_marks_at_the_end_are_not_set_as_code(source):
    assert described(cut_off(source)) == described(finished(source))


@pytest.mark.parametrize("lead", [r"Add $env:HOME\\bin", r"Escape \( and use \bword", "\\[See C:\\Users]\n"])
def test_a_whole_text_keeps_its_styles_after_what_only_looks_like_a_formula(lead):
    assert "<strong>this</strong>" in to_html(f"{lead} for **this**")


def test_the_collector_need_not_walk_the_pieces():
    document = finished("> 1. One\n\n| a |\n|---|\n\n```\ncode\n```")
    nodes = [node for piece in document.pieces for node in (piece, piece.code, piece.table, *piece.nest)]
    assert len(document.pieces) == 3 and not any(map(gc.is_tracked, nodes))


def test_the_slow_libraries_are_loaded_only_when_needed():
    script = """
import sys
from chatdesk import app, markup
from chatdesk.markup import highlight, math
assert not {"msgspec", "httpx", "chatdesk.tools", "chatdesk.providers.server"} & sys.modules.keys()
markup.to_html("# Plain words")
assert not {"markdown", "pygments", "ziamath", "latex2mathml"} & sys.modules.keys()
markup.warm_up()
assert "markdown" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
