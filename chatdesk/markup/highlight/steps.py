"""Runs Pygments' rules one step at a time, so that lexing can resume. Pygments itself always starts afresh.

From a position and a state, a grammar yields each step's end, its tokens and the state after it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any

from chatdesk.markup.highlight.colours import TokenKind

Token = tuple[int, TokenKind, str]
Step = tuple[int, Iterable[Token], Any]
Grammar = Callable[[str, int, Any], Iterator[Step]]
Stack = tuple[str, ...]

ROOT = ("root",)
_MAX_DEPTH = 100
_END_OF_GUEST = re.compile(r"<\s*/\s*(?:script|style)\s*>", re.IGNORECASE)


def rule_steps(lexer: Any, text: str, position: int, stack: Stack | None) -> Iterator[Step]:
    """For a `RegexLexer`, whose state is its stack."""
    stack = stack or ROOT
    while position < len(text):
        tokens: Iterable[Token] = ()
        for matches, action, change in lexer._tokens[stack[-1]]:
            if match := matches(text, position):
                if isinstance(action, tuple):
                    tokens = [(position, action, match[0])]
                elif action:
                    tokens = action(lexer, match)
                position, stack = match.end(), stack if change is None else _changed(stack, change)
                break
        else:
            position, stack = position + 1, ROOT if text[position] == "\n" else stack
        yield position, tokens, stack


def context_steps(lexer: Any, fresh: Any, text: str, position: int, context: Any) -> Iterator[Step]:
    """For an `ExtendedRegexLexer` (YAML, Ruby), whose state is a context that its actions change."""
    context = context or fresh
    while position < len(text):
        context = _copied(context)
        context.text, context.pos, context.end = text, position, len(text)
        tokens: list[Token] = []
        for matches, action, change in lexer._tokens[context.stack[-1]]:
            if match := matches(text, position):
                if isinstance(action, tuple):
                    tokens, context.pos = [(position, action, match[0])], match.end()
                elif action:
                    tokens = list(action(lexer, match, context))
                if change is not None:
                    context.stack = list(_changed(tuple(context.stack), change))
                break
        else:
            context.pos, context.stack = position + 1, ["root"] if text[position] == "\n" else context.stack
        position = context.pos
        yield position, tokens, context


def page_steps(
    page: Grammar, guests: dict[str, Grammar], text: str, position: int, state: Any
) -> Iterator[Step]:
    """For HTML, whose lexer would take a whole script or style sheet as one step."""
    outer, inner = state or (ROOT, None)
    while position < len(text):
        if guest := guests.get(outer[-1]):
            closing = _END_OF_GUEST.search(text, position)
            for end, tokens, stack in guest(text[: closing.start()] if closing else text, position, inner):
                yield end, tokens, (outer, stack)
                position = end
        for end, tokens, stack in page(text, position, outer):
            yield end, tokens, (stack, None)
            position, outer, inner = end, stack, None
            if stack[-1] in guests:
                break


def php_steps(grammar: Grammar, text: str, position: int, stack: Stack | None) -> Iterator[Step]:
    """For PHP, of which a snippet often lacks its opening tag."""
    return grammar(text, position, stack or (ROOT if text.startswith("<") else (*ROOT, "php")))


def renamed_steps(
    grammar: Grammar, kind_of: Callable[[str], TokenKind], text: str, position: int, state: Any
) -> Iterator[Step]:
    """For a lexer that, after its rules, picks keywords and built-in names out of plain names (C, Elixir)."""
    for end, tokens, after in grammar(text, position, state):
        renamed = [(at, kind_of(word) if kind == ("Name",) else kind, word) for at, kind, word in tokens]
        yield end, renamed, after


def plain_steps(lexer: Any, text: str, position: int, _state: None) -> Iterator[Step]:
    """For a lexer that hides its state (JSON, consoles): it is taken to have none after a line or a comma."""
    tokens: list[Token] = []
    for _, kind, value in lexer.get_tokens_unprocessed(text[position:]):
        tokens.append((position, kind, value))
        position += len(value)
        if value.endswith((",", "\n")) and not text.endswith("\\\n", 0, position):
            yield position, tokens, None
            tokens = []
    yield len(text), tokens, None


def _changed(stack: Stack, change: int | str | Stack) -> Stack:
    if isinstance(change, int):
        return stack[:change] or stack[:1]
    for name in [change] if isinstance(change, str) else change:
        stack = _changed(stack, -1) if name == "#pop" else (*stack, stack[-1] if name == "#push" else name)
    return stack[-_MAX_DEPTH:]


def _copied(context: Any) -> Any:
    twin = copy(context)
    vars(twin).update({name: value[:] for name, value in vars(context).items() if isinstance(value, list)})
    return twin
