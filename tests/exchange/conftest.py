from contextlib import closing

import pytest

from tests.exchange.home import Home


@pytest.fixture
def home(tmp_path):
    with closing(Home(tmp_path / "home")) as made:
        yield made


@pytest.fixture
def other(tmp_path):
    with closing(Home(tmp_path / "other")) as made:
        yield made
