"""Code that arrives in deltas gets the colours that Pygments gives the whole text, at a flat cost."""

import re
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.lexers import get_lexer_by_name

from chatdesk.markup import Code
from chatdesk.markup.highlight import Colour, Highlighter, file_suffix, highlighter
from chatdesk.markup.highlight.colours import colour_of
from chatdesk.markup.highlight.languages import load_grammar
from chatdesk.markup.highlight.passes import lex
from tests.markup.documents import finished, quick, streaming

SAMPLES = dict(
    re.findall(r"(?s)````(\w+)\n(.*?)````", Path(__file__).with_name("samples.md").read_text("utf-8"))
)


def expected(language, text):
    """The colour of each visible character, from one run of Pygments over the whole text."""
    colours = []
    for _, kind, value in get_lexer_by_name(language).get_tokens_unprocessed(text):
        colours += [colour_of(kind, text.startswith("(", len(colours) + len(value)))] * len(value)
    return visible(text, colours)


def visible(text, colours):
    return [pair for pair in zip(text, colours, strict=True) if not pair[0].isspace()]


def runs_of(lighter, index):
    while (runs := lighter.colours(index)) is None:
        pass
    return list(runs)


def painted(lighter, code):
    colours = []
    for index, stretch in enumerate(code.stretches):
        paint = [None] * len(stretch)
        for start, end, colour in runs_of(lighter, index):
            paint[start:end] = [colour] * (end - start)
        colours += paint
    return visible("".join(code.stretches), colours)


def streamed(language, text, sizes):
    """The colours in the end, when the last stretch is shown after each delta."""
    load_grammar(language).result()
    document = streaming(f"````{language}\n")
    code = document.pieces[0].code
    lighter = Highlighter(code)
    at, sizes = 0, cycle(sizes)
    while at < len(text):
        document.feed(text[at : (at := at + next(sizes))])
        runs_of(lighter, document.pieces[-1].index)
    document.finish()
    return painted(lighter, code)


@pytest.fixture
def passes(monkeypatch):
    """The length of the text in each pass."""
    lengths = []

    def counted(grammar, checkpoint, tail):
        lengths.append(len(checkpoint.opening) + len(tail))
        return lex(grammar, checkpoint, tail)

    monkeypatch.setattr(highlighter, "lex", counted)
    return lengths


@pytest.mark.parametrize("size", [3, 10_000])
@pytest.mark.parametrize("language", SAMPLES)
def test_a_sample_gets_the_colours_of_the_whole_text(language, size):
    text = SAMPLES[language]
    assert streamed(language, text, [size]) == expected(language, text)


@settings(quick, max_examples=60)
@given(st.sampled_from(list(SAMPLES)), st.lists(st.integers(1, 300), min_size=1, max_size=8))
def test_any_deltas_give_the_same_colours(language, sizes):
    text = SAMPLES[language] * 2
    assert streamed(language, text, sizes) == expected(language, text)


LONG = {
    "lines": ("python", "", "total = add(total, 1)  # more\n", ""),
    "long lines": ("python", "", "x = 1; " * 100 + "\n", ""),
    "one line": ("javascript", "", 'f("a", 1); ', "\n"),
    "one line of data": ("json", "[", '{"a": 1}, ', "2]\n"),
    "docstring": ("python", '"""\n', "if it's 1\n", '"""\nx = 1\n'),
    "comment": ("c", "/*\n", "int a = 1;\n", "*/\nint b;\n"),
    "string": ("javascript", 'x = "', 'if \\" 1 ', '"; y = 2\n'),
    "here document": ("bash", "cat <<END\n", "if 1\n", "END\necho 1\n"),
    "script": ("html", "<script>\n", "let a = 1; /* b\n c */\n", "</script><p>\n"),
    "block of text": ("yaml", "a: |\n", "  b: 1\n", "c: 2\n"),
}


