"""Apart from its own rules, chatdesk agrees with cmarkgfm."""

import re
from pathlib import Path

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import assume, given
from hypothesis import strategies as st

from chatdesk.markup import to_html
from tests.markup.documents import quick

REPLIES = Path(__file__).with_name("replies.txt").read_text("utf-8").split("%%%\n")
CORNERS = [
    "Setup\n=====\n\nFirst steps\n---\nRun it:\n\n    make all\n\n\tmake\ttest\n\n\nDone.",
    "> Quoted\nlazily continued.\n>\n> > Deeper\n> > - with\n> >   a list\n>\n> ```\n> code\n> ```\n\nOut.",
    "1. **Install**\n\n   ```sh\n   pip install x\n   ```\n\n   - on Linux\n   - on macOS\n2. Run\nit.",
    "- tight\n  - loose\n\n  - inside\n- again\n\n* other list\n+ and another\n\n1) a\n2) b",
    "-\ttab\n\n\tsecond paragraph\n\n\t\tcode\n-\n  late start",
    'See [the docs][Docs], [docs][] and [docs].\n\n[docs]: <https://a.test/b> "Title"\n[x]: http://c.test',
    "[a [b] `c]`](https://a.test/x_(y)?p=1&amp;q=\\_ 'T') and [a [b](http://b.test) c](d e)",
    "&copy; &#35; &#x1F600; &nosuch; &copy AT&T \\&amp; \\a \\# `` ` `` `  ` and ``a`",
    "***a** b* **c *d*** *e **f** g* **h*, _i_j_ __k l__ **m:** n ** o ** *(p)* **“q”**r",
    "Text\n| a | b |\n|:-|-:|\n| **c** | [d](http://d.test) |\ne\n> f\n\n| g |\n|-|-|",
    "# One #\n##\n####### seven\n## C# \\#\n* * *\n_ _ _\n~~~ py\n  ~~~~\n``` a ``` b",
    "Mail a.b+c@mail.test, or (see www.a.test/b?c=d). ~~Old **and** gone~~: https://a.test/b_c!",
]


def reference(source):
    html = cmarkgfm.markdown_to_html_with_extensions(
        source, Options.CMARK_OPT_HARDBREAKS, ["table", "strikethrough", "autolink"]
    )
    html = re.sub(r"(?s)(<pre>.*?</pre>)|\n", lambda match: match[1] or "", html)
    return re.sub(r' (align|title)="[^"]*"', "", html).replace(" />", ">").replace("&quot;", '"')


def looks(html):
    """Each character and block tag with the styles around it, whose order of nesting cannot be seen."""
    styles, seen = [], []
    for token in re.findall(r"<[^>]*>|[^<]", re.sub(r' value="\d+"', "", html)):
        if re.match(r"</(em|strong|del|code|a)>", token):
            styles.pop()
        elif re.match(r"<(em|strong|del|code|a)\b", token):
            styles.append(token)
        else:
            seen.append((token, set(styles)))
    return seen


def joined(parts, most, separator=""):
    return st.lists(parts, min_size=1, max_size=most).map(separator.join)


prefixes = joined(st.sampled_from(["", "", "> ", ">", "- ", "* ", "1. ", "1) ", "  ", "    ", "-   "]), 2)
bodies = st.sampled_from(
    ["a", "b c", "", "", "# h", "---", "===", "```", "~~~", "```py", "a | b\n:-|-", "1."]
)
blocks = joined(st.tuples(prefixes, bodies).map("".join), 6, "\n")
marks = ["*", "**", "***", "_", "__", "`", "``", " ~~é~~ ", "\\*", "&amp;", "[é](http://a.test)"]
inlines = joined(st.sampled_from([*marks, " ", " ", "é", ".", "(", '"', "\né"]), 12)


@pytest.mark.parametrize("source", REPLIES + CORNERS, ids=lambda source: source[:20])
def test_written_replies(source):
    assert looks(to_html(source)) == looks(reference(source))


@quick
@given(blocks)
def test_generated_blocks(source):
    assume(not re.search(r"(?s)1[.)].*\n[ >]+[-*]", source))  # such a bullet nests by a rule of our own
    assert looks(to_html(source + "\n")) == looks(reference(source + "\n"))


@quick
@given(inlines)
def test_generated_inline_text(source):
    assume(not re.search(r"\)\*+\(", source))  # a product, by a rule of our own
    assert looks(to_html("é " + source)) == looks(reference("é " + source))
