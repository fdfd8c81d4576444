import re
from pathlib import Path

from tests import manual

ROOT = Path(__file__).parents[1]


def test_the_manual_lists_every_key_and_setting():
    for page, text in manual.pages():
        assert page.read_text(encoding="utf-8") == text, "Run: python -m tests.manual"


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, section in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not section or section in sections(target), f"{page.name} links to {name}#{section}"


def sections(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
