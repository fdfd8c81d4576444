"""The engine, running the real trial model in its child process."""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import aclosing, suppress

import psutil
import pytest

from chatdesk.model import Model, Outcome, Remedy, Role, Settings, Text
from chatdesk.providers.builtin.engine import Engine
from chatdesk.providers.builtin.models import Library
from chatdesk.providers.events import Finished, Loading, Request, Said, TextDelta
from tests.processes import children_running, has_ended
from tests.providers import harness
from tests.providers.builtin.fixtures import TRIAL_MODEL
from tests.providers.builtin.gguf_file import write_gguf
from tests.providers.harness import until

FRANCE = "What is the capital of France?"
JAPAN = "What is the capital of Japan?"
ESSAY = "Write a long essay about the history of the sea."


class Reply:
    """One request, under way from the moment that it is made."""

    def __init__(self, engine, prompt, model=TRIAL_MODEL, **settings):
        self.events = []
        request = Request(Model(str(model)), [Said(Role.USER, (Text(prompt),))], Settings(**settings))
        self.task = asyncio.create_task(engine.reply(request, self.events.append))

    @property
    def text(self):
        return "".join(event.text for event in self.events if isinstance(event, TextDelta))

    async def finished(self):
        await self.task
        assert isinstance(self.events[-1], Finished)
        return self.events[-1]

    async def says(self, text):
        """Stops the reply there, to save time."""
        await until(lambda: text in self.text or self.task.done())
        assert text in self.text, self.events
        await self.stop()

    async def stop(self):
        self.task.cancel()
        with suppress(asyncio.CancelledError):
            await self.task


def workers(parent=None):
    return children_running("chatdesk.providers.builtin.worker", parent)


@pytest.fixture(scope="module")
def steady_model(trial_library, tmp_path_factory):
    """The trial model, with a generation_config that always takes the likeliest token."""
    folder = tmp_path_factory.mktemp("模型 with a space")
    shutil.copytree(trial_library.locate(TRIAL_MODEL), folder, dirs_exist_ok=True)
    (folder / "generation_config.json").write_text(json.dumps({"top_k": 1}))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def run(trial_library):
    """Runs a story with an engine, and checks that closing it leaves no process."""

    def run(story, **settings):
        async def main():
            async with aclosing(Engine(trial_library, **settings)) as engine:
                await story(engine)

        before = set(psutil.Process().children())
        harness.run(main(), patience=180)
        assert set(psutil.Process().children()) <= before

    return run


