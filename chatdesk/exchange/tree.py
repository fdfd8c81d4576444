"""Turns the messages of another program's chat into a sound tree."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from chatdesk.model import Failure, Outcome, Part, Reasoning, Role, Text
from chatdesk.phrases import tr
from chatdesk.store import chats
from chatdesk.store.portable import SYSTEM_KEY, Conversation, File, Node, Request

Content = Sequence[Part | File]

ROLES = {"system": Role.SYSTEM, "developer": Role.SYSTEM, "user": Role.USER, "human": Role.USER}


class SkipError(Exception):
    """A chat is left out. The text says why."""


class Entry(NamedTuple):
    """A chat that is yet to be read, so that it can fail alone."""

    title: str
    read: Callable[[], Conversation]


@dataclass(slots=True)
class Said:
    """A message as its source has it. One with nothing to show only links its parent and its children."""

    key: str
    parent: str | None
    role: Role
    parts: Content = ()
    created: float | None = None
    model: str = ""
    error: str = ""
    outcome: Outcome = Outcome.COMPLETE
    is_step: bool = False  # a thought or a tool's use, which belongs to the reply that follows


def role(name: object) -> Role:
    return ROLES.get(str(name).strip().lower(), Role.ASSISTANT)


def chain(messages: Iterable[Said], parent: str | None = None) -> list[Said]:
    """Each message follows the one before. A missing or repeated id is numbered."""
    linked, seen = list(messages), Counter[str]()
    for message in linked:
        seen[message.key] += 1
        if seen[message.key] > 1 or not message.key:
            message.key = f"{message.key or parent or ''}#{seen[message.key]}"
    for message in linked:
        message.parent, parent = parent, message.key
    return linked


def conversation(
    source_id: str,
    title: str,
    messages: Sequence[Said],
    *,
    leaf: str | None = None,
    system: str = "",
    created: float | None = None,
    updated: float | None = None,
    pinned: bool = False,
) -> Conversation:
    """Versions keep the order of `messages`. With no usable `leaf`, the newest one is current."""
    times = [message.created for message in messages if message.created]
    created = created or min(times, default=updated or time.time())
    tree = _Tree(messages, leaf, created)
    if system.strip():
        tree.nodes[SYSTEM_KEY] = Node(SYSTEM_KEY, None, Role.SYSTEM, [Text(system)], created)
    branch = tree.grow()
    nodes = list(tree.nodes.values())
    if not any(node.parts for node in nodes if node.role is not Role.SYSTEM):
        raise SkipError(tr("It is empty."))
    title = " ".join(title.split()) or _first_words(node for node in nodes if node.key in branch)
    return Conversation(
        source_id, title, created, updated or max(times, default=created), nodes, branch, pinned
    )


class _Place(NamedTuple):
    """What lies above a message."""

    parent: str | None
    steps: tuple[Said, ...]
    time: float


class _Tree:
    def __init__(self, messages: Sequence[Said], leaf: str | None, created: float) -> None:
        self.nodes: dict[str, Node] = {}
        self._messages = {message.key: message for message in messages}
        self._leaf, self._created = leaf, created
        self._children: dict[str | None, list[Said]] = defaultdict(list)
        for message in self._messages.values():
            self._children[message.parent if message.parent in self._messages else None].append(message)

    def grow(self) -> set[str]:
        """Make the nodes, and return the keys of the current branch."""
        ends: dict[str, _Place] = {}
        top = _Place(next(iter(self.nodes), None), (), self._created)
        for root in self._roots():
            stack = [(root, top)]
            while stack:
                message, place = stack.pop()
                if self._messages.pop(message.key, None):
                    place, below = self._visit(message, place), self._children[message.key]
                    stack.extend((child, place) for child in reversed(below))
                    if not below or (message.key == self._leaf and not place.steps):
                        ends[message.key] = self._end_steps(place)
        newest = max(reversed(ends.values()), key=lambda end: end.time, default=top)
        branch, key = set(), ends.get(self._leaf or "", newest).parent
        while key is not None:
            branch.add(key)
            key = self.nodes[key].parent
        return branch

    def _roots(self) -> Iterator[Said]:
        """What the true roots do not reach is a loop, which is opened at its oldest message."""
        yield from self._children[None]
        yield from sorted(self._messages.values(), key=lambda message: message.created or 0)

    def _visit(self, message: Said, place: _Place) -> _Place:
        message.parts = [part for part in message.parts if _shows(part)]
        place = place._replace(time=message.created or place.time)
        if not message.parts and not message.error:
            return place
        if message.is_step:
            return place._replace(steps=(*place.steps, message))
        return self._add(message, place if message.role is Role.ASSISTANT else self._end_steps(place))

    def _end_steps(self, place: _Place) -> _Place:
        """Steps that no reply follows are a reply of their own."""
        return self._add(place.steps[-1], place._replace(steps=place.steps[:-1])) if place.steps else place

    def _add(self, message: Said, place: _Place) -> _Place:
        content = [part for each in (*place.steps, message) for part in each.parts]
        node = Node(message.key, place.parent, message.role, content, message.created or place.time)
        if message.role is Role.ASSISTANT:
            node = replace(
                node,
                outcome=Outcome.ERROR if message.error else message.outcome,
                failure=Failure(message.error) if message.error else None,
                requests=[Request(message.model)] if message.model else (),
            )
        self.nodes.setdefault(node.key, node)
        return _Place(node.key, (), place.time)


def _shows(part: Part | File) -> bool:
    return not isinstance(part, Text | Reasoning) or bool(part.text.strip())


def _first_words(nodes: Iterable[Node]) -> str:
    parts = [part for node in nodes if node.role is not Role.SYSTEM for part in node.parts]
    texts = [part.text for part in parts if isinstance(part, Text)]
    return chats.first_words([*texts, *(part.name for part in parts if isinstance(part, File)), "…"][0])
