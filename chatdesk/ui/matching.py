"""Finds texts by a few loosely typed words, the closest first."""

import re
from collections.abc import Sequence

_GAPS = re.compile(r"[\W_]+")


class Matcher:
    """Each word must be in a text: at best as its beginning, at worst as letters in the same order."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._spaced = [f" {_plain(text)} " for text in texts]
        self._joined = [text.replace(" ", "") for text in self._spaced]

    def rank(self, query: str) -> list[int]:
        """The places of the texts that match. Those that match equally well keep their order."""
        costs = dict.fromkeys(range(len(self._spaced)), 0)
        for word in filter(None, dict.fromkeys(map(_plain, query.split()))):
            costs = self._narrow(costs, word)
        return sorted(costs, key=costs.__getitem__)

    def _narrow(self, costs: dict[int, int], word: str) -> dict[int, int]:
        whole, start, letters = f" {word} ", f" {word}", word.replace(" ", "")
        scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in letters)).match
        left = {}
        for place, cost in costs.items():
            spaced, joined = self._spaced[place], self._joined[place]
            if letters in joined:
                left[place] = cost + (whole not in spaced) + (start not in spaced)
            elif scattered(joined):
                left[place] = cost + 10
        return left


def _plain(text: str) -> str:
    return _GAPS.sub(" ", text.casefold()).strip()
