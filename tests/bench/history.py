"""Fills a data folder with seeded chats."""

import random

from chatdesk.model import Role, Text
from chatdesk.store import chats, messages
from tests.bench.replay_server import CHINESE, mixed, sentence


def fill(db, lengths):
    """A chat for each id in `lengths`, with that many messages."""
    rng = random.Random(2)
    questions = [f"{sentence(rng)} {rng.choice(CHINESE)}" for _ in range(500)]
    answers = [mixed(rng.choice([40, 80, 160, 320]), rng) for _ in range(500)]
    for chat_id, length in lengths.items():
        chats.touch(db, chat_id, rng.choice(questions)[:50])
        for left in range(length, 0, -1):  # so that all chats end alike
            role, texts = (Role.ASSISTANT, answers) if left % 2 else (Role.USER, questions)
            messages.add(
                db,
                chat_id,
                role,
                [Text(texts[left % 500] if length > 20 or left <= 10 else rng.choice(texts))],
            )
