"""Setting up MCP servers, and choosing a chat's tools."""

import json
import shlex

import pytest

from chatdesk.model import ToolChoice
from tests.tools.harness import Puppet, call, write_servers

SECRET = "hunter2-zanzibar"


@pytest.fixture
def puppet(tmp_path):
    return Puppet(tmp_path / "one")


def opens_the_page(user):
    user.presses("Ctrl+T")
    user.answers("Manage servers…")
    return user.dialog().page


def waits_for_state(user, page, state):
    user.waits_until(lambda: [line.detail.partition(" · ")[0] for line in page.servers.lines] == [state])


def test_a_server_is_added_started_edited_and_removed(user, puppet, data_folder):
    page = opens_the_page(user)
    user.waits_to_see("Add one, or paste its JSON")
    user.clicks(page.add)
    user.presses("Return")
    user.waits_to_see("Enter the command")
    user.types(shlex.join([puppet.entry["command"], *puppet.entry["args"]]))
    for text in ("<b>notes", f"TOKEN={SECRET}"):
        user.presses("Tab")
        user.types(text)
    user.answers("Save")
    user.waits_to_see("last only until chatdesk closes")
    assert SECRET not in (data_folder / "mcp.json").read_text()
    waits_for_state(user, page, "Starts when needed")

    user.clicks(page.start)
    user.waits_until(lambda: "echo — A tool." in page.details.tools.toPlainText())
    waits_for_state(user, page, "Running")
    assert "Starting with •••" in page.details.log.toPlainText()

    user.clicks(page.edit)
    assert user.dialog().values.toPlainText() == "TOKEN=••••••"
    user.presses("Tab", "Tab", "Tab", "Space", "Return")
    waits_for_state(user, page, "Switched off")
    user.waits_until(lambda: not puppet.processes())

    user.clicks(page.remove)
    user.answers("Remove")
    user.waits_to_see("Add one, or paste its JSON")
    assert json.loads((data_folder / "mcp.json").read_text()) == {"mcpServers": {}}


def test_pasted_json_is_kept_until_it_is_right_and_a_failure_is_shown(user, puppet):
    puppet.set(crashes=True)
    page = opens_the_page(user)
    user.clicks(page.paste)
    user.types(json.dumps({"mcpServers": {"one": puppet.entry}})[:-1])
    user.answers("Save")
    user.waits_to_see("not valid JSON at line 1")
    user.types("}")
    user.answers("Save")
    waits_for_state(user, page, "Starts when needed")
    user.clicks(page.start)
    waits_for_state(user, page, "Failed")
    assert "The licence has run out" in page.details.log.toPlainText()


def test_edits_by_hand_show_and_an_approval_is_taken_back(user, puppet, data_folder):
    (data_folder / "mcp.json").write_text("{\n,")
    page = opens_the_page(user)
    user.waits_to_see("line 2, column 1")
    write_servers(data_folder, one=puppet.entry)
    kit = user.awaits(user.window.toolbox.open(ToolChoice(("one",))))
    user.awaits(kit.always_allow("echo"))
    user.waits_until(page.take_back.isVisible)
    assert [line[:2] for line in page.approvals.lines] == [("echo", "one")]
    user.clicks(page.take_back)
    user.waits_to_see("Choose Always allow")
    assert kit.needs_approval("echo")
    user.clicks(page.stop)
    waits_for_state(user, page, "Starts when needed")
    assert user.awaits(kit.run(call("echo"))).text == "one echo"


def test_a_chat_is_given_a_server_and_a_folder(user, server, puppet, data_folder, tmp_path):
    def offered():
        user.chats(server, "Hello", "Hi")
        return {tool["function"]["name"] for tool in server.requests[-1].body["tools"]}

    write_servers(data_folder, one=puppet.entry, off={"command": "x", "disabled": True})
    user.presses("Ctrl+T")
    assert list(user.dialog().boxes) == ["one"]
    user.presses("Space")
    user.clicks(user.dialog().give)
    user.chooses_path(tmp_path)
    user.presses("Return")
    assert {"echo", "folder_read"} < offered()
    user.presses("Ctrl+T")
    user.clicks(user.dialog().take_away)
    user.presses("Return")
    assert {"echo", "folder_read"} & offered() == {"echo"}
