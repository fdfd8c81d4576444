"""Colours a code block as it grows, at a cost that does not depend on its length.

Pygments lexes a text from its start. Here its rules are run one step at a time, so that lexing can resume
from a checkpoint, which trails the end by a line or two. All before the checkpoint is settled.
"""

from __future__ import annotations

import copy
import re
import signal
import sys
import threading
import time
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from enum import Enum, auto
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakValueDictionary

from chatdesk.markup.pieces import Code

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

_CALL_SECONDS = 0.0025  # after this, a call starts no further pass
_PASS_SECONDS = 0.025  # a pass that takes this long has blown up
_PASS_LENGTH = 400  # new characters in one pass
_MARGIN = 200  # the farthest that the checkpoint trails the end, unless a step is in its way
_LONG_STEP = 500  # a step this long gets a checkpoint inside it
_LOOK_BEHIND = 16

# Many rules match a comment or string only once it is closed, so each pass sees these after the text.
_CLOSERS = '\n*/ """ \'\'\' ` --> ]]> ]=] )"## *) -} #>\n"@\n\'@\n=end\n=cut\n```\n'
_HEREDOC = re.compile(r"<<[-~<]? ?['\"\\]?(\w+)")
_OPENING = re.compile(r"\s{0,100}.{0,100}\n?")


class Colour(Enum):
    KEYWORD = auto()
    FUNCTION = auto()
    STRING = auto()
    NUMBER = auto()
    COMMENT = auto()
    TAG = auto()
    INSERTED = auto()
    DELETED = auto()


Run = tuple[int, int, Colour]


