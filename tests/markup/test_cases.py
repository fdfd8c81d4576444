"""The shared cases: replies as models write them, and the HTML for each."""

import json
from pathlib import Path

import pytest

from chatdesk.markup import to_html

CASES = Path(__file__).parents[1] / "cases" / "markdown.jsonl"


@pytest.mark.parametrize(
    "case",
    [json.loads(line) for line in CASES.read_text("utf-8").splitlines()],
    ids=lambda case: case["name"],
)
def test_a_case_gives_its_html(case):
    assert to_html(case["markdown"]) == case["html"]
