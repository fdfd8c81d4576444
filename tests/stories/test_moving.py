"""Import, export and printing, from the window."""

import json
import re
import zipfile
from pathlib import Path

from chatdesk.ui.widgets.listing import Listing

CHATGPT = Path(__file__).parents[1] / "cases" / "imports" / "chatgpt-classic.zip"


def exports(user, steps_down, path):
    user.presses("Ctrl+E", *["Down"] * steps_down, "Return")
    user.chooses_path(path)
    user.waits_to_see(f"Exported to {path}", seconds=60)


def test_a_later_import_brings_the_missing_image_of_a_long_open_message(user, tmp_path):
    def imports(name, files):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for each, data in (files | {"conversations.json": json.dumps([chat])}).items():
                archive.writestr(each, data)
        user.drops(tmp_path / name)

    image = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-abc"}
    content = {"content_type": "multimodal_text", "parts": [image, "word " * 60_000]}
    node = {"id": "a", "message": {"id": "a", "author": {"role": "user"}, "content": content}}
    chat = {"id": "c", "title": "Long", "update_time": 2, "current_node": "a", "mapping": {"a": node}}
    imports("bare.zip", {})
    user.waits_to_see("Chats imported: 1.")
    user.clicks_in_sidebar("Long")
    assert user.view.branch.bubble(0).message.parts[0].hash is None
    imports("full.zip", {"file-abc-x.png": b"\x89PNG\r\n\x1a\n"})
    user.waits_until(lambda: user.view.branch.bubble(0).message.parts[0].hash)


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
