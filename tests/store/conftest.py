import asyncio

import pytest

from tests.store.harness import Store


@pytest.fixture
def store(data_folder):
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        made = Store(runner, data_folder)
        yield made
        made.db.close()
