"""The tools of one turn, under the names that the model knows them by."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from chatdesk.model import Tool, ToolCall, UserError
from chatdesk.phrases import english
from chatdesk.store.database import Database
from chatdesk.tools import records
from chatdesk.tools.entry import digest
from chatdesk.tools.result import Result, ToolError, capped

_VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # Gemini is particular about the first character


@dataclass(frozen=True, slots=True)
class Offer:
    source: str
    tool: Tool  # under its own name
    run: Callable[[dict[str, Any]], Awaitable[Result]]
    approval: records.Approval | None = None  # None for our own tools, which need none


class Kit:
    def __init__(self, db: Database, offers: Sequence[Offer], problems: Sequence[str]) -> None:
        self._db, self._offers = db, _named(offers)
        self.tools: Sequence[Tool] = [replace(offer.tool, name=name) for name, offer in self._offers.items()]
        self.problems = problems

    def check(self, call: ToolCall) -> str:
        """Why a call cannot be run at all, or ""."""
        try:
            self._read(call)
        except ToolError as error:
            return str(error)
        return ""

    def needs_approval(self, name: str) -> bool:
        if not (offer := self._offers.get(name)):
            return True
        return bool(offer.approval) and offer.approval not in self._db.read(records.approvals)

    async def always_allow(self, name: str) -> None:
        if approval := self._offers[name].approval:
            await self._db.write(records.approve, approval)

    def aliases(self, name: str) -> tuple[str, ...]:
        """What a user may call an offered tool: that name, the tool's own, or server/tool."""
        offer = self._offers.get(name)
        return (name, offer.tool.name, f"{offer.source}/{offer.tool.name}") if offer else ()

    def nearest(self, wanted: str) -> list[str]:
        """The three aliases that are most like a name, which is one of them if a tool goes by it."""
        known = {
            alias
            for name in self._offers
            for alias in self.aliases(name)
            if ("/" in alias) == ("/" in wanted)
        }
        return difflib.get_close_matches(wanted, known, cutoff=0)

    def source(self, name: str) -> str:
        """The name of a tool's server or folder."""
        return offer.source if (offer := self._offers.get(name)) else ""

    async def run(self, call: ToolCall) -> Result:
        try:
            offer, arguments = self._read(call)
            result = await offer.run(arguments)
        except UserError as error:
            result = Result(english(error), is_error=True)
        except Exception as error:  # a call with no result would make the next request invalid
            result = Result(f"The call failed: {type(error).__name__}: {error}", is_error=True)
        return capped(result)

    def _read(self, call: ToolCall) -> tuple[Offer, dict[str, Any]]:
        if call.name not in self._offers:
            known = (
                f"The tools are: {', '.join(self._offers)}." if self._offers else "This chat has no tools."
            )
            raise ToolError(f"There is no tool named {call.name[:100]}. {known}")
        try:
            arguments = json.loads(call.arguments.strip() or "{}", parse_constant=_not_json)
            json.dumps(arguments, ensure_ascii=False).encode()  # half a surrogate pair cannot be sent
        except (ValueError, RecursionError) as error:
            raise ToolError(f"The arguments are not valid JSON: {error}.") from error
        if not isinstance(arguments, dict):
            raise ToolError("The arguments must be a JSON object.")
        return self._offers[call.name], arguments


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def _named(offers: Sequence[Offer]) -> dict[str, Offer]:
    """Under its own name if that is valid and unique, else with its server's, else with a hash as well."""

    def wish(offer: Offer) -> str:
        name = offer.tool.name
        if not offer.approval or (own_names[name] == 1 and _VALID_NAME.fullmatch(name)):
            return name
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{offer.source[:24]}__{name}")
        return name if _VALID_NAME.match(name) else f"_{name}"

    def granted(offer: Offer) -> str:
        name = wish(offer)
        if name == offer.tool.name or (wishes[name] == 1 and _VALID_NAME.fullmatch(name)):
            return name
        return f"{name[:55]}_{digest(offer.source, offer.tool.name)[:8]}"

    own_names = Counter(offer.tool.name for offer in offers)
    wishes = Counter(map(wish, offers))
    return {granted(offer): offer for offer in offers}
