import re
from itertools import chain
from pathlib import Path

from chatdesk.ui.commands import GROUPS

ROOT = Path(__file__).parents[1]


def test_the_manual_lists_every_key():
    commands = (command for command in chain(*GROUPS.values()) if command.keys)
    table = "".join(f"| {command.keys.split()[0]} | {command.title.rstrip('…')} |\n" for command in commands)
    assert (ROOT / "docs" / "window.md").read_text(encoding="utf-8").endswith(f"|---|---|\n{table}")


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([\w/-]+\.(?:md|png|svg))", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
