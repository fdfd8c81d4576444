"""Page ranges, as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from chatdesk.model import UserError
from chatdesk.phrases import tr

_DASH = re.compile(r"\s*(?:[-‐‑–—−~〜]|\.\.|to)\s*")
_SPAN = re.compile(r"([0-9]{0,9})(-?)([0-9]{0,9})")


def parse(name: str, text: str, count: int) -> list[int]:
    """The numbers in a range such as "1-3, 7, 10-", in order and each once. Empty stands for all."""
    numbers: set[int] = set()
    plain = _DASH.sub("-", unicodedata.normalize("NFKC", text).lower())
    for span in re.findall(r"[^\s,;、\"']+", plain) or ["-"]:
        if not (match := _SPAN.fullmatch("-" if span == "all" else span)):
            raise UserError(
                tr('"{}" is not a page range for {}. Write it as in "1-3, 7".').format(text[:40], name)
            )
        first = int(match[1] or 1)
        last = int(match[3] or count) if match[2] else first
        if wrong := [number for number in (first, last) if not 1 <= number <= count]:
            raise UserError(tr("{} has no page {}: its last is {}.").format(name, wrong[0], count))
        if first > last:
            raise UserError(tr('The page range "{}" for {} runs backwards.').format(span, name))
        numbers.update(range(first, last + 1))
    return sorted(numbers)


def spell(numbers: Sequence[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
