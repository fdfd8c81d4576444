"""Runs the tool calls of a reply's round, together, each once it is allowed."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from chatdesk.chat.reply import DENIAL, Answer, Reply
from chatdesk.model import Attachment, CallState, Tool, ToolCall, ToolResult
from chatdesk.phrases import english
from chatdesk.store import parts
from chatdesk.store.database import Database
lazy from chatdesk.tools.toolbox import Kit

_IMAGE_TOKENS = 1500  # about a screenshot; measuring one would take a child process


class Calls:
    def __init__(
        self,
        db: Database,
        reply: Reply,
        kit: Kit,
        allowed: Sequence[str] | None,
        save: Callable[[], Awaitable[None]],
    ) -> None:
        """With no one to ask, `allowed` names the only tools that are offered and run."""
        self._db, self._reply, self._kit, self._allowed, self._save = db, reply, kit, allowed, save
        reply.notes |= dict.fromkeys(kit.problems)

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(tool for tool in self._kit.tools if self._may_offer(tool.name))

    async def run(self) -> bool:
        """Whether there is anything to tell the model."""
        calls = {
            place: call
            for place, call in self._reply.calls.items()
            if self._may_offer(call.name) or all(call.name != tool.name for tool in self._kit.tools)
        }
        outcomes = await asyncio.gather(
            *map(self._run, calls, calls.values(), strict=True), return_exceptions=True
        )
        for error in filter(None, outcomes):
            raise error
        return bool(calls)

    def _may_offer(self, name: str) -> bool:
        return self._allowed is None or any(each in self._allowed for each in self._kit.aliases(name))

    async def _run(self, place: int, call: ToolCall) -> None:
        def set_state(state: CallState, text: str = "", seconds: float = 0.0) -> None:
            self._reply.set_result(place, ToolResult(call.id, text, state, seconds))

        if fault := self._kit.check(call):
            return set_state(CallState.FAILED, "\n".join([fault, *map(english, self._kit.problems)]))
        try:
            if self._allowed is None and self._kit.needs_approval(call.name):
                set_state(CallState.ASKING)
                if not (answer := await self._ask(place, call.name)).allows:
                    return set_state(CallState.DENIED, f"{DENIAL} {answer.reason}".strip())
            set_state(CallState.RUNNING)
            await self._save()  # so that after a crash it is known that the call may have run
        except BaseException:
            set_state(CallState.NOT_RUN)
            raise
        began = time.monotonic()
        result = await self._kit.run(call)
        set_state(
            CallState.FAILED if result.is_error else CallState.DONE, result.text, time.monotonic() - began
        )
        for image in result.images:
            file = Attachment(image.name, image.media_type, tokens=_IMAGE_TOKENS, call_id=call.id)
            self._reply.add(replace(file, hash=await self._db.write(parts.put_blob, image.data)))
        return await self._save()

    async def _ask(self, place: int, name: str) -> Answer:
        answer = await self._reply.ask(place, self._kit.source(name))
        if answer.always:
            for other, call in self._reply.calls.items():
                if call.name == name:
                    self._reply.answer(other, Answer(allows=True))
            await self._kit.always_allow(name)
        return answer
