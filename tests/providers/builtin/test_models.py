"""The offers, and finding and checking a model that is on the disk."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from chatdesk.model import UserError
from chatdesk.providers.builtin.models import Library, check_path, offers
from tests.providers.builtin.fixtures import TRIAL_MODEL
from tests.providers.builtin.mock_hub import FILES


def test_the_recommended_model_is_offered_before_the_trial():
    recommended, trial = offers()
    assert "Recommended" in recommended.note
    assert trial.id == TRIAL_MODEL


def test_importing_loads_nothing_heavy():
    script = "import sys, chatdesk.providers.builtin.engine; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"mistralrs", "httpx", "psutil", "PySide6"} & set(modules)


@pytest.mark.parametrize("model", ["", TRIAL_MODEL, "nowhere.gguf", "x" * 5000, "\0"], ids=range(5))
def test_a_model_that_is_not_here_is_not_located(tmp_path, model):
    assert Library(tmp_path).locate(model) is None


def test_a_chosen_folder_is_located_and_accepted(tmp_path):
    for name, body in FILES.items():
        (tmp_path / name).write_bytes(body)
    assert Library(tmp_path / "models").locate(str(tmp_path)) == tmp_path
    check_path(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", r"no \*\.safetensors"), ("notes.gguf", "not a GGUF"), ("gone", "Could not read")],
)
def test_what_is_no_model_is_refused(tmp_path, name, message):
    (tmp_path / "notes.gguf").write_text("Buy milk")
    with pytest.raises(UserError, match=message):
        check_path(tmp_path / name)


def test_a_model_too_large_for_the_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**8))
    (tmp_path / "big.gguf").write_bytes(b"GGUF")
    with pytest.raises(UserError, match="of memory"):
        check_path(tmp_path / "big.gguf")
