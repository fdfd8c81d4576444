"""What a tool call comes to."""

from dataclasses import dataclass

from chatdesk.model import Media

TEXT_LIMIT = 100_000  # bytes of UTF-8


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    is_error: bool = False
    images: tuple[Media, ...] = ()


class ToolError(Exception):
    """A call or a server failed. The text is for the model and the user alike."""


def capped(text: str) -> str:
    """Valid Unicode, and no more of it than a model should be given."""
    kept = text[:TEXT_LIMIT].encode(errors="replace")[:TEXT_LIMIT].decode(errors="ignore")
    if len(kept) == len(text):
        return kept
    return f"{kept}\n\n[Cut here: these are the first {len(kept):,} of {len(text):,} characters.]"
