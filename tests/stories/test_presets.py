"""Presets: choosing one with a slash, writing one, passing them on, and a folder's."""

import json
from dataclasses import replace

import pytest

from chatdesk.chat import presets
from chatdesk.model import Settings, Target, ToolChoice
from chatdesk.store import chats, folders
from chatdesk.store.options import Options
from chatdesk.store.presets import Preset

SHIPPED = ["Translate", "Polish", "Summarise", "Explain code"]


def has(user, *args, **options):
    user.awaits(user.db.write(presets.save, Preset(*args, options=Options(**options))))


def offered(user):
    slash = user.window.presets.slash
    return [line.title for line in slash.rows.lines] if slash.is_up and slash.rows.isVisible() else []


def chip(user):
    return user.window.presets.chip.caption * user.window.presets.chip.isVisible()


def said(server):
    return [message["content"] for message in server.requests[-1].body["messages"]]


def opens_the_page(user):
    user.window.show_settings("Presets")
    return user.dialog().page


def waits_for_list(user, page, names):
    user.waits_until(lambda: [line.title for line in page.listing.lines] == names)


def test_a_slash_offers_presets_and_what_the_template_made_is_my_message(user, server):
    user.types("/")
    assert offered(user) == SHIPPED
    user.types("TR")
    assert offered(user) == ["Translate"]
    user.presses("Return")
    assert (chip(user), user.draft(), offered(user)) == ("Translate", "", [])
    user.chats(server, "Good {text} {0}", "早")
    made = "Translate:\n\n<text>\nGood {text} {0}\n</text>"
    assert user.transcript() == [made, "早"]
    assert said(server) == [presets.shipped()[0].options.settings.system, made]

    user.restarts_the_app()
    assert chip(user) == "Translate"
    user.presses("Up", "Ctrl+Home")
    user.chats(server, "Please ", "早安")
    assert user.transcript()[0] == f"Please {made}"

    user.types("/no")
    user.presses("Tab")
    user.chats(server, "Thanks", "Welcome")
    assert (chip(user), said(server)) == ("", [f"Please {made}", "早安", "Thanks"])


@pytest.mark.parametrize("text", ["/etc/hosts", "/ 2", "/s and more", "a /tr"])
def test_a_message_that_starts_with_a_slash_is_sent(user, server, text):
    user.chats(server, text, "Yes")
    assert (said(server), chip(user)) == ([text], "")


def test_esc_leaves_the_list_and_stops_no_reply_and_an_input_method_keeps_its_keys(user, server):
    reply = server.will_stream().say("Still ")
    user.sends("Hi")
    user.waits_to_see("Still")
    user.types("/")
    user.composes("fan")
    user.presses("Return")
    assert chip(user) == ""
    user.composes("", commit="s")
    assert offered(user) == ["Summarise"]
    user.presses("Esc")
    assert (offered(user), user.draft()) == ([], "/s")
    reply.say("going").finish()
    user.waits_for_the_reply()
    assert user.transcript() == ["Hi", "Still going"]


def test_taking_a_preset_off_brings_back_what_the_chat_had(user, server):
    has(user, "审稿", settings=Settings("Be hard", 0.5), target=Target("fake", server.url, "large"))
    user.window.options.change(settings=Settings("Be kind"))
    user.types("My text")
    user.presses("Ctrl+P")
    user.sends("typo")
    user.presses("Esc")
    assert (user.draft(), offered(user)) == ("My text", [])
    user.presses("Ctrl+P")
    user.types("稿")
    user.presses("Return")
    user.chats(server, "!", "No")
    body = server.requests[-1].body
    assert (said(server), body["model"], body["temperature"]) == (["Be hard", "My text!"], "large", 0.5)
    user.clicks(user.window.presets.chip)
    user.chats(server, "And now?", "Yes")
    assert (said(server)[0], server.requests[-1].body["model"]) == ("Be kind", "tiny")


def test_no_other_model_stands_in_for_one_whose_provider_is_gone(user):
    has(user, "Private", target=Target("home", "http://home.invalid/v1", "local"))
    user.sends("/priv")
    user.waits_to_see("The provider of “Private” is gone")
    assert chip(user) == ""


