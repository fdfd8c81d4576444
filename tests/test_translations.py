"""Everything that the window says is translated, and nothing that a model or a terminal is told."""

import ast
import asyncio
import os
import re
import subprocess
import sys

import polib
import pytest

from chatdesk import phrases
from chatdesk.files import isolation
from chatdesk.model import UserError
from chatdesk.phrases import CATALOGUES, english, tr
from tests.translations import MARKS, called, faults, modules, texts

ADVICE = "Run: python -m tests.translations"
ENGLISH = ("cli.py", "ask.py", "history.py", "terminal.py", "tools/folder/offers.py")  # a terminal, a model
TOLD = re.compile(
    r"(User|Write|Damaged|Exists|Skip|TooLarge)Error|Failure|_fail|Button|Dialog|Card|Line|Offer|Span|QLabel"
    r"|label|choice|check_box|text_area|confirm|ask_name|ask_path|say|offer|announce|set_caption|notify"
    r"|add(Action|Menu|Item)|set(Text|ToolTip|PlaceholderText|WindowTitle|Accessible\w+)"
)
NOT_FOR_TRANSLATION = re.compile(r"Markdown$|Ctrl\+|Authorization:|The setting |.*--[a-z]")

each_catalogue = pytest.mark.parametrize("path", sorted(CATALOGUES.glob("*.po")), ids=lambda path: path.stem)


def bare_texts(node, told=False):
    """The English outside `tr`, each with whether it is given to something that shows it."""
    if isinstance(node, ast.Constant | ast.JoinedStr):
        parts = (each.value for each in getattr(node, "values", [node]) if isinstance(each, ast.Constant))
        if re.search(
            r"\b[A-Z][a-z]+\b|[a-z]{2} [a-z]{2,} [a-z]",
            text := "{}".join(p for p in parts if isinstance(p, str)),
        ):
            yield text, told
    elif called(node) not in MARKS and not (isinstance(node, ast.Expr) and not called(node.value)):
        told = bool(TOLD.fullmatch(called(node))) if isinstance(node, ast.Call) else told
        for child in ast.iter_child_nodes(node):
            yield from bare_texts(child, told)


def bypasses(name, tree, known):
    """In `ui`, a sentence may also stand bare as the name of a command."""
    for text, told in bare_texts(tree):
        is_sentence = name.startswith("ui/") and re.match("[A-Z][a-z]+ [a-z]", text) and text not in known
        if (told or is_sentence) and not NOT_FOR_TRANSLATION.match(text):
            yield f"{name}: {text}"
    for node in ast.walk(tree):
        if called(node) in MARKS and not isinstance(node.args[0], ast.Constant):
            yield f"{name}: {ast.unparse(node)} needs a literal"


@pytest.fixture(scope="module")
def known():
    return dict(texts())


@pytest.fixture
def chinese():
    phrases.speak("zh_CN")
    yield
    phrases.speak("en")


@each_catalogue
def test_a_catalogue_is_complete_and_compiled(path, known):
    catalogue = polib.pofile(str(path))
    assert list(faults(catalogue, known)) == [], ADVICE
    assert catalogue.to_binary() == path.with_suffix(".mo").read_bytes(), ADVICE


def test_no_text_bypasses_the_catalogue(known):
    in_window = ((name, tree) for name, tree in modules() if name not in ENGLISH)
    assert [found for name, tree in in_window for found in bypasses(name, tree, known)] == []


@pytest.mark.parametrize(
    "code",
    [
        'Button("Save")',
        'raise UserError(f"{name} is not there.")',
        'hint = "Try once more"',
        'tr(f"Hello {name}")',
        "tr(title)",
    ],
)
def test_a_bypass_is_found(code):
    assert len(list(bypasses("ui/new.py", ast.parse(code), {"Save"}))) == 1


@pytest.mark.parametrize(
    ("fault", "entry"),
    [
        ("missing", {"msgid": "Other", "msgstr": "其他"}),
        ("empty", {"msgstr": " "}),
        ("fuzzy", {"flags": ["fuzzy"]}),
        ("obsolete", {"obsolete": True}),
        ("other fields", {"msgstr": "{}"}),
        ("other fields", {"msgstr": "{} / {}"}),
        ("other fields", {"msgstr": "{1:,} / {}"}),
    ],
)
def test_a_fault_of_a_catalogue_is_found(fault, entry):
    good = {"msgid": "{} of {:,}", "msgstr": "{1:,} 中的 {0}"}
    assert list(faults([polib.POEntry(**good)], ["{} of {:,}"])) == []
    assert f"{fault}: '{{}} of {{:,}}'" in faults([polib.POEntry(**good | entry)], ["{} of {:,}"])


def test_a_childs_error_arrives_in_our_language_and_can_be_put_back(chinese):
    with pytest.raises(UserError, match=r"^无法读取 \{a\}\.pdf") as raised:
        asyncio.run(isolation.run("chatdesk.files.pdf:examine", "{a}.pdf", b"%PDF-", ""))
    told = tr("Not sent: {}").format(raised.value)
    assert english(told) == "Not sent: Could not read {a}.pdf: it is damaged or incomplete."


def test_the_command_line_stays_english():
    command = [sys.executable, "-m", "chatdesk", "ask", "--base-url", "ftp://", "--model", "m", "Hello"]
    done = subprocess.run(command, env=os.environ | {"LANGUAGE": "zh_CN"}, capture_output=True, text=True)
    assert "That is not a web address" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not go by these variables")
@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh_CN"),
        ({"LANG": "zh"}, "zh_CN"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_SG.UTF-8"}, "zh_CN"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh-Hans"}, "zh_CN"),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": "de:zh_CN"}, "zh_CN"),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": "en"}, "en"),
        ({"LANG": "zh_TW.UTF-8"}, "en"),
        ({"LANG": "C"}, "en"),
    ],
)
def test_the_systems_language(variables, language):
    others = {name: value for name, value in os.environ.items() if not name.startswith(("LANG", "LC_"))}
    code = "from chatdesk.ui.language import of_system; print(of_system())"
    said = subprocess.check_output([sys.executable, "-c", code], env=others | variables, text=True)
    assert said.strip() == language
