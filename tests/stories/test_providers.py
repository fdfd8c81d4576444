"""Setting providers up, picking among their models, and a real keyring."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from chatdesk.model import Outcome, Target
from chatdesk.store import messages
from tests.providers.proxy import FAR, Proxy
from tests.stories.user import LEFT, NO_KEYS

KEY = "sk-very-secret-key"


def opens_settings(user, title="Providers"):
    user.window.show_settings(title)
    return user.dialog().page


def adds(user, page, name, address, key=""):
    user.clicks(page.add)
    user.presses("End", "Tab")
    user.types(name)
    user.presses("Tab")
    user.types(address)
    user.presses("Tab", "Tab")
    user.types(key)


def saves(user, page):
    user.clicks(page.editor.use)
    user.waits_until(page.overview.isVisible)


def sets_up(user, name, address, key=""):
    page = opens_settings(user)
    adds(user, page, name, address, key)
    saves(user, page)
    user.presses("Esc")


def listed(user):
    return [(line.title, line.detail.partition("  ·")[0]) for line in user.window.models.picker.results.lines]


def picks(user, words, model, provider):
    user.presses("Ctrl+Shift+M")
    user.types(words)
    user.waits_until(lambda: listed(user)[0] == (model, provider))
    user.presses("Return")


def test_a_provider_is_added_tested_edited_and_removed(user, server, other, system_keyring):
    other.key = KEY
    page = opens_settings(user)
    adds(user, page, "<b>Work</b>", f" {other.url}/chat/completions ", f"Bearer {KEY}")
    user.presses("Return")
    user.waits_to_see("Models listed: 2")
    saves(user, page)
    assert [line.title for line in page.listing.lines] == ["<b>Work</b>", "Fake"]

    user.presses("Return")
    assert KEY not in page.editor.fields.key.text()
    user.clicks(page.editor.fields.more)
    page.editor.fields.headers.setPlainText("X-Team: blue")
    page.editor.fields.extra.setPlainText("{top_p: 0.5}")
    user.clicks(page.editor.use)
    user.waits_to_see("not valid JSON")
    page.editor.fields.extra.setPlainText('{"top_p": 0.5}')
    page.editor.fields.context.setText("３２ K")
    saves(user, page)

    user.restarts_the_app()
    picks(user, "work lrg", "large", "<b>Work</b>")
    assert user.window.models.known().context == 32_000
    user.chats(other, "Hello", "Hi")
    [sent] = [request for request in other.requests if request.body]
    assert (sent.body["model"], sent.body["top_p"], sent.headers["X-Team"]) == ("large", 0.5, "blue")

    user.presses("Ctrl+Shift+M", "Ctrl+,")
    user.clicks(user.dialog().page.remove)
    user.answers("Remove")
    user.waits_until(lambda: not system_keyring)
    assert user.window.models.target == Target("fake", server.url, "tiny")


def test_a_provider_that_cannot_be_written_stays_in_the_form(user, other):
    page = opens_settings(user)
    adds(user, page, "Work", other.url)
    user.awaits(user.db.maintain(lambda db: db.execute("PRAGMA query_only = ON")))
    user.clicks(page.editor.use)
    user.waits_until(page.editor.problem.isVisible)
    user.awaits(user.db.maintain(lambda db: db.execute("PRAGMA query_only = OFF")))
    saves(user, page)
    assert page.listing.chosen()[0].title == "Work"


def never_lists(server):
    hanging = server.will_stream()
    server.RequestHandlerClass = type(
        "Hanging", (server.RequestHandlerClass,), {"do_GET": lambda self: self._answer(None, lambda: hanging)}
    )
    return hanging


def test_closing_a_preset_ends_the_fetching_of_its_models(user, server):
    user.window.models.choose(user.window.models.target)
    hanging = never_lists(server)
    user.clicks(opens_settings(user, "Presets").new)
    user.clicks(user.dialog().model)
    user.waits_until(hanging.asked.is_set)
    user.presses("Esc", "Esc")
    user.waits_until(hanging.hung_up.is_set)


def test_closing_the_settings_ends_a_test_that_hangs(user, other):
    hanging = never_lists(other)
    adds(user, opens_settings(user), "Work", other.url)
    user.presses("Return")
    user.waits_until(hanging.asked.is_set)
    user.answers("Close")
    user.waits_until(hanging.hung_up.is_set)


def test_favourites_come_first_by_key_or_mouse_and_lists_outlive_their_server(user, server):
    server.models = ["a", "b", "c"]
    user.presses("Ctrl+Shift+M")
    user.waits_until(lambda: len(listed(user)) == 4)
    user.presses("Down", "Down", "Down", "Ctrl+D")
    results = user.window.models.picker.results
    star = results.visualRect(results.model().index(2)).topRight() + QPoint(-20, 20)
    QTest.mouseClick(results.viewport(), LEFT, NO_KEYS, star)
    assert user.window.models.picker.isVisible()

    user.restarts_the_app()
    server.key = "another"
    user.presses("Ctrl+Shift+M", "F5")
    user.waits_to_see("Fake: HTTP 401")
    assert [model for model, _ in listed(user)] == ["c", "b", "tiny", "a"]
    user.presses("Up", "Return")
    assert user.window.models.target.model == "b"


def test_an_id_that_is_not_listed_is_taken_for_the_chosen_provider(user, other):
    sets_up(user, "Work", other.url)
    user.presses("Ctrl+Shift+M")
    user.types("tin")
    user.presses("Ctrl+U", "Down", "Return")
    assert user.window.models.target == Target("work", other.url, "tin")
    assert user.pane.composer.editor.hasFocus()


def test_a_model_is_picked_for_another_purpose_among_thousands(user, server):
    server.models = [f"maker-{number % 50}/model-{number}" for number in range(5000)]
    taken, before = [], user.window.models.target
    user.window.models.pick(taken.append, "Name chats with")
    user.waits_to_see("of 5,001 models")
    user.sends("4999")
    assert ([target.model for target in taken], user.window.models.target) == (
        ["maker-49/model-4999"],
        before,
    )


def test_the_apps_proxy_carries_a_chat(user, other, system_keyring, request):
    proxy = Proxy(other)
    proxy.login = b"me:hush"
    request.addfinalizer(proxy.close)
    page = opens_settings(user, "Proxy")
    page.field.way.setFocus()
    user.presses("End", "Tab")
    user.sends(f"socks5://me:hush@{proxy.place}")
    user.waits_to_see("Saved.")
    assert "hush" not in page.field.address.text()

    user.restarts_the_app()
    user.window.models.choose(Target("far", f"http://{FAR}/v1", "tiny"))
    user.chats(other, "Hello", "Hi")
    assert (user.transcript(), proxy.asked) == (["Hello", "Hi"], [("socks", FAR)])


def has_key_in(gnome_keyring, user, server):
    server.key = KEY
    sets_up(user, "Work", server.url, KEY)
    picks(user, "work tiny", "tiny", "Work")
    user.waits_until(lambda: KEY in "".join(gnome_keyring.secrets()))
    user.restarts_the_app()


def test_a_real_keyring_keeps_a_key_until_its_provider_is_removed(gnome_keyring, user, other):
    has_key_in(gnome_keyring, user, other)
    user.chats(other, "Hello", "Hi")
    assert user.transcript() == ["Hello", "Hi"]
    assert user.awaits(user.directory.credentials.remove(user.directory.profiles.saved[0]))
    assert gnome_keyring.secrets() == []


def test_stop_works_while_a_real_keyring_does_not_answer(gnome_keyring, user, other):
    has_key_in(gnome_keyring, user, other)
    with gnome_keyring.not_answering():
        user.sends("Hello")
        user.waits_until(lambda: user.view.branch.count == 2)
        user.types("still typing")
        user.presses("Esc")
        user.waits_for_the_reply()
        assert user.db.read(messages.page, user.pane.chat_id)[-1].outcome is Outcome.STOPPED
    user.chats(other, "", "Hi")
    assert user.transcript()[-2:] == ["still typing", "Hi"]


def test_a_new_key_works_while_a_real_keyring_does_not_answer(gnome_keyring, user, other):
    other.key = KEY
    with gnome_keyring.not_answering():
        sets_up(user, "Work", other.url, KEY)
        picks(user, "work tiny", "tiny", "Work")
        user.chats(other, "Hello", "Hi")
        assert user.transcript() == ["Hello", "Hi"]
    user.waits_until(lambda: KEY in "".join(gnome_keyring.secrets()))


def test_a_real_keyring_that_stays_locked_is_named(gnome_keyring, user, other):
    has_key_in(gnome_keyring, user, other)
    gnome_keyring.lock()
    user.sends("Hello")
    user.waits_to_see("Unlock it and retry")
    assert not any(request.body for request in other.requests)
