"""What a request is made from, beside the stored messages. It is kept with the reply, to make it again."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from chatdesk.chat.fitting import Span
from chatdesk.model import Model, Settings, Target, Tool
from chatdesk.providers.events import Endpoint, Sent
from chatdesk.store.requests import Record

_NUMBERS = ("own", "beginning", "estimate", "learned", "result_tokens")
_FLAGS = ("was_cut", "without_old_media")


@dataclass(frozen=True, slots=True)
class Recipe:
    endpoint: Endpoint
    model: Model
    settings: Settings
    tools: tuple[Tool, ...] = ()
    span: Span = Span()  # noqa: RUF009 (it is a tuple)
    was_cut: bool = False  # more is left out than the user's own line asks for
    own: int = 0  # how many of the reply's own parts go along: its tool rounds so far
    beginning: int = 0  # and how many characters of the next, which the model is asked to continue
    estimate: int = 0  # of the input tokens
    learned: int = 0  # the model's context, if a refusal has shown it to be other than `model` says
    result_tokens: int = 0  # the most that the tool results of one reply may take; 0 for any number
    without_old_media: bool = False  # images and PDFs of earlier messages are left out, for their bytes
    sent: Sent | None = None

    @property
    def context(self) -> int | None:
        return self.learned or self.model.context

    def record(self, number: int, target: Target) -> Record:
        first = self.span.first
        fields = {name: getattr(self, name) for name in _NUMBERS + _FLAGS} | {
            "endpoint": asdict(self.endpoint),
            "model": asdict(self.model),
            "settings": asdict(replace(self.settings, system="")),
            "kept": [(first - each.start, first - each.stop) for each in self.span.kept],
            "sent": self.sent and asdict(self.sent),
        }
        tools = json.dumps([asdict(tool) for tool in self.tools]) if self.tools else ""
        recipe = json.dumps(fields, separators=(",", ":"))
        return Record(number, target, recipe, system=self.settings.system, tools=tools, first=first)

    @classmethod
    def of(cls, record: Record) -> Self | None:
        """None for a reply that was imported, or that ended before it was asked for."""
        try:
            fields, first = json.loads(record.recipe), record.first
            kept = (range(max(0, first - start), first - max(0, stop)) for start, stop in fields["kept"])
            plain: dict[str, Any] = {name: int(fields[name]) for name in _NUMBERS}
            plain |= {name: bool(fields[name]) for name in _FLAGS}
            return cls(
                Endpoint(**fields["endpoint"]),
                Model(**fields["model"]),
                Settings(**fields["settings"] | {"system": record.system}),
                tuple(Tool(**tool) for tool in json.loads(record.tools or "[]")),
                Span(first, tuple(kept)),
                sent=fields["sent"] and Sent(**fields["sent"]),
                **plain,
            )
        except ValueError, LookupError, TypeError:
            return None