@pytest.mark.parametrize(("language", "opening", "unit", "closing"), LONG.values(), ids=LONG)
def test_a_delta_is_lexed_with_little_of_what_came_before(passes, language, opening, unit, closing):
    text = opening + unit * (5000 // len(unit)) + closing

    assert streamed(language, text, [97]) == expected(language, text)
    assert max(passes) < 1200
    assert len(passes) < 1.1 * len(text) / 97


def test_only_as_much_is_lexed_as_is_asked_for(passes):
    load_grammar("python").result()
    lighter = Highlighter(finished("```python\n" + "x = 1\n" * 10_000).pieces[0].code)

    assert runs_of(lighter, 0)[0] == (4, 5, Colour.NUMBER)
    assert sum(passes) < 1000
    assert lighter.colours(800) is None


def test_an_unfinished_line_that_is_taken_back_leaves_no_colour():
    load_grammar("python").result()
    code = Code("python", ["a\n'''" + "b" * 900 + "\n"])
    lighter = Highlighter(code)
    runs_of(lighter, 0)

    code.stretches[0] = "a\n1\n"

    assert runs_of(lighter, 0) == [(2, 3, Colour.NUMBER)]


@pytest.mark.parametrize("unit", ["(", "{", '"', "\\", "/*", "<", "`${", "a ", " ", "<<a ", "\x00\u202e😀"])
@pytest.mark.parametrize("language", ["python", "javascript", "cpp", "bash", "html", "yaml", "json"])
def test_hostile_code_gets_runs_in_order_and_within_its_stretch(language, unit):
    load_grammar(language).result()
    code = finished(f"````{language}\n" + unit * (2100 // len(unit))).pieces[0].code
    lighter = Highlighter(code)
    for index, stretch in enumerate(code.stretches):
        edges = [0, *(edge for run in runs_of(lighter, index) for edge in run[:2]), len(stretch)]
        assert edges == sorted(edges)


@pytest.mark.skipif(sys.platform == "win32", reason="only a signal can interrupt a regex")
def test_a_rule_that_never_ends_leaves_the_rest_plain(monkeypatch):
    def stuck(grammar, checkpoint, tail):
        re.search(r"(z+)+!", tail)
        return lex(grammar, checkpoint, tail)

    monkeypatch.setattr(highlighter, "lex", stuck)
    load_grammar("python").result()
    code = finished("```python\n" + "x = 1\n" * 240 + "z" * 99 + " = 1").pieces[0].code
    lighter = Highlighter(code)

    assert runs_of(lighter, len(code.stretches) - 1) == []
    assert runs_of(lighter, 0)


def test_php_needs_no_opening_tag():
    assert runs_of(Highlighter(Code("php", ["echo 1;\n"])), 0) == [
        (0, 4, Colour.KEYWORD),
        (5, 6, Colour.NUMBER),
    ]


@pytest.mark.parametrize("language", ["", "text", "no-such-language", "../os"])
def test_plain_text_has_no_colours(language):
    assert runs_of(Highlighter(Code(language, ["if 1\n"])), 0) == []


@pytest.mark.parametrize(
    ("language", "suffix"),
    [
        ("Python", ".py"),
        ("{.python}", ".py"),
        ("python:app.py", ".py"),
        ("rust,ignore", ".rs"),
        ("yml", ".yml"),
        ("c++", ".cpp"),
        ("jsonc", ".json"),
        ("", ".txt"),
        ("../x", ".txt"),
    ],
)
def test_a_language_gives_a_file_its_suffix(language, suffix):
    assert file_suffix(language) == suffix


def test_only_the_lexer_that_is_needed_is_imported():
    script = """
import sys
from chatdesk.markup.highlight.languages import load_grammar
load_grammar("").result()
assert "pygments" not in sys.modules
load_grammar("go").result()
assert {name.split(".")[-1] for name in sys.modules if ".lexers." in name} == {"_mapping", "go"}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
