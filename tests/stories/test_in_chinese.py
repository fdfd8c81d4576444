"""The window in Chinese: chosen at any moment, complete, and unknown to the model."""

import json
import re

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QAbstractItemView, QApplication, QLabel, QLineEdit, QWidget

from chatdesk.model import ToolChoice
from chatdesk.ui.words import tr_entry
from tests.stories.test_dialogs import NARROWEST, WAYS, check, check_fit
from tests.tools.harness import write_servers
from tests.translations import texts

# Names, keys, examples of what to type, and what the story itself has put there.
LATIN = re.compile(
    r"\{.*\}|\S*[/\\+=_]\S*|\S+\.\S+|chatdesk|token|Enter|Esc|Hugging Face|LM Studio|JSON Lines|Markdown"
    r"|Ollama|OpenAI|X-Team: blue|npx -y name|curl|git|tiny|[Ff]ake|English"
)
PROPERTIES = ("accessibleName", "accessibleDescription", "toolTip", "placeholderText", "windowTitle")
DATA = ("正文字体", "代码字体", "协议")  # lists of names


def words(top):
    """All that is written or read out, but for what can be typed over."""
    for widget in (top, *top.findChildren(QWidget)):
        yield from (widget.property(name) for name in PROPERTIES)
        yield from (action.text() for action in widget.actions())
        yield getattr(widget, "caption", "")
        if not isinstance(widget, QLineEdit):
            yield widget.property("text")
        if widget.inherits("QComboBox") and widget.accessibleName() not in DATA:
            yield from map(widget.itemText, range(widget.count()))
        if isinstance(widget, QAbstractItemView) and widget.inherits("QTreeWidget"):
            rows = widget.model()
            yield from (rows.index(row, 0).data() for row in range(rows.rowCount()))
        if widget.inherits("QListWidget"):
            yield from (widget.item(row).text() for row in range(widget.count()))


def english_in(*found):
    texts = (re.sub("<[^>]*>", "", text) for each in found for text in each if isinstance(text, str))
    return sorted({text for text in texts if re.search("[a-z]{3}", LATIN.sub("", text))})


def chooses(user, row):
    field = user.dialog().page.fields["language"]
    field.setFocus(Qt.FocusReason.TabFocusReason)
    user.presses(*["Down"] * (row - field.currentIndex()), *["Up"] * (field.currentIndex() - row))
    QApplication.processEvents()


@pytest.fixture
def user(newcomer, server):
    """On a Chinese system, in a narrow window. The stories of the dialogs name things in English."""
    QLocale.setDefault(QLocale("zh_CN"))
    newcomer.opens_the_app(server)
    newcomer.window.models.choose(newcomer.window.models.target)
    newcomer.chats(server, "问题", "回答")
    newcomer.window.resize(NARROWEST, 700)
    answers, show_settings = newcomer.answers, newcomer.window.show_settings
    newcomer.answers = lambda button: answers(tr_entry(button))
    newcomer.window.show_settings = lambda page="": show_settings(tr_entry(page))
    return newcomer


@pytest.mark.parametrize("way", WAYS)
def test_a_dialog_is_chinese_and_fits(user, way):
    WAYS[way](user)
    check(user)
    assert english_in(words(user.window)) == []


def test_so_is_each_settings_page(user):
    user.presses("Ctrl+,")
    for row in range(user.dialog().titles.count()):
        user.dialog().titles.setCurrentRow(row)
        check(user)
    assert english_in(words(user.window)) == []


def test_so_are_the_set_up_page_the_overlays_and_the_menus(user):
    user.presses("Ctrl+F", "Ctrl+L", "Esc", "Ctrl+K", "Esc", "Ctrl+Shift+M")
    QApplication.processEvents()
    check_fit(user.window)
    user.clicks(user.pane.header.more)
    names = re.compile("Qwen3|SmolLM2")
    assert [text for text in english_in(words(user.window)) if not names.search(text)] == []
    user.presses("Esc")
    assert "全选" in str([*words(QLineEdit(user.window).createStandardContextMenu())])  # Qt's own


@pytest.mark.parametrize("typed", ["深色", "dark theme"])
def test_the_palette_takes_either_title(user, typed):
    user.presses("Ctrl+K")
    user.types(typed)
    user.presses("Return")
    user.waits_until(lambda: user.window.preferences.get("theme") == "dark")


@pytest.mark.parametrize("typed", ["/翻", "/transl"])
def test_a_shipped_preset_has_a_chinese_name_and_the_same_prompt(user, server, typed):
    user.types(typed)
    user.presses("Return")
    assert user.window.presets.chip.caption == "翻译"
    user.chats(server, "猫", "cat")
    assert server.requests[-1].turns[-1] == "Translate:\n\n<text>\n猫\n</text>"


def test_the_user_is_told_of_faults_in_chinese_and_the_model_in_english(user, server, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.pdf").write_bytes(b"%PDF-1.7\n")
    write_servers(user.folder, lost={"command": "no-such-program"})
    user.window.options.change(tools=ToolChoice(("lost",), str(tmp_path / "files")))
    server.will_call("folder_read", {"path": "a.pdf"})
    server.will_call("of_the_lost_server")
    user.chats(server, "读一下", "读不了")
    user.waits_to_see("服务器 lost 无法启动。未找到程序 no-such-program。请先安装")
    assert "a.pdf" in server.requests[-2].body["messages"][-1]["content"]
    sent = json.dumps(server.requests[-1].body, ensure_ascii=False)
    assert set(re.findall("[一-鿿]+", sent)) == {"问题", "回答", "读一下"}


def test_a_change_applies_at_once_and_disturbs_nothing(newcomer, server):
    user, reply = newcomer, server.will_stream().say("一")
    user.opens_the_app(server)
    user.sends("Settings")  # its title is one of our words, but it is the user's
    user.waits_to_see("一")
    user.types("Delete")
    user.presses("Ctrl+K", "Esc", "Ctrl+,")
    for row in reversed(range(user.dialog().titles.count())):
        user.dialog().titles.setCurrentRow(row)
    user.waits_until(user.window.options.meter.isVisible)
    before = list(words(user.window))

    chooses(user, 2)
    assert english_in(words(user.window)) == ["Settings"]
    assert user.sidebar() == ["今天", "Settings"]
    assert user.pane.header.findChild(QLabel, "title").text() == "Settings"
    chooses(user, 1)
    ours = dict(texts())
    assert [text for text in words(user.window) if text in ours] == [text for text in before if text in ours]
    assert {text for text in words(user.window) if re.search("[一-鿿]", text or "")} <= {"简体中文", *before}

    chooses(user, 2)
    user.presses("Esc")
    reply.say("二").finish()
    user.waits_for_the_reply()
    assert (user.transcript(), user.draft()) == (["Settings", "一二"], "Delete")
    user.restarts_the_app()
    assert user.window.workspace.sidebar.new_chat.caption == "新对话"