def test_a_reply_streams_from_a_quiet_child_that_has_no_keys(run, steady_model, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")

    async def story(engine):
        reply = Reply(engine, FRANCE, steady_model)
        finished = await reply.finished()
        assert reply.events[0] == Loading()
        assert "Paris" in reply.text
        assert finished.outcome is Outcome.COMPLETE
        assert min(finished.usage.input, finished.usage.output) > 1
        [worker] = workers()
        assert "sk-secret" not in worker.environ().values()
        assert worker.nice() != psutil.Process().nice()

    run(story)
    assert capfd.readouterr() == ("", "")


def test_stopping_a_stream_rests_the_model_and_leaves_nothing_over(run, steady_model):
    async def story(engine):
        await Reply(engine, ESSAY, steady_model).says(" ")
        [worker] = workers()
        await until(lambda: worker.cpu_percent(0.1) == 0)
        reply = Reply(engine, FRANCE, steady_model)
        await reply.says("Paris")
        assert reply.text.startswith("The capital of France")
        assert workers() == [worker]

    run(story)


def test_stopping_before_the_first_word_ends_the_process(run, steady_model):
    async def story(engine):
        loading = Reply(engine, FRANCE, steady_model)
        await until(workers)
        await loading.stop()
        await until(lambda: not workers())

        await Reply(engine, FRANCE, steady_model).finished()  # so that all CPU from here is the next one's
        [worker] = workers()
        spent = worker.cpu_times().user
        reading = Reply(engine, "many words " * 3000, steady_model)
        await until(lambda: worker.cpu_times().user > spent + 0.5)
        await reading.stop()
        await until(lambda: has_ended(worker))
        assert not reading.events

    run(story)


def test_chats_take_turns_without_mixing(run, steady_model):
    async def story(engine):
        essay = Reply(engine, ESSAY)
        france, abandoned, japan = (Reply(engine, prompt, steady_model) for prompt in (FRANCE, ESSAY, JAPAN))
        await until(lambda: essay.text)
        await abandoned.stop()
        await essay.stop()
        await france.says("Paris")
        await japan.says("Tokyo")
        assert japan.text.startswith("The capital of Japan")
        assert (france.events[0], abandoned.events) == (Loading(), [])
        assert len(workers()) == 1

    run(story)


def test_half_a_character_in_the_prompt_does_no_harm(run, steady_model):
    run(lambda engine: Reply(engine, f"\ud83d {FRANCE}", steady_model).says("Paris"))


def test_an_idle_model_is_unloaded_and_comes_back(run):
    async def story(engine):
        for _ in range(2):
            reply = Reply(engine, ESSAY)
            await reply.says(" ")
            assert reply.events[0] == Loading()
            await until(lambda: not workers())

    run(story, idle_seconds=0.01)


def test_a_crash_keeps_the_text_and_the_next_reply_works(run, steady_model):
    async def story(engine):
        reply = Reply(engine, ESSAY, steady_model)
        await until(lambda: reply.text)
        workers()[0].kill()
        finished = await reply.finished()
        assert finished.outcome is Outcome.INTERRUPTED
        assert "crashed" in finished.failure.message
        await Reply(engine, FRANCE, steady_model).says("Paris")

    run(story)


def test_closing_ends_running_and_waiting_replies(run, steady_model):
    async def story(engine):
        running, waiting = (Reply(engine, ESSAY, steady_model) for _ in range(2))
        await until(lambda: running.text)
        await engine.aclose()
        assert (await running.finished()).failure
        assert (await waiting.finished()).failure
        assert not workers()

    run(story)


def test_the_window_and_the_settings_are_heeded(run, steady_model):
    async def story(engine):
        finished = await Reply(engine, "many words " * 5000, steady_model).finished()
        assert "longer than the 8,192 tokens" in finished.failure.message
        assert (finished.failure.remedy, finished.context) == (Remedy.CONTEXT, 8192)
        described = await engine.describe(Model(str(steady_model)))
        assert (described.context, described.sees) == (8192, False)

        plain = await Reply(engine, FRANCE, steady_model, reply_limit=1).finished()
        told = await Reply(
            engine, FRANCE, steady_model, reply_limit=2, temperature=0, system="Sea " * 60
        ).finished()
        assert (told.outcome, told.usage.output) == (Outcome.LENGTH, 2)
        assert told.usage.input > plain.usage.input + 30

    run(story)


def test_a_gguf_file_answers_until_it_is_damaged(run, steady_model, tmp_path):
    whole, cut = tmp_path / "whole.gguf", tmp_path / "cut.gguf"
    write_gguf(steady_model, whole)
    with whole.open("rb") as file:
        cut.write_bytes(file.read(100_000))

    async def story(engine):
        failure = (await Reply(engine, FRANCE, cut).finished()).failure
        assert "cut.gguf" in failure.message
        assert "damaged" in failure.message
        await Reply(engine, FRANCE, whole).says("Paris")
        assert (await engine.describe(Model(str(whole)))).context == 8192

    run(story)
    whole.unlink()


def test_an_unsupported_model_fails_in_the_words_of_the_engine(run, tmp_path):
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).touch()
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["Abacus"]}))

    async def story(engine):
        failure = (await Reply(engine, FRANCE, tmp_path).finished()).failure
        assert "Abacus" in failure.message
        assert failure.remedy is Remedy.MODEL

    run(story)


def test_a_model_that_is_not_here_fails_without_a_process(tmp_path):
    async def story():
        return await Reply(Engine(Library(tmp_path)), FRANCE).finished()

    assert harness.run(story()).failure.remedy is Remedy.MODEL


@pytest.mark.skipif(sys.platform == "win32", reason="the worker is a grandchild there")
def test_the_model_dies_with_the_app_even_when_it_cannot_notice(trial_library):
    script = (
        "import asyncio, pathlib, sys; from chatdesk.providers.builtin.engine import *;"
        "from chatdesk.model import *; from chatdesk.providers.events import Said;"
        "chat = [Said(Role.USER, (Text('many words ' * 3000),))];"
        "asyncio.run(Engine(Library(pathlib.Path())).reply(Request(Model(sys.argv[1]), chat), repr))"
    )

    async def story(app):
        await until(lambda: any(worker.memory_info().rss > 10**8 for worker in workers(app.pid)))
        [worker] = workers(app.pid)
        children = psutil.Process(app.pid).children()
        worker.suspend()  # as deaf as in the middle of loading a large model
        app.kill()
        await until(lambda: all(map(has_ended, children)))

    with subprocess.Popen([sys.executable, "-c", script, trial_library.locate(TRIAL_MODEL)]) as app:
        harness.run(story(app))
