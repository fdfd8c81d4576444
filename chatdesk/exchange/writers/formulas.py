"""Sets the TeX in rendered Markdown as MathML, which browsers draw with no script and no font to fetch."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from chatdesk.markup.math.tex import rewrite

_LONGEST = 5000
_FORMULA = re.compile(r'<math display="(block|inline)">([^<]*)</math>')
_MACRO = re.compile(r"\\(?:[a-z]*(?:command|def|environment)|let|DeclareMathOperator)\b")
_TAGS = {
    *("mi", "mn", "mo", "mtext", "mspace", "mstyle", "mphantom", "mfrac", "msqrt", "mroot"),
    *("msub", "msup", "msubsup", "mover", "munder", "munderover", "mtable", "mtr", "mtd"),
}
_PLAIN_ATTRIBUTES = {
    *("accent", "columnalign", "displaystyle", "fence", "form", "linethickness", "lspace", "mathvariant"),
    *("maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy", "width"),
}


def typeset(page: str) -> str:
    return _FORMULA.sub(_formula, page)


def _formula(found: re.Match[str]) -> str:
    """One that cannot be set shows its source, as does one with a macro, which may expand for ever."""
    display, tex = found[1], unescape(found[2])
    if len(tex) <= _LONGEST and not _MACRO.search(tex):
        try:
            body = "".join(map(_markup, convert_to_element(rewrite(tex), display=display)))
        except Exception:  # the converter has no one type for bad input
            pass
        else:
            source = f'<annotation encoding="application/x-tex">{found[2]}</annotation>'
            return f'<math display="{display}"><semantics><mrow>{body}</mrow>{source}</semantics></math>'
    return f"<pre>{found[2]}</pre>" if display == "block" else f"<code>{found[2]}</code>"


def _markup(element: Element) -> str:
    """Only known tags and attributes are written, as TeX can ask for links and styles."""
    text = unescape(element.text or "")
    if re.search(r"\\[A-Za-z]", text) or (element.tag == "mi" and text == "&"):
        raise ValueError(text)
    if element.get("notation", "box") != "box":  # not all browsers strike out, which would change the sense
        raise ValueError(element.tag)
    if element.get("class") in ("operator", "operator*"):
        return f"<mo>{escape(unescape(''.join(element.itertext())))}</mo>"
    tag = element.tag if element.tag in _TAGS else "mrow"
    attributes = "".join(f' {k}="{escape(v)}"' for k, v in element.items() if k in _PLAIN_ATTRIBUTES)
    return f"<{tag}{attributes}>{escape(text)}{''.join(map(_markup, element))}</{tag}>"
