"""Import, export and printing, from the window."""

import json
import re
from pathlib import Path

from chatdesk.ui.widgets.listing import Listing

CHATGPT = Path(__file__).parents[1] / "cases" / "imports" / "chatgpt-classic.zip"


def exports(user, steps_down, path):
    user.presses("Ctrl+E", *["Down"] * steps_down, "Return")
    user.chooses_path(path)
    user.waits_to_see(f"Exported to {path}", seconds=60)


def test_importing_by_menu_and_again_by_dropping(user):
    user.presses("Ctrl+I")
    user.chooses_path(CHATGPT)
    user.waits_to_see("Chats imported: 3. Already here: 0. Skipped: 1.")
    user.clicks(user.window.job.button)
    assert len(user.dialog().findChild(Listing).lines) == 1
    user.answers("Close")
    for entry in list(user.window.workspace.sidebar.list.entries):
        if entry.chat:
            user.clicks_in_sidebar(entry.title)
            user.pixels()
    user.clicks_in_sidebar("Sourdough timing")
    assert "And in the fridge?" in user.screen()

    user.drops(CHATGPT)
    user.waits_to_see("Chats imported: 0. Already here: 3.")
    assert user.draft() == ""


def test_a_file_that_holds_no_chats_gets_a_clear_message(user, tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk")
    user.presses("Ctrl+I")
    user.chooses_path(tmp_path / "notes.txt")
    user.waits_to_see("notes.txt")
    assert not user.window.job.isVisible()


def test_chatting_goes_on_during_an_import_which_can_be_cancelled(user, server, tmp_path):
    with (tmp_path / "many.jsonl").open("w") as file:
        for n in range(100_000):
            file.write(json.dumps({"messages": [{"role": "user", "content": f"Question {n}"}]}) + "\n")
    user.drops(tmp_path / "many.jsonl")
    user.waits_to_see("Import chats?")
    user.presses("Return")
    user.waits_until(lambda: len(user.sidebar()) > 1)
    user.chats(server, "Still there?", "Yes")
    user.clicks(user.window.job.button)
    user.waits_to_see("Cancelled; import again to go on.")
    assert user.transcript() == ["Still there?", "Yes"]


def test_exporting_a_chat_suggests_a_safe_name(user, server, tmp_path):
    user.chats(server, "../a/b: c?", "**Yes**")
    user.presses("Ctrl+E", "Return")
    assert Path(user.dialog().selectedFiles()[0]).name == "a b c.md"
    user.chooses_path(tmp_path / "chat.md")
    user.waits_to_see("Exported to")
    assert "**Yes**" in (tmp_path / "chat.md").read_text(encoding="utf-8")


def test_printing_a_chat_to_pdf(user, server, tmp_path):
    wide = "|".join(f"column{n}" for n in range(20))
    user.chats(
        server, "Go", f"$$x^2$$\n\n```py\nprint(1)\n```\n\n{wide}\n{'-|' * 20}\n\n" + "Line 中文\n\n" * 100
    )
    exports(user, 2, tmp_path / "chat.pdf")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "chat.pdf").read_bytes())) == 3
