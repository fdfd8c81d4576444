"""Finds texts by a few loosely typed words, the closest first."""

import re
from collections.abc import Sequence
from functools import cached_property

_WORD = re.compile(r"[^\W_]+")


class Matcher:
    """Each word must be in a text: at best as its beginning, at worst as letters in the same order."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def _forms(self) -> list[tuple[str, str]]:
        """Each text with a space around every word, and with none."""
        return [(f" {words} ", words.replace(" ", "")) for words in map(_plain, self._texts)]

    def rank(self, query: str) -> list[int]:
        """The places of the texts that match. Those that match equally well keep their order."""
        costs = dict.fromkeys(range(len(self._texts)), 0)
        for word in filter(None, dict.fromkeys(map(_plain, query.split()))):
            costs = self._narrow(costs, word)
        return sorted(costs, key=costs.__getitem__)

    def _narrow(self, costs: dict[int, int], word: str) -> dict[int, int]:
        whole, start, letters = f" {word} ", f" {word}", word.replace(" ", "")
        scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in letters)).match
        left = {}
        for place, cost in costs.items():
            spaced, joined = self._forms[place]
            if letters in joined:
                left[place] = cost + (whole not in spaced) + (start not in spaced)
            elif scattered(joined):
                left[place] = cost + 10
        return left


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
