import pytest

from chatdesk.ui.finders.matching import Matcher

TEXTS = [
    "chatgpt-4o-latest",
    "gpt-4o-mini",
    "claude-sonnet-4-5 Anthropic",
    "gpt-4.1",
    "通义千问 qwen3",
    "gpt-4",
]


@pytest.mark.parametrize(
    ("query", "places"),
    [
        ("", [0, 1, 2, 3, 4, 5]),
        ("GPT-4", [3, 5, 1, 0]),
        ("gpt4o", [0, 1]),
        ("45 son", [2]),
        ("anthropic cld", [2]),
        ("千问", [4]),
        ("mini", [1]),
        ("[^\\ (4.1", [3]),
        ("a" * 300, []),
    ],
)
def test_the_closest_come_first(query, places):
    assert Matcher(TEXTS).rank(query) == places
