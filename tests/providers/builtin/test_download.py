"""Downloading a model, against a mock hub on a real socket."""

import asyncio
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from chatdesk.model import UserError
from chatdesk.providers.builtin import hub
from chatdesk.providers.builtin.models import Library, offers
from tests.providers import harness
from tests.providers.builtin.mock_hub import FILES, MODEL, WEIGHTS

TOTAL = sum(map(len, FILES.values()))
HALF = len(WEIGHTS) // 2


@pytest.fixture
def library(tmp_path, mock_hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", mock_hub.url)
    return Library(tmp_path / "models")


def download(library, model=MODEL, mirror=""):
    reports = []
    harness.run(library.download(model, lambda *report: reports.append(report), mirror))
    return reports


def cancel_halfway(library, mock_hub):
    async def story():
        task = asyncio.create_task(library.download(MODEL, lambda done, _: done > HALF and task.cancel()))
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await asyncio.to_thread(mock_hub.hung_up.wait, 30)

    mock_hub.stalls_after = HALF
    harness.run(story())
    mock_hub.stalls_after = None


def contents(library):
    return {path.name: path.read_bytes() for path in library.locate(MODEL).iterdir()}


def test_only_the_needed_files_arrive_with_progress(library, mock_hub):
    mock_hub.files |= {"README.md": b"#", "model.onnx": WEIGHTS, "model/../../model.safetensors": b"!"}
    reports = download(library)
    assert contents(library) == FILES
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, TOTAL), (TOTAL, TOTAL))


def test_a_whole_download_is_not_repeated(library, mock_hub):
    download(library)
    mock_hub.requests.clear()
    download(library)
    assert not mock_hub.requests


def test_an_offer_fetches_just_its_gguf_file(library, mock_hub, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=8 * 10**9))
    offer = offers()[0]
    mock_hub.files = {offer.file: WEIGHTS, "other.gguf": WEIGHTS}
    download(library, offer.id)
    path = library.locate(offer.id)
    assert (path.name, list(path.parent.iterdir())) == (offer.file, [path])


def test_cancelling_hangs_up_and_the_next_try_resumes(library, mock_hub):
    cancel_halfway(library, mock_hub)
    assert library.locate(MODEL) is None
    assert download(library)[0][0] > HALF
    assert mock_hub.offsets()[1] >= HALF
    assert contents(library) == FILES


def test_a_download_resumes_after_its_process_was_killed(library, mock_hub):
    mock_hub.stalls_after = HALF
    script = (
        "import asyncio, pathlib, sys; from chatdesk.providers.builtin.models import Library;"
        "asyncio.run(Library(pathlib.Path(sys.argv[1])).download(sys.argv[2], lambda done, _: print(done)))"
    )
    command = [sys.executable, "-u", "-c", script, library.folder, MODEL]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as app:
        assert any(int(line) > HALF for line in app.stdout)
        app.kill()
    mock_hub.stalls_after = None
    download(library)
    assert mock_hub.offsets()[1] >= HALF
    assert contents(library) == FILES


def test_a_mirror_that_cannot_resume_sends_the_file_again(library, mock_hub):
    cancel_halfway(library, mock_hub)
    mock_hub.honours_range = False
    download(library)
    assert contents(library) == FILES


def test_a_file_that_changed_meanwhile_starts_afresh(library, mock_hub):
    cancel_halfway(library, mock_hub)
    mock_hub.files["model.safetensors"] = WEIGHTS[::-1]
    download(library)
    assert contents(library) == mock_hub.files


def test_a_dropped_connection_is_made_again(library, mock_hub):
    mock_hub.drops_after = HALF
    download(library)
    assert mock_hub.offsets() == [0, HALF]
    assert contents(library) == FILES


def test_a_connection_that_brings_nothing_is_given_up(library, mock_hub):
    mock_hub.drops_after = 0
    with pytest.raises(UserError, match="Could not download"):
        download(library)


def test_a_damaged_file_is_discarded(library, mock_hub):
    mock_hub.damages = True
    with pytest.raises(UserError, match=r"model\.safetensors arrived damaged"):
        download(library)
    assert library.locate(MODEL) is None
    mock_hub.damages = False
    download(library)
    assert contents(library) == FILES


def test_too_little_disk_is_said_before_any_transfer(library, mock_hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=HALF))
    with pytest.raises(UserError, match="disk space"):
        download(library)
    assert not mock_hub.offsets()


def test_too_little_memory_is_said_before_any_transfer(library, mock_hub):
    mock_hub.claimed_size = 10**15
    with pytest.raises(UserError, match="of memory"):
        download(library)
    assert not mock_hub.offsets()


def test_a_folder_that_cannot_be_written_is_named(library):
    library.folder.touch()
    with pytest.raises(UserError, match="Could not save the model in"):
        download(library)


def test_an_unreachable_hub_suggests_a_mirror(library, mock_hub, monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT")
    monkeypatch.setattr(hub, "HUB", mock_hub.url)
    mock_hub.close()
    with pytest.raises(UserError, match=r"Could not download from .* set a mirror"):
        download(library)


def test_a_mirror_overrides_the_environment_and_gets_no_token(library, mock_hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{mock_hub.url}/unused")
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    download(library, mirror=f" {mock_hub.url}/ ")
    assert not any("unused" in path or "hf_secret" in str(headers) for path, headers in mock_hub.requests)


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("status", 401, "not there, or needs a login"),
        ("status", 503, "status 503"),
        ("listing", b"<html>Sign in to this network</html>", "no list of files"),
        ("listing", b'{"error": "busy"}', "no list of files"),
        ("files", {"pytorch_model.bin": WEIGHTS}, r"has no \*\.safetensors"),
    ],
)
def test_a_hub_that_has_no_such_model_is_explained(library, mock_hub, setting, value, message):
    setattr(mock_hub, setting, value)
    with pytest.raises(UserError, match=message):
        download(library)


@pytest.mark.parametrize("model", ["", "tiny", "../tiny", "a/b/c"])
def test_only_hub_ids_are_downloaded(library, model):
    with pytest.raises(UserError, match="owner/name"):
        download(library, model)
