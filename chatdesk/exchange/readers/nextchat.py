"""NextChat's backup: chats with no branches, whose messages are OpenAI's with a few more fields."""

import re
from collections.abc import Generator
from functools import partial

from chatdesk.exchange import fields, streams, tree
from chatdesk.exchange.archive import Member
from chatdesk.exchange.fields import Table, table, tables, text, when, written
from chatdesk.exchange.readers import openai
from chatdesk.exchange.tree import Entry, Said
from chatdesk.model import Outcome, Role, ToolCall, ToolResult
from chatdesk.store.portable import Conversation

NAME = "NextChat"
SIGN = "chat-next-web-store"

_ERROR_FENCE = "```json\n"
_ERROR_MESSAGE = re.compile(r'"(?:message|msg)": *"((?:[^"\\]|\\.)*)"')


def read(file: Member, sign: str) -> Generator[Entry]:
    for session in streams.items(file, f"{SIGN}.sessions.item"):
        yield Entry(text(table(session).get("topic")), partial(_conversation, session))


def _conversation(session: Table) -> Conversation:
    """A message's own date is in an unknown locale and zone, so all get the time of the last update."""
    messages = fields.messages(session.get("messages"))
    presets = tables(table(session.get("mask")).get("context"))
    prompts = (fields.result(each.get("content")) for each in presets if each.get("role") == "system")
    return tree.conversation(
        f"nextchat:{fields.key(session.get('id')) or fields.digest(messages[:1])}",
        text(session.get("topic")),
        tree.chain(map(_said, messages)),
        system="\n\n".join(prompts),
        updated=when(session.get("lastUpdate")),
    )


def _said(message: Table) -> Said:
    said = Said(fields.key(message.get("id")), None, tree.role(message.get("role")))
    content = message.get("content")
    if message.get("isError") and said.role is Role.ASSISTANT:
        before, fence, error = text(content).rpartition(_ERROR_FENCE)
        found = _ERROR_MESSAGE.search(error)
        if fence and (found or '"error"' in error):
            content = before.rstrip("\n")
        said.error = fields.error(found[1] if fence and found else True)
    said.parts = [
        *(part for tool in tables(message.get("tools")) for part in _used(tool)),
        *openai.content(content),
    ]
    said.model = text(message.get("model"))
    said.outcome = Outcome.INTERRUPTED if message.get("streaming") else Outcome.COMPLETE
    return said


def _used(tool: Table) -> tuple[ToolCall, ToolResult]:
    call = openai.tool_call(tool)
    return call, ToolResult(call.id, written(tool.get("content")))
