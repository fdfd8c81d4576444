"""Ways to build documents and to look at them, for the tests of Markdown."""

from hypothesis import settings
from hypothesis import strategies as st
from msgspec import to_builtins

from chatdesk.markup import Document, shown

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)

FRAGMENTS = [
    *(
        "word",
        "é",
        "汉字。",
        " ",
        "  ",
        "    ",
        "\t",
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\x02",
        "\ufffc",
    ),
    *("- ", "1. ", "> ", "# ", "- [x] ", "---", "===", "```", "```md\n", "~~~", "|", "|a|b|\n|-|-|\n"),
    *("*", "**", "_", "~~", "`", "$", "$$", "\\", r"\[", r"\]", r"\(", r"\)", "[", "]", "](", ")", "!"),
    *("[r]: http://a.test\n", "[r]", "https://b.test/c", "<br>", "&amp;", "&#97;"),
    *("Some words. " * 60, "x" * 1990, "line\n" * 13),
]
sources = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def streaming(*deltas, typed=False):
    document = Document(typed)
    for delta in deltas:
        document.feed(delta)
    return document


def finished(*deltas, typed=False):
    document = streaming(*deltas, typed=typed)
    document.finish()
    return document


def in_deltas(source, size):
    return [source[at : at + size] for at in range(0, len(source), size)]


def texts(document):
    return [shown(document.spans(piece)) for piece in document.pieces]


def described(document):
    return to_builtins(document.pieces)


def size(piece):
    return len(piece.text) + sum(map(len, piece.cells))
