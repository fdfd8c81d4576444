"""Rewrites TeX as models write it into the TeX that latex2mathml reads correctly."""

import re
from collections.abc import Callable

from chatdesk.markup.math.formula import UnsupportedError

_GROUP = r"\{((?:\\.|[^{}\\]|\{(?:\\.|[^{}\\])*\})*)\}"  # an argument, with one more level of braces
_ROW_PARTS = re.compile(r"\\begin\b|\\end\b|\\\\|\\.|[{}&]", re.DOTALL)
_TEXT = re.compile(rf"\\(text(?:bf|it|rm|sf|tt|up|normal)?|mbox|hbox|emph)\s*{_GROUP}")
_TEXT_PARTS = re.compile(r"(?<!\\)\$(.*?)\$|\\\((.*?)\\\)|(\\[a-zA-Z]+(?:\{[^{}]*\})?)")
_TEXT_SIGNS = {r"\{": "&#x7B;", r"\}": "&#x7D;", "{": "", "}": "", "~": " ", "-": "\u2010", "--": "–"}

_ALIGNED = ["align", "aligned", "alignat", "alignedat", "eqnarray", "flalign", "split"]
_FENCES = {"p": ("(", ")"), "b": ("[", "]"), "B": (r"\{", r"\}"), "v": ("|", "|"), "V": (r"\|", r"\|")}
_ENVIRONMENTS = {  # what begins each, and what ends it
    **dict.fromkeys(_ALIGNED, (r"\begin{align*}", r"\end{align*}")),
    **dict.fromkeys(["gather", "gathered", "multline", "matrix"], (r"\begin{matrix}", r"\end{matrix}")),
    **dict.fromkeys(["equation", "displaymath"], ("", "")),
    **dict.fromkeys(["cases", "dcases"], (r"\left\{\begin{array}{l}", r"\end{array}\right.")),
    "rcases": (r"\left.\begin{array}{l}", r"\end{array}\right\}"),
    "array": (r"\begin{array}", r"\end{array}"),
    "smallmatrix": (r"\begin{smallmatrix}", r"\end{smallmatrix}"),
    **{
        f"{letter}matrix": (rf"\left{left}\begin{{matrix}}", rf"\end{{matrix}}\right{right}")
        for letter, (left, right) in _FENCES.items()
    },
}
_COMMANDS = {
    **dict.fromkeys(["nonumber", "notag", "nolimits", "allowbreak", "displaybreak"], ""),
    **dict.fromkeys(["hline", "hdashline"], r"\class{hline}{}"),
    **{letter: rf"\mathbb{{{letter}}}" for letter in "CNQRZ"},
    "AA": r"\text{Å}",
    "bm": r"\boldsymbol",
    "cfrac": r"\dfrac",
    "colon": r"{:}\;",
    "degree": r"^\circ",
    "iff": r"\;\Longleftrightarrow\;",
    "impliedby": r"\;\Longleftarrow\;",
    "implies": r"\;\Longrightarrow\;",
    "newline": r"\\",
    "textsc": r"\text",
}
_LENGTH = r"\\(?:hspace|[hm]skip|m?kern|rule)[^a-z]*\w+(?:\}\{[^}]*)?"
_UNITS = "in|mm|cm|pt|em|ex|pc|bp|dd|cc|sp|mu"


def _environment(found: re.Match[str]) -> str:
    if found[2] not in _ENVIRONMENTS:
        raise UnsupportedError(f"unknown: {found[0]}")
    return _ENVIRONMENTS[found[2]][found[1] == "end"]


def _array(found: re.Match[str]) -> str:
    r"""Latex2mathml misplaces rules, so they pass through it as marks: here and for \hline."""
    columns = re.sub(r"@\{[^{}]*\}| ", "", found[1]).replace(":", "|")
    return rf"\begin{{array}}{{{columns.replace('|', '')}}}\class{{{columns}}}{{}}"


def _operator(found: re.Match[str]) -> str:
    """Latex2mathml reads only names of plain letters."""
    name = re.sub(r"\\[,;: ]", "\u2009", found[2]).replace(" ", "")
    return rf"\class{{operator{found[1]}}}{{\text{{{name}}}}}"


_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(\\.)|(?<!\d)%.*|(%)", lambda found: found[1] or (r"\%" if found[2] else "")),  # "50%" is no comment
    (r"\s+", " "),
    (r"\\\\\*?(?:\[ ?-?[\d.]+ ?[a-z]{2} ?\])?", r"\\\\ "),
    (rf"\\label ?{_GROUP}", ""),
    (rf"\\tag\* ?{_GROUP}", r"\\qquad\\text{\1}"),
    (rf"\\tag ?{_GROUP}", r"\\qquad\\text{(\1)}"),
    (r"(\\begin ?\{align(?:ed)?at\*?\}) ?\{\d+\}", r"\1"),
    (r"\\(begin|end) ?\{(\w+)\*?\}", _environment),
    (rf"\\begin\{{array\}} ?{_GROUP}", _array),
    (r"\\\\|\\([a-zA-Z]+)", lambda found: _COMMANDS.get(found[1], found[0])),
    (r"\\not ?([=<>])", lambda found: {"=": r"\neq ", "<": r"\nless ", ">": r"\ngtr "}[found[1]]),
    (r"\\operatorname(\*?) ?\{((?:[\w -]|\\[,;: ])+)\}", _operator),
    (rf"\\textcolor ?{_GROUP} ?{_GROUP}", r"{\\color{\1}\2}"),
    (r"(\\math[a-z]+)\{", r"\1 {"),  # else a single letter is looked up as a symbol, and loses its style
    # Outside a length, "2ex" is a product.
    (rf"({_LENGTH})|(\d)(?= ?(?:{_UNITS}))", lambda found: found[1] or found[2] + "{}"),
]


def rewrite(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = re.sub(pattern, replacement, tex)
    return _with_rows(_TEXT.sub(_plain_text, tex).lstrip())


def _plain_text(command: re.Match[str]) -> str:
    """Moves math and commands out of a text command, which would show them as their source."""

    def as_text(text: str) -> str:
        text = re.sub(r"\\[,;:! ]", " ", text)
        text = re.sub(r"\\[{}%$#&_]|--|[{}~-]", lambda sign: _TEXT_SIGNS.get(sign[0], sign[0][-1]), text)
        return rf"\{command[1]}{{{text}}}" if text else ""

    parts = _TEXT_PARTS.split(command[2])
    pieces = (
        as_text(part) if i % 4 == 0 else _TEXT.sub(_plain_text, part or "") for i, part in enumerate(parts)
    )
    return "{" + " ".join(pieces) + "}"


def _with_rows(tex: str) -> str:
    """Puts rows and columns that are outside any environment into one, and checks that all is closed."""
    depth, outside = 0, set()
    for part in _ROW_PARTS.findall(tex):
        depth += (part in ("{", r"\begin")) - (part in ("}", r"\end"))
        if depth < 0:
            break
        if depth == 0:
            outside.add(part)
    if depth:
        raise UnsupportedError("unbalanced braces")
    if outside & {"&", r"\\"}:
        name = "align*" if "&" in outside else "matrix"
        return rf"\begin{{{name}}}{tex}\end{{{name}}}"
    return tex
