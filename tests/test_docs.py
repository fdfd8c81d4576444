import re
from pathlib import Path

from tests import manual

ROOT = Path(__file__).parents[1]


def test_the_manual_lists_every_key_and_setting():
    for page, text in manual.pages():
        assert page.read_text(encoding="utf-8") == text, "Run: python -m tests.manual"


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([\w/-]+\.(?:md|png|svg))", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
