"""Makes a request of stored messages. The same messages and recipe always give the same request."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from chatdesk.chat.recipe import Recipe
from chatdesk.model import (
    TOKEN_BYTES,
    Attachment,
    CallState,
    Media,
    Message,
    Model,
    Part,
    Reasoning,
    Role,
    Round,
    Text,
    ToolCall,
    ToolResult,
    UserError,
)
from chatdesk.phrases import later, tr, tr_entry
from chatdesk.providers.events import Content, Request, Said
from chatdesk.store import messages, parts, sizing
from chatdesk.store.database import Database
lazy from chatdesk.files.converting import convert

# Most servers cannot continue a reply of their own, so they are asked to in words.
GO_ON = "Continue your last reply exactly where it broke off. Repeat nothing, and add no introduction."

_SHORTENED = later("The model got only the beginnings of some results, to fit its context.")
_NOT_RUN = "The call was not run."
_CUT_SHORT = "The call was cut short while it ran. It may or may not have had its effect."

Files = Mapping[Attachment, Sequence[Text | Media]]


class Composed(NamedTuple):
    request: Request
    notes: list[str]  # on what could not be sent


async def compose(
    db: Database, sizes: Sequence[sizing.Size], reply: Message, maker: str, recipe: Recipe
) -> Composed:
    """For the round of `reply` that the recipe describes. `maker` is the model that is asked.

    `sizes` name the messages above it: the user may have turned to another branch since it began.
    """
    above = await db.read_long(messages.for_request, [size.id for size in recipe.span.pick(sizes)])
    whole = replace(reply, parts=reply.parts[: recipe.own])
    own = _shortened(whole, recipe.result_tokens)
    files, notes = await _convert(db, [*above, own], recipe)
    notes += [tr_entry(_SHORTENED)] * (own is not whole)

    def build() -> list[Said]:
        earlier = (_shortened(message, recipe.result_tokens) for message in above)
        said = [each for m in earlier for each in _said(m, maker, files, has_tools=bool(recipe.tools))]
        said += _said(own, maker, files, has_tools=True)
        if said and any(isinstance(part, ToolCall) for part in said[0].parts):  # Gemini refuses that
            said.insert(0, Said(Role.USER, (Text("[The message before this was deleted.]"),)))
        if recipe.beginning and isinstance(begun := reply.parts[recipe.own], Text):
            said.append(Said(Role.ASSISTANT, (Text(begun.text[: recipe.beginning]),)))
            said.append(Said(Role.USER, (Text(GO_ON),)))
        return said

    without = recipe.sent.without if recipe.sent else ()
    request = Request(recipe.model, await asyncio.to_thread(build), recipe.settings, recipe.tools, without)
    return Composed(request, notes)


def rounds_of(reply: Message) -> Iterator[tuple[Round, tuple[Part, ...]]]:
    """An imported reply has no rounds. Only its text is taken, as its tools were another program's."""
    if not reply.rounds:
        yield Round(0, ""), tuple(part for part in reply.parts if isinstance(part, Text))
    for each, following in zip_longest(reply.rounds, reply.rounds[1:]):
        yield each, reply.parts[each.place : following.place if following else None]


async def _convert(db: Database, sent: Sequence[Message], recipe: Recipe) -> tuple[Files, list[str]]:
    """A file of the new message that cannot be sent is an error. For an older one the model gets a remark."""
    newest = next((message for message in reversed(sent) if message.role is Role.USER), None)
    files: dict[Attachment, Sequence[Text | Media]] = {}
    notes = []
    for message in sent:
        for file in message.parts if message.role is Role.USER or message.rounds else ():
            if isinstance(file, Attachment):
                try:
                    files[file] = await _convert_one(db, file, recipe.model)
                    is_old = message is not newest and message is not sent[-1]
                    if recipe.without_old_media and is_old and any(isinstance(p, Media) for p in files[file]):
                        raise UserError(tr("{} made the request too large for the server.").format(file.name))
                except UserError as error:
                    if message is newest and file.hash:
                        raise
                    files[file] = [Text(f"[The file {file.name} is left out.]")]
                    notes.append(tr("Not sent: {}").format(error))
    return files, notes


async def _convert_one(db: Database, file: Attachment, model: Model) -> Sequence[Text | Media]:
    if not file.hash:
        raise UserError(tr("{} was not in the import.").format(file.name))
    return (await convert(file, partial(db.read_long, parts.blob, file.hash), model)).parts


def _shortened(message: Message, tokens: int) -> Message:
    """With its tool results within so many tokens, if any are given. The later ones keep the most."""
    if not tokens:
        return message
    results = {place: part for place, part in enumerate(message.parts) if isinstance(part, ToolResult)}
    left = round(tokens * TOKEN_BYTES)
    if sum(len(result.text.encode()) for result in results.values()) <= left:
        return message
    cut = list(message.parts)
    for place, result in reversed(results.items()):
        data = result.text.encode()
        kept = min(len(data), left if place == min(results) else left * 3 // 4)
        left -= kept
        if kept < len(data):
            text = data[:kept].decode(errors="ignore")
            cut[place] = replace(result, text=f"{text}\n[Cut here, to fit the context.]")
    return replace(message, parts=tuple(cut))


def _said(message: Message, maker: str, files: Files, *, has_tools: bool) -> Iterator[Said]:
    if message.role is not Role.ASSISTANT:
        if content := _content(message.parts, files):
            yield Said(message.role, content)
        return
    for each, made in rounds_of(message):
        is_own, exchanges = each.maker == maker, _exchanges(made)
        thought = [part for part in made if isinstance(part, Reasoning) and is_own]
        text = _content([part for part in made if isinstance(part, Text)], files)
        if exchanges and has_tools:
            yield Said(Role.ASSISTANT, (*thought, *text, *(c for c, _ in exchanges)), each.replay * is_own)
            images = _content([part for part in made if isinstance(part, Attachment)], files)
            yield Said(Role.USER, (*(result for _, result in exchanges), *images))
        elif exchanges:  # some servers refuse calls of tools that the request does not offer
            told = [_told(call, result) for call, result in exchanges if not result.state.is_untouched]
            if text or told:
                yield Said(Role.ASSISTANT, (*text, *told))
        elif text:
            yield Said(Role.ASSISTANT, (*thought, *text), each.replay * is_own)


def _content(stored: Sequence[Part], files: Files) -> tuple[Content, ...]:
    content: list[Content] = []
    for part in stored:
        if isinstance(part, Text) and part.text.strip():
            content.append(part)
        elif isinstance(part, Attachment):
            content += files.get(part, ())
    return tuple(content)


def _exchanges(made: Sequence[Part]) -> list[tuple[ToolCall, ToolResult]]:
    """Each call with a result, whatever became of it."""
    found = []
    for call, after in zip_longest(made, made[1:]):
        if isinstance(call, ToolCall) and call.name:
            result = after if isinstance(after, ToolResult) else ToolResult("", "", CallState.NOT_RUN)
            text = _CUT_SHORT if result.state is CallState.RUNNING else result.text
            found.append(
                (call, ToolResult(call.id, _NOT_RUN if result.state.is_untouched else text, result.state))
            )
    return found


def _told(call: ToolCall, result: ToolResult) -> Text:
    return Text(f"[I called the tool {call.name} with {call.arguments}. The result:\n{result.text}]")
