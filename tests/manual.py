"""The tables of the manual that come from the code. `python -m tests.manual` writes them anew."""

from itertools import groupby
from pathlib import Path

from chatdesk.ui.keys import keymap
from chatdesk.ui.preferences import SETTINGS, SHOWN

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- From here on, `python -m tests.manual` writes this page. -->\n"


def table(*rows):
    head, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return f"\n{head}{'|---' * len(rows[0])}|\n{''.join(body)}"


def keys():
    def row(usual, on_mac):
        own = "" if usual == on_mac else on_mac.defaults[0].replace("Ctrl", "Cmd").replace("Meta", "Control")
        return usual.defaults[0], usual.title.rstrip("…"), own.replace("Alt", "Option")

    fixed = keymap.composer_keys(SETTINGS["send key"].default)
    text = f"\n## {keymap.WHILE_WRITING}\n" + table(
        ("Keys", "Does"), *zip(fixed.values(), fixed, strict=True)
    )
    pairs = zip(keymap.bindings(on_mac=False), keymap.bindings(on_mac=True), strict=True)
    for heading, group in groupby(pairs, lambda pair: pair[0].heading):
        rows = [("Keys", "Does", "On macOS"), *(row(*pair) for pair in group if pair[0].defaults)]
        width = 3 if any(row[2] for row in rows[1:]) else 2
        text += f"\n## {heading}\n" + table(*(row[:width] for row in rows))
    return text


def settings():
    def row(setting):
        others = {True: "On", False: "Off"} if isinstance(setting.default, bool) else {"": "As the system"}
        choices = setting.choices or (
            others if setting.default != "" else others | {"…": "any installed font"}
        )
        titles = (f"**{title}**" if value == setting.default else title for value, title in choices.items())
        return setting.title, ", ".join(titles), setting.help

    return table(("Setting", "Choices, with the default in bold", "About"), *map(row, SHOWN))


def pages():
    """Each as it should be."""
    for name, make in (("keys.md", keys), ("settings.md", settings)):
        yield DOCS / name, (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0] + MARK + make()


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text, encoding="utf-8")
