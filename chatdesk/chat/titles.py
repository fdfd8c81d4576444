"""Has a chat's own model improve its title, with one small request."""

import asyncio
import sqlite3
from contextlib import suppress

from chatdesk.chat.directory import Connect
from chatdesk.model import Outcome, Role, Target, Text, UserError
from chatdesk.providers.events import Event, Finished, ReasoningDelta, Request, Said, TextDelta
from chatdesk.store import chats, messages
from chatdesk.store.database import Database

_PROMPT = (
    "Write a title of two to six words for the conversation below, in its language. "
    "Answer with the title alone.\n\n{}"
)
_QUOTED = 500  # characters of each of the first messages
_LONGEST_ANSWER, _LONGEST_THOUGHT = 200, 4000
_SECONDS = 60


async def improve_title(db: Database, connect: Connect, chat_id: str, target: Target) -> None:
    """If that fails, the chat keeps its first words. It is not asked for again."""
    opening = await db.read_long(messages.page, chat_id, 0, 2)
    quotation = "\n\n".join(f"{message.role}: {message.text[:_QUOTED]}" for message in opening)
    answer = ""
    with suppress(UserError, TimeoutError):
        answer = await _ask(connect, target, _PROMPT.format(quotation))
    await db.write(_offer, chat_id, _tidy(answer))


async def _ask(connect: Connect, target: Target, prompt: str) -> str:
    answer, thought, is_complete = "", 0, False

    def take(event: Event) -> None:
        nonlocal answer, thought, is_complete
        answer += event.text if isinstance(event, TextDelta) else ""
        thought += len(event.text) if isinstance(event, ReasoningDelta) else 0
        is_complete = isinstance(event, Finished) and event.outcome is Outcome.COMPLETE
        if (len(answer) > _LONGEST_ANSWER or thought > _LONGEST_THOUGHT) and not limit.expired():
            limit.reschedule(0)

    async with asyncio.timeout(_SECONDS) as limit:
        link = await connect(target)
        await link.backend.reply(Request(link.model, [Said(Role.USER, (Text(prompt),))]), take)
    return answer if is_complete else ""


def _tidy(answer: str) -> str:
    """Nothing, if the model chatted instead of naming."""
    title = answer.strip().lstrip("#* ").removeprefix("Title:").strip("*\"'“”「」《》.。 ")
    return title if title.isprintable() and len(title) <= chats.TITLE_LENGTH else ""


def _offer(db: sqlite3.Connection, chat_id: str, title: str) -> None:
    if (chat := chats.get(db, chat_id)) and chats.wants_title(db, chat_id):
        chats.rename(db, chat_id, title or chat.title)


def who_can_name(db: sqlite3.Connection, chat_id: str) -> Target | None:
    return messages.last_author(db, chat_id) if chats.wants_title(db, chat_id) else None
