"""The process that sets formulas: whatever becomes of it, every request is answered and nothing is left."""

import subprocess
import sys

import pytest

from chatdesk.markup.math import Typesetter
from chatdesk.markup.math.drawing import typeset
from tests.processes import children_running, has_ended

PATIENCE = 30
RECURSIVE = r"\newcommand{\a}{\a\a} \a"
EXPLOSIVE = r"\newcommand{\a}[1]{\a{#1#1}} \a{x}"


@pytest.fixture
def start():
    made = []

    def start(**limits):
        made.append(Typesetter(**limits))
        return made[-1]

    yield start
    for typesetter in made:
        typesetter.close()


def answer(typesetter, tex):
    return typesetter.request(tex, True).result(PATIENCE)


def workers(parent=None):
    return children_running("chatdesk.markup.math.worker", parent)


def test_one_process_sets_formulas_whole_and_refuses_bad_ones(start):
    typesetter = start()
    tex = r"\frac{\text{路程}}{t}"
    assert not workers()

    assert answer(typesetter, tex) == typeset(tex, True)
    before = workers()
    assert answer(typesetter, "\\unknown\n\ud800") is None
    assert answer(typesetter, RECURSIVE) is None
    assert answer(typesetter, "x")
    assert workers() == before


def test_a_macro_that_never_ends_holds_up_nothing_after_it(start):
    typesetter = start(formula_seconds=0.3)
    stuck, after = typesetter.request(EXPLOSIVE, True), typesetter.request("x", True)

    assert stuck.result(PATIENCE) is None
    assert after.result(PATIENCE)


def test_a_huge_formula_is_refused_without_a_process(start):
    assert answer(start(), "x+" * 500_000) is None
    assert not workers()


def test_a_process_that_dies_is_replaced(qtbot, start):
    typesetter = start()
    assert answer(typesetter, "x")
    [worker] = workers()

    worker.kill()
    qtbot.waitUntil(lambda: has_ended(worker))

    assert answer(typesetter, "y")


def test_an_idle_process_ends_and_the_next_formula_starts_another(qtbot, start):
    typesetter = start(idle_seconds=0.01)
    assert answer(typesetter, "x")

    qtbot.waitUntil(lambda: not workers())

    assert answer(typesetter, "y")


def test_closing_answers_what_is_waiting(start):
    typesetter = start(formula_seconds=PATIENCE)
    waiting = [typesetter.request(tex, True) for tex in (EXPLOSIVE, "x", "y")]
    waiting.pop().cancel()

    typesetter.close()

    assert [future.result(0) for future in waiting] == [None, None]
    assert answer(typesetter, "z") is None
    assert not workers()


def test_the_process_ends_with_a_parent_that_is_killed(qtbot):
    script = """
from chatdesk.markup.math import Typesetter
print(bool(Typesetter().request("x", True).result()), flush=True)
input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline().strip() == b"True"
        [worker] = workers(parent.pid)
        parent.kill()

    qtbot.waitUntil(lambda: has_ended(worker), timeout=PATIENCE * 1000)
