"""Finds the language that a fence names, and loads its lexer off the calling thread."""

import re
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

lazy from pygments.lexer import ExtendedRegexLexer, LexerContext, RegexLexer
lazy from pygments.lexers import find_lexer_class, get_all_lexers

from chatdesk.markup.highlight import steps
from chatdesk.markup.highlight.colours import TokenKind

_ALIASES = {
    "cjs": "javascript",
    "cmd": "batch",
    "env": "bash",
    "jsonc": "json",
    "svelte": "html",
    "terminal": "console",
}
_GUESTS = {"script-content": "javascript", "style-content": "css"}  # by the state of HTML's lexer
_WARM_UP = "RUN a\n$ a\n>>> a\na:\n\ta\n"  # makes a lexer compile the lexers that it hands text to
_loader = ThreadPoolExecutor(1, thread_name_prefix="lexers")


class _Language(NamedTuple):
    title: str
    suffixes: list[str]


@lru_cache(maxsize=256)
def load_grammar(language: str) -> Future[steps.Grammar | None]:
    """The result is None for plain text, and for a language that Pygments does not know."""
    return _loader.submit(_grammar, _normal_name(language))


def file_suffix(language: str) -> str:
    """The suffix for a file in this language, such as ".py"."""
    name = _normal_name(language)
    found = _find(name)
    if found is None or not found.suffixes:
        return ".txt"
    return f".{name}" if f".{name}" in found.suffixes else found.suffixes[0]


def _normal_name(language: str) -> str:
    return re.split(r"[\s,:{]", language.strip(" {.}").lower(), maxsplit=1)[0]


def _find(name: str) -> _Language | None:
    return _languages().get(_ALIASES.get(name, name)) if name else None


@cache
def _languages() -> dict[str, _Language]:
    by_suffix: dict[str, _Language] = {}
    by_name: dict[str, _Language] = {}
    for title, names, patterns, _ in get_all_lexers(plugins=False):
        suffixes = [pattern[1:] for pattern in patterns if re.fullmatch(r"\*\.\w+", pattern)]
        language = _Language(title, suffixes)
        by_suffix |= {suffix[1:]: language for suffix in suffixes}
        by_name |= dict.fromkeys(names, language)
    return by_suffix | by_name


def _grammar(name: str) -> steps.Grammar | None:
    language = _find(name)
    if language is None or language.title == "Text only":
        return None

    lexer_class: Any = find_lexer_class(language.title)
    lexer = lexer_class(handlecodeblocks=False, startinline=True)
    list(lexer.get_tokens_unprocessed(_WARM_UP))
    if isinstance(lexer, ExtendedRegexLexer):
        context_class = getattr(sys.modules[lexer.__module__], f"{lexer_class.__name__}Context", LexerContext)
        return partial(steps.context_steps, lexer, context_class("", 0))
    if not isinstance(lexer, RegexLexer):
        return partial(steps.plain_steps, lexer)
    grammar = partial(steps.rule_steps, lexer)
    if lexer.name == "PHP":
        grammar = partial(steps.php_steps, grammar)
    guests = {state: _grammar(guest) for state, guest in _GUESTS.items() if state in lexer.tokens}
    if guests:
        return partial(steps.page_steps, grammar, {state: guest for state, guest in guests.items() if guest})
    if lexer_class.get_tokens_unprocessed is not RegexLexer.get_tokens_unprocessed:
        return partial(steps.renamed_steps, grammar, lru_cache(1024)(partial(_kind_of, lexer)))
    return grammar


def _kind_of(lexer: Any, word: str) -> TokenKind:
    return next((kind for _, kind, value in lexer.get_tokens_unprocessed(word) if value == word), ("Name",))