def test_writing_duplicating_deleting_and_restoring(user, server):
    page = opens_the_page(user)
    user.clicks(page.new)
    editor = user.dialog()
    user.types("polish")
    editor.template.setPlainText("Shorten")
    user.presses("Return")
    user.waits_to_see("The template needs {text}")
    editor.template.setPlainText("Shorten: {text}")
    user.presses("Return")
    user.waits_to_see("There is a preset “polish” already")
    user.types(" less")
    user.clicks(editor.model)
    user.sends("large")
    assert editor.model.caption == "large"
    user.answers("Save")
    waits_for_list(user, page, [*SHIPPED, "polish less"])
    assert page.listing.chosen()[0].options == Options(Target("fake", server.url, "large"))

    user.clicks(page.duplicate)
    user.answers("Save")
    waits_for_list(user, page, [*SHIPPED, "polish less", "polish less 2"])
    page.listing.select(presets.shipped()[0])
    user.clicks(page.delete)
    user.answers("Delete")
    waits_for_list(user, page, [*SHIPPED[1:], "polish less", "polish less 2"])
    user.clicks(page.restore)
    user.answers("Restore")
    waits_for_list(user, page, [*SHIPPED[1:], "polish less", "polish less 2", "Translate"])


def test_editing_the_open_chats_preset_changes_the_chat(user, server):
    user.sends("/tra")
    user.clicks(opens_the_page(user).edit)
    user.dialog().asking.system.setPlainText("Into French")
    user.presses("End")
    user.types("!")
    user.presses("Return")
    user.waits_until(lambda: chip(user) == "Translate!")
    user.presses("Esc")
    user.chats(server, "Hello", "Salut")
    assert said(server)[0] == "Into French"


def test_a_file_carries_no_address_path_or_tool(user, server, tmp_path):
    target, tools = Target("fake", server.url, "large"), ToolChoice(("git",), str(tmp_path))
    has(user, "Review", "Look: {text}", settings=Settings("Be hard", 0), target=target, tools=tools)
    has(user, "Local", target=replace(target, model=str(tmp_path / "model.gguf")))
    page, file = opens_the_page(user), tmp_path / "presets.json"
    user.clicks(page.export)
    user.chooses_path(file)
    user.waits_to_see("Saved presets.json")
    rows = json.loads(file.read_text(encoding="utf-8"))["presets"]
    review = {"name": "Review", "system": "Be hard", "temperature": 0, "template": "Look: {text}"}
    assert rows[4:] == [review | {"provider": "fake", "model": "large"}, {"name": "Local"}]

    rows[4]["system"] = "Be soft"
    foreign = {"provider": "other", "base_url": "http://other.invalid", "model": "m", "tools": ["git"]}
    rows.append({"name": "陌生", "folder": "/", **foreign})
    file.write_text(json.dumps({"presets": rows}, ensure_ascii=False), encoding="utf-16")
    for counts in ("added: 2. Already here: 5.", "added: 0. Already here: 7."):
        user.clicks(page.bring)
        user.chooses_path(file)
        user.waits_to_see(counts)
    assert "so they use the chat's: 陌生." in user.screen()
    assert user.db.read(presets.listed)[6:] == [
        Preset("Review 2", "Look: {text}", Options(target, Settings("Be soft", 0))),
        Preset("陌生"),
    ]


def test_a_folder_gives_its_preset_to_its_new_chats(user, server):
    def menu():
        listing = user.window.workspace.sidebar.list
        listing.setFocus()
        listing.select([folder_id])
        user.presses("Menu")

    folder_id = user.awaits(user.db.write(folders.named, "Letters"))
    user.window.workspace.refresh()
    menu()
    user.picks("Preset for new chats", "Polish")
    user.awaits(user.db.write(presets.save, Preset("Mend", "Mend: {text}"), "Polish"))
    menu()
    user.presses("Down", "Return")
    user.waits_to_see("This chat will be in the folder “Letters”.")
    assert chip(user) == "Mend"
    user.presses("Ctrl+N")
    user.waits_until(lambda: "will be in the folder" not in user.screen())
    assert chip(user) == ""

    menu()
    user.picks("New chat in this folder")
    user.waits_to_see("will be in the folder")
    user.restarts_the_app()
    user.waits_to_see("This chat will be in the folder “Letters”.")
    user.chats(server, "Deer Sir", "Dear Sir")
    user.waits_until(lambda: user.db.read(chats.get, user.pane.chat_id).folder == folder_id)
    assert said(server) == ["Mend: Deer Sir"]
    assert "will be in the folder" not in user.screen()
