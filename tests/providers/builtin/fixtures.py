"""Fixtures for the built-in model: a mock hub, and a library that holds the real trial model."""

import pytest

from chatdesk.model import UserError
from chatdesk.providers.builtin.models import Library, engine_available
from tests.providers import harness
from tests.providers.builtin.mock_hub import MockHub

TRIAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def mock_hub():
    hub = MockHub()
    yield hub
    hub.close()


@pytest.fixture(scope="session")
def trial_library(pytestconfig):
    """It is kept in pytest's cache, so only the first run downloads."""
    if not engine_available():
        pytest.skip("mistralrs has no wheel for this platform")
    library = Library(pytestconfig.cache.mkdir("models"))
    try:
        harness.run(library.download(TRIAL_MODEL, lambda done, total: None), patience=None)
    except UserError as error:
        pytest.skip(f"the hub cannot supply {TRIAL_MODEL}: {error}")
    return library
