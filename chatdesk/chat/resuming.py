"""What a new version takes over from a reply that broke off, so that no tool is run a second time."""

from typing import NamedTuple

from chatdesk.chat.composing import rounds_of
from chatdesk.model import Message, Outcome, Part, Round, ToolResult, text_of


class Inheritance(NamedTuple):
    parts: tuple[Part, ...] = ()
    rounds: tuple[Round, ...] = ()
    text: str = ""  # to go on from


def has_acted(parts: tuple[Part, ...]) -> bool:
    return any(isinstance(part, ToolResult) and not part.state.is_untouched for part in parts)


def inheritance(old: Message, *, goes_on: bool) -> Inheritance:
    """Retrying a reply that broke off keeps the tool rounds, and going on keeps the text after them too."""
    if not (goes_on or old.outcome in (Outcome.ERROR, Outcome.INTERRUPTED, Outcome.STOPPED)):
        return Inheritance()
    ends = [each.place + len(made) for each, made in rounds_of(old) if has_acted(made)]
    end = max(ends, default=0)
    rounds = tuple(each for each in old.rounds if each.place < end)
    return Inheritance(old.parts[:end], rounds, text_of(old.parts[end:]) * goes_on)
