"""A message in the words that a screen reader says."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from chatdesk.chat.reply import MORE_ROUNDS, Reply
from chatdesk.model import Attachment, Message, Reasoning, Role, Text, ToolCall, ToolResult
from chatdesk.ui.transcript.clipboard import plain_text
from chatdesk.ui.transcript.rows import cards, notes
from chatdesk.ui.words import model_name, tr

MOST = 4000  # characters of a message, which is some minutes of speech
_MOST_ARGUMENTS = 500

_plain = lru_cache(4)(plain_text)  # readers ask again and again while a reply grows


def message_text(message: Message, *, live: bool) -> str:
    speakers = {Role.USER: tr("You"), Role.SYSTEM: tr("System prompt")}
    speaker = speakers.get(message.role) or model_name(message.model) or tr("Reply")
    ending = [tr("Still writing…")] if live else [*notes.ending(message), message.notes]
    lines = filter(None, [*_parts(message, live=live), *ending])
    return tr("{}: {}").format(speaker, "\n".join(lines))


def details(message: Message, count: int) -> str:
    facts = [tr("Message {} of {}").format(message.depth + 1, count)]
    facts += [tr("Version {} of {}").format(message.version, message.versions)] * (message.versions > 1)
    facts += [tr("Pinned message")] * message.pinned + [tr("New context from here")] * message.ends_context
    return ". ".join(facts)


def question(reply: Reply, place: int, keys: list[str]) -> str:
    """`keys` allow and deny."""
    if place == MORE_ROUNDS:
        asked = notes.rounds_text()
    else:
        call = reply.calls[place]
        asked = tr("May the model run {}? Arguments: {}").format(
            call.name[:200], _cut(call.arguments, _MOST_ARGUMENTS)
        )
    return "\n".join([asked] + [tr("{} allows it, and {} denies it.").format(*keys)] * all(keys))


def _parts(message: Message, *, live: bool) -> Iterator[str]:
    room = MOST
    for part, after in pairwise((*message.parts, None)):
        if room <= 0:
            yield _goes_on()
            return
        match part:
            case Text(text):
                yield _plain(text[:room], message.role, cut_off=message.is_cut_off)
                if len(text) > room:
                    yield _goes_on()
                    return
                room -= len(text)
            case Reasoning():
                yield notes.fold_title(part, live=live and not after)
            case ToolCall(name=name):
                state = cards.state_text(after, live=live) if isinstance(after, ToolResult) else ""
                yield ". ".join(filter(None, (tr("Tool call: {}").format(name[:200]), state)))
            case Attachment(name=name):
                yield tr("Attachment: {}").format(name[:200])


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n{_goes_on()}"


def _goes_on() -> str:
    return tr("There is more, which is not read out.")
