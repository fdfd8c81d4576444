"""How full a chat's context is: estimated from its text, and corrected by what the provider last counted."""

import json
import sqlite3
from dataclasses import asdict, dataclass, replace
from math import inf
from typing import NamedTuple, Self

from chatdesk.chat.fitting import Span, fit, room_in
from chatdesk.chat.recipe import Recipe
from chatdesk.model import Model, Settings, Target, estimate_tokens
from chatdesk.providers.events import Endpoint
from chatdesk.store import messages, requests, sizing
from chatdesk.store.requests import Record
from chatdesk.store.sizing import Size

_OVERHEAD = 200  # tokens: about what a template adds, which would distort the ratio of a short chat
_RESULTS_SHARE = 0.5  # of the room, for the tool results of one reply


@dataclass
class Context:
    """The messages above one depth, and the last request among them."""

    sizes: list[Size]
    target: Target
    last: Record | None = None
    last_recipe: Recipe | None = None
    is_current: bool = False  # the last request was for the last message
    scale: float = 1.0  # real tokens for each estimated one

    @classmethod
    def read(cls, db: sqlite3.Connection, chat_id: str, stop: int, target: Target) -> Self:
        context = cls(sizing.sizes(db, chat_id, stop), target)
        if 0 < stop == len(context.sizes):  # a line right above the reply would leave nothing to answer
            context.sizes[-1] = context.sizes[-1]._replace(ends_context=False)
        depth, record = requests.last(db, chat_id, len(context.sizes)) or (0, None)
        if record and record.target.maker == target.maker:
            context.note(record)
            context.is_current = depth == len(context.sizes) - 1
        return context

    def note(self, record: Record) -> None:
        self.last, self.last_recipe = record, Recipe.of(record)
        if self.last_recipe and record.usage and record.usage.input:
            ratio = (record.usage.input + _OVERHEAD) / (self.last_recipe.estimate + _OVERHEAD)
            self.scale = min(max(ratio, 0.5), 4)

    def plan(self, recipe: Recipe, own: Size | None = None) -> Recipe:
        """With the span that fits, and its estimate. `own` is what the reply holds so far."""
        before = Span()
        if self.last and (last := self.last_recipe) and last.model.context == recipe.model.context:
            model = replace(recipe.model, sees=last.model.sees) if recipe.model.sees is None else recipe.model
            recipe = replace(recipe, model=model, learned=recipe.learned or last.learned)
            if last.was_cut and self.last.waited_seconds is not None:  # a refused request sets no example
                before = last.span
        room = room_in(recipe.context, recipe.settings.reply_limit) if recipe.context else inf
        limit = round(room * _RESULTS_SHARE / max(round(self.scale), 1)) if recipe.context else 0
        sizes = [_within(size, limit) for size in self.sizes]
        fixed = recipe.settings.system + "".join(json.dumps(asdict(tool)) for tool in recipe.tools)
        extra = estimate_tokens(len(fixed.encode())) + (_within(own, limit).tokens if own else 0)
        span = fit(sizes, room / self.scale - extra, before)
        was_cut = span != fit(sizes, inf, Span()) if span.first else False
        return replace(
            recipe, span=span, was_cut=was_cut, estimate=extra + span.tokens(sizes), result_tokens=limit
        )

    def learn(self, refused: Recipe, named: int | None) -> Recipe:
        """The server found a request too long, and may have named its context."""
        context = named or refused.context or round(0.9 * refused.estimate * self.scale)
        room = room_in(context, refused.settings.reply_limit)
        self.scale = max(self.scale, 1.05 * room / (refused.estimate or 1))
        return replace(refused, learned=context)


def _within(size: Size, limit: int) -> Size:
    excess = size.result_tokens - limit
    return size._replace(tokens=size.tokens - excess) if limit and excess > 0 else size


class Use(NamedTuple):
    tokens: int = 0
    is_counted: bool = False  # by the provider
    context: int | None = None
    left_out: int = 0  # messages


def measure(db: sqlite3.Connection, chat_id: str, target: Target, model: Model, settings: Settings) -> Use:
    """What a chat's next request will begin with."""
    context = Context.read(db, chat_id, messages.END, target)
    plan, last = context.plan(Recipe(Endpoint(""), model, settings)), context.last
    left_out = len(context.sizes) - len(plan.span.pick(context.sizes))
    if (
        context.is_current
        and last
        and last.usage
        and (last.first, last.system) == (plan.span.first, settings.system)
    ):
        return Use(last.usage.input + last.usage.output, True, plan.context, left_out)
    return Use(round(plan.estimate * context.scale), False, plan.context, left_out)


def cut_depth(db: sqlite3.Connection, chat_id: str, count: int) -> int | None:
    """Where the last request began, if older turns had to be left out of it."""
    _, record = requests.last(db, chat_id, count) or (0, None)
    return record.first if record and (recipe := Recipe.of(record)) and recipe.was_cut else None
