"""JSON as people type it and VS Code saves it, with comments and trailing commas."""

import json
import re
from typing import Any

lazy from pygments.lexers import get_lexer_by_name
lazy from pygments.token import Comment, is_token_subtype

_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*"?)|,(?=\s*[]}])')


def loads(text: str, *, strict: bool = True) -> Any:
    """An error has the line and column of `text`. Not JSON5, which reads "C:\\Users" as "C:Users"."""
    try:
        return json.loads(text, strict=strict)
    except json.JSONDecodeError:
        plain = _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", blank_comments(text))
        return json.loads(plain, strict=strict)


def blank_comments(text: str) -> str:
    tokens = get_lexer_by_name("json").get_tokens_unprocessed(text)
    return "".join(
        re.sub(".", " ", piece) if is_token_subtype(kind, Comment) else piece for _, kind, piece in tokens
    )
