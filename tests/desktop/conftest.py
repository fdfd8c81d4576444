import tempfile
from contextlib import closing

import pytest

from tests.desktop.session import Session


@pytest.fixture
def desktop():
    """Its folder has a short path, as it holds sockets."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, closing(Session(home)) as session:
        session.begin()
        yield session
