"""llama.cpp and Ollama, installed into the folder that CHATDESK_REAL_SERVERS names and run on free ports."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from chatdesk.providers.builtin.gguf import is_gguf
from chatdesk.providers.builtin.models import Library
from tests.providers import harness
from tests.providers.builtin.fixtures import TRIAL_MODEL

FOLDER = os.environ.get("CHATDESK_REAL_SERVERS")  # read now, as each test starts without it


@pytest.fixture(scope="module")
def folder():
    if not FOLDER:
        pytest.skip("CHATDESK_REAL_SERVERS names no folder for llama.cpp and Ollama")
    Path(FOLDER).mkdir(parents=True, exist_ok=True)
    return Path(FOLDER).absolute()


def installed(folder, package, program):
    """Each has a prefix of its own: Ollama crashes among llama.cpp's libraries."""
    path = folder / package / "bin" / program
    if not path.exists():
        if not shutil.which("micromamba"):
            pytest.fail(f"Installing {package} needs micromamba.")
        command = ["micromamba", "create", "-y", "-p", folder / package, "-c", "conda-forge"]
        subprocess.run([*command, f"{package}=*=cpu*"], check=True)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, ready_url, log, environment=None):
    import httpx

    def is_ready():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(ready_url, trust_env=False).is_success

    with log.open("w") as output:
        process = psutil.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        harness.run(harness.until(is_ready))
        yield
    finally:
        for each in [process, *process.children(recursive=True)]:
            each.kill()
        process.wait()


@pytest.fixture(scope="module")
def ollama_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    yield home
    shutil.rmtree(home)


@pytest.fixture(scope="module")
def ollama(folder, ollama_home):
    program, host = installed(folder, "ollama", "ollama"), f"127.0.0.1:{free_port()}"
    library = Library(folder / "models")
    harness.run(library.download(TRIAL_MODEL, lambda done, total: None), patience=None)
    weights, recipe = library.locate(TRIAL_MODEL).resolve(), ollama_home / "Modelfile"
    recipe.write_text(f'FROM "{weights}"\n')
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(ollama_home),
        "OLLAMA_HOST": host,
        "OLLAMA_CONTEXT_LENGTH": "2048",
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([program, "serve"], f"http://{host}", folder / "ollama.log", environment):
        subprocess.run([program, "create", "smol", "-f", recipe], env=environment, check=True)
        yield f"http://{host}/v1"


@pytest.fixture(scope="module")
def llamacpp(folder, ollama, ollama_home):
    """It runs the GGUF file that Ollama has made."""
    gguf = next(filter(is_gguf, ollama_home.rglob("sha256-*")))
    program, port = installed(folder, "llama.cpp", "llama-server"), free_port()
    options = f"--port {port} --alias smol --ctx-size 2048 --parallel 1 --threads 1 --jinja"
    template = ["--chat-template-file", Path(__file__).with_name("template.jinja")]
    with serving(
        [program, "-m", gguf, *options.split(), *template],
        f"http://127.0.0.1:{port}/health",
        folder / "llama.log",
    ):
        yield f"http://127.0.0.1:{port}/v1"