class Highlighter:
    """The colours of one code block, lexed only as far as they are asked for."""

    def __init__(self, code: Code) -> None:
        self._code = code
        name = _normal_name(code.language)
        self._grammar = _load(name) if name else None
        self._failures = 0
        self._start_over()

    def colours(self, index: int) -> list[Run] | None:
        """The runs within a stretch: the same list for as long as they stay the same, or None if not yet."""
        if self._grammar and not self._grammar.done():
            return None
        grammar = self._grammar and self._grammar.result()
        if not grammar or self._failures > 1:  # one failure may be a pause of the garbage collector
            return _NO_RUNS
        self._follow_changes()
        goal = min(self._starts[index + 1] + _MARGIN, self._starts[-1])
        deadline = time.perf_counter() + _CALL_SECONDS
        while self._lexed < goal:
            if time.perf_counter() > deadline:
                return None
            try:
                with _watchdog.watching():
                    self._lex_more(grammar)
            except Exception:  # too slow, or a fault in one of some 600 lexers
                self._failures += 1
                return None
            self._failures = 0
        return self._answer(index)

    def _start_over(self) -> None:
        self._starts = array("L", [0, 0])  # of each stretch, and then the end of the last
        self._last = ""  # the last stretch, as last seen
        self._lexed = 0
        self._checkpoint = _Checkpoint()
        self._edges = array("L")  # the start and end of each run
        self._colours: list[Colour] = []
        self._answers: WeakValueDictionary[int, _Answer] = WeakValueDictionary()

    def _follow_changes(self) -> None:
        stretches = self._code.stretches
        index = len(self._starts) - 2
        now = "".join(stretches[index : index + 1])
        if not now.startswith(self._last):
            settled = self._last[: max(0, self._checkpoint.offset + 1 - self._starts[index])]
            if index > len(stretches) or not now.startswith(settled):
                self._start_over()
            self._lexed = self._checkpoint.offset
        self._starts.pop()
        for stretch in stretches[len(self._starts) - 1 :]:
            self._starts.append(self._starts[-1] + len(stretch))
        self._last = stretches[-1]

    def _lex_more(self, grammar: _Grammar) -> None:
        start, end = self._checkpoint.offset, min(self._lexed + _PASS_LENGTH, self._starts[-1])
        first = bisect_right(self._starts, start) - 1
        text = "".join(self._code.stretches[first : bisect_right(self._starts, end)])
        origin = self._starts[first]
        runs, self._checkpoint = _lex(grammar, self._checkpoint, text[start - origin : end - origin])
        self._lexed = end
        edges, colours = self._edges, self._colours
        while edges and edges[-2] >= start:
            del edges[-2:], colours[-1]
        if edges:
            edges[-1] = min(edges[-1], start)
        for left, right, colour in runs:
            if edges and edges[-1] == left and colours[-1] is colour:
                edges[-1] = right
            else:
                edges.extend((left, right))
                colours.append(colour)

    def _answer(self, index: int) -> list[Run]:
        answer = self._answers.get(index)
        if answer is not None and answer.is_settled:
            return answer
        start, end = self._starts[index : index + 2]
        edges = self._edges
        runs = [
            (max(edges[2 * i], start) - start, min(edges[2 * i + 1], end) - start, self._colours[i])
            for i in range(bisect_right(edges, start) // 2, (bisect_right(edges, end - 1) + 1) // 2)
            if start < end
        ]
        if answer is None or answer != runs:
            answer = self._answers[index] = _Answer(runs)
        answer.is_settled = end < self._checkpoint.offset
        return answer


def file_suffix(language: str) -> str:
    """The suffix for a file in this language, such as ".py"."""
    name = _normal_name(language)
    found = _loader.submit(_languages).result().get(_ALIASES.get(name, name))
    if found is None or not found.suffixes:
        return ".txt"
    return f".{name}" if f".{name}" in found.suffixes else found.suffixes[0]


class _Answer(list[Run]):
    """A list that can be held weakly, so that it is kept only while the caller could compare with it."""

    is_settled = False


_NO_RUNS: list[Run] = []


# One pass: from a checkpoint to the end of the text so far


class _Checkpoint(NamedTuple):
    offset: int = 0
    state: Any = None  # the grammar's own; None at the start
    behind: str = ""  # the text before the step to resume with, for rules that look behind
    opening: str = ""  # if `offset` is inside that step, its first line stands in for all of it so far


def _lex(grammar: _Grammar, checkpoint: _Checkpoint, tail: str) -> tuple[list[Run], _Checkpoint]:
    """The runs of `tail`, the text after the checkpoint, and the checkpoint for the next pass."""
    text = checkpoint.behind + checkpoint.opening + tail
    first, last = len(text) - len(tail), len(text)
    shift = checkpoint.offset - first
    horizon = max(text.rfind("\n", 0, len(text[: text.rfind("\n") + 1].rstrip())) + 1, last - _MARGIN)
    text += _CLOSERS + "".join(f"{word}\n" for word in _HEREDOC.findall(text))
    runs: list[Run] = []
    start, state, painted = len(checkpoint.behind), checkpoint.state, first
    for end, tokens, next_state in grammar(text, start, state):
        for left, kind, value in tokens:
            right = left + len(value)
            if colour := _colour(kind, text.startswith("(", right)):
                left, right = max(left, painted), min(right, end, last)
                if left < right:
                    runs.append((left + shift, right + shift, colour))
                    painted = right
        if start <= horizon < end:
            behind = text[max(0, start - _LOOK_BEHIND) : start]
            if start + _LONG_STEP < horizon and end >= last:
                cut = len(_without_half_escape(text[:horizon]))
                checkpoint = _Checkpoint(cut + shift, state, behind, _opening(text, start))
            elif start >= first:
                checkpoint = _Checkpoint(start + shift, state, behind)
        if end >= last:
            break
        start, state = end, next_state
    return runs, checkpoint


def _opening(text: str, start: int) -> str:
    line: str = _OPENING.findall(text, start)[0]
    return line if line.endswith("\n") else _without_half_escape(line) + " "


def _without_half_escape(text: str) -> str:
    backslashes = len(text) - len(text.rstrip("\\"))
    return text[: len(text) - backslashes % 2]


_COLOURS = {
    "Comment": Colour.COMMENT,
    "Comment.Preproc": Colour.KEYWORD,
    "Comment.PreprocFile": Colour.STRING,
    "Generic.Deleted": Colour.DELETED,
    "Generic.Heading": Colour.KEYWORD,
    "Generic.Inserted": Colour.INSERTED,
    "Generic.Prompt": Colour.COMMENT,
    "Generic.Subheading": Colour.FUNCTION,
    "Keyword": Colour.KEYWORD,
    "Literal.Number": Colour.NUMBER,
    "Literal.String": Colour.STRING,
    "Name.Builtin": Colour.FUNCTION,
    "Name.Builtin.Pseudo": None,
    "Name.Class": Colour.FUNCTION,
    "Name.Decorator": Colour.FUNCTION,
    "Name.Exception": Colour.FUNCTION,
    "Name.Function": Colour.FUNCTION,
    "Name.Tag": Colour.TAG,
    "Operator.Word": Colour.KEYWORD,
}


@cache
def _colour(kind: _TokenType, is_called: bool) -> Colour | None:
    for length in range(len(kind), 0, -1):
        if (name := ".".join(kind[:length])) in _COLOURS:
            return _COLOURS[name]
    return Colour.FUNCTION if is_called and kind[:1] == ("Name",) else None


# Grammars: each yields, from a position and a state, every step's end, its tokens and the state after it

_Token = tuple[int, "_TokenType", str]
_Step = tuple[int, Iterable[_Token], Any]
_Grammar = Callable[[str, int, Any], Iterator[_Step]]
_Stack = tuple[str, ...]
_ROOT = ("root",)
_END_OF_GUEST = re.compile(r"<\s*/\s*(?:script|style)\s*>", re.IGNORECASE)


def _rule_steps(lexer: Any, root: _Stack, text: str, position: int, stack: _Stack | None) -> Iterator[_Step]:
    """For a `RegexLexer`, whose state is its stack."""
    stack = stack or root
    while position < len(text):
        tokens: Iterable[_Token] = ()
        for matches, action, change in lexer._tokens[stack[-1]]:
            if match := matches(text, position):
                if action is not None:
                    tokens = [(position, action, match[0])] if _is_kind(action) else action(lexer, match)
                position, stack = match.end(), stack if change is None else _changed(stack, change)
                break
        else:
            position, stack = position + 1, root if text[position] == "\n" else stack
        yield position, tokens, stack


def _context_steps(lexer: Any, fresh: Any, text: str, position: int, context: Any) -> Iterator[_Step]:
    """For an `ExtendedRegexLexer` (YAML, Ruby), whose state is a context that its actions change."""
    context = context or fresh
    while position < len(text):
        context = _copied(context)
        context.text, context.pos, context.end = text, position, len(text)
        tokens: list[_Token] = []
        for matches, action, change in lexer._tokens[context.stack[-1]]:
            if match := matches(text, position):
                if _is_kind(action):
                    tokens, context.pos = [(position, action, match[0])], match.end()
                elif action is not None:
                    tokens = list(action(lexer, match, context))
                if change is not None:
                    context.stack = list(_changed(tuple(context.stack), change))
                break
        else:
            context.pos, context.stack = position + 1, ["root"] if text[position] == "\n" else context.stack
        position = context.pos
        yield position, tokens, context


def _page_steps(
    page: _Grammar, guests: dict[str, _Grammar], text: str, position: int, state: Any
) -> Iterator[_Step]:
    """For HTML, whose lexer would take a whole script or style sheet as one step."""
    outer, inner = state or (_ROOT, None)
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


def _renamed_steps(
    grammar: _Grammar, kind_of: Callable[[str], _TokenType], text: str, position: int, state: Any
) -> Iterator[_Step]:
    """For a lexer that, after its rules, picks keywords and built-in names out of plain names (C, Elixir)."""
    for end, tokens, after in grammar(text, position, state):
        yield (
            end,
            [(at, kind_of(word) if kind == ("Name",) else kind, word) for at, kind, word in tokens],
            after,
        )


def _plain_steps(lexer: Lexer, text: str, position: int, _state: None) -> Iterator[_Step]:
    """For a lexer that hides its state (JSON, consoles): it is taken to have none after a line or a comma."""
    tokens: list[_Token] = []
    for _, kind, value in lexer.get_tokens_unprocessed(text[position:]):
        tokens.append((position, kind, value))
        position += len(value)
        if value.endswith((",", "\n")) and not text.endswith("\\\n", 0, position):
            yield position, tokens, None
            tokens = []
    yield len(text), tokens, None


def _is_kind(action: object) -> bool:
    return isinstance(action, tuple)


def _changed(stack: _Stack, change: int | str | _Stack) -> _Stack:
    if isinstance(change, int):
        return stack[:change] or stack[:1]
    for name in [change] if isinstance(change, str) else change:
        stack = _changed(stack, -1) if name == "#pop" else (*stack, stack[-1] if name == "#push" else name)
    return stack


def _copied(context: Any) -> Any:
    twin = copy.copy(context)
    vars(twin).update({name: value[:] for name, value in vars(context).items() if isinstance(value, list)})
    return twin


# Finding and loading a language, off the calling thread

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


def _normal_name(language: str) -> str:
    return re.split(r"[\s,:{]", language.strip(" {.}").lower(), maxsplit=1)[0]


@cache
def _languages() -> dict[str, _Language]:
    from pygments.lexers import get_all_lexers

    by_suffix, by_name = {}, {}
    for title, names, patterns, _ in get_all_lexers(plugins=False):
        language = _Language(
            title, [pattern[1:] for pattern in patterns if re.fullmatch(r"\*\.\w+", pattern)]
        )
        by_suffix |= {suffix[1:]: language for suffix in language.suffixes}
        by_name |= dict.fromkeys(names, language)
    return by_suffix | by_name


@lru_cache(maxsize=256)
def _load(name: str) -> Future[_Grammar | None]:
    return _loader.submit(_grammar, name)


def _grammar(name: str) -> _Grammar | None:
    from pygments.lexer import ExtendedRegexLexer, LexerContext, RegexLexer
    from pygments.lexers import find_lexer_class

    language = _languages().get(_ALIASES.get(name, name))
    lexer_class = language and language.title != "Text only" and find_lexer_class(language.title)
    if not lexer_class:
        return None
    lexer = lexer_class(handlecodeblocks=False, startinline=True)
    list(lexer.get_tokens_unprocessed(_WARM_UP))
    if isinstance(lexer, ExtendedRegexLexer):
        context_class = getattr(sys.modules[lexer.__module__], f"{lexer_class.__name__}Context", LexerContext)
        return partial(_context_steps, lexer, context_class("", 0))
    if not isinstance(lexer, RegexLexer):
        return partial(_plain_steps, lexer)
    grammar = partial(_rule_steps, lexer, (*_ROOT, "php") if lexer.name == "PHP" else _ROOT)
    if guests := {
        state: guest for state in _GUESTS if state in lexer.tokens and (guest := _grammar(_GUESTS[state]))
    }:
        return partial(_page_steps, grammar, guests)
    if type(lexer).get_tokens_unprocessed is not RegexLexer.get_tokens_unprocessed:
        return partial(_renamed_steps, grammar, lru_cache(1024)(partial(_kind_of, lexer)))
    return grammar


def _kind_of(lexer: Lexer, word: str) -> _TokenType:
    from pygments.token import Name

    kinds = [kind for _, kind, value in lexer.get_tokens_unprocessed(word) if value == word]
    return kinds[0] if kinds else Name


class _Watchdog:
    """Ends a pass that takes too long. Only a signal can interrupt a regex, and only on the main thread."""

    def __init__(self) -> None:
        self._deadline: float | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._deadline = time.thread_time() + _PASS_SECONDS
        try:
            self._tick_every(_PASS_SECONDS / 4)
            yield
        finally:
            self._deadline = None
            self._tick_every(0)

    def _tick_every(self, seconds: float) -> None:
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            if seconds:
                signal.signal(signal.SIGVTALRM, self._check)
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)

    def _check(self, *_signal: object) -> None:
        if self._deadline is not None and time.thread_time() > self._deadline:
            raise TimeoutError


_watchdog = _Watchdog()
