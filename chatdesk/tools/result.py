"""What a tool call comes to."""

from dataclasses import dataclass, replace

from chatdesk.model import Media, UserError

TEXT_LIMIT = 100_000  # bytes of UTF-8


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    is_error: bool = False
    images: tuple[Media, ...] = ()
    dropped: int = 0  # characters that are gone from the end of the text


class ToolError(UserError):
    """A call or a server failed. The text is for the model and the user alike."""


def capped(result: Result) -> Result:
    """With valid Unicode, and no more of it than a model should be given."""
    text = result.text[:TEXT_LIMIT].encode(errors="replace")[:TEXT_LIMIT].decode(errors="ignore")
    if len(text) < (whole := len(result.text) + result.dropped):
        text += f"\n\n[Cut here: these are the first {len(text):,} of {whole:,} characters.]"
    return replace(result, text=text, dropped=0)
