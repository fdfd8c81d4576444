import asyncio
import inspect

import keyring
import pytest

from tests.tools.harness import HttpPuppet, MemoryKeyring, Puppet, Rig


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs a coroutine that asks for the rig, closes its toolbox, and sees that no task is left."""

    async def run():
        try:
            await test(**{name: given[name] for name in inspect.signature(test).parameters})
        finally:
            await given["rig"].toolbox.aclose()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    test, given = pyfuncitem.obj, pyfuncitem.funcargs
    if inspect.iscoroutinefunction(test):
        asyncio.run(run())
        return True
    return None


@pytest.fixture
def rig(data_folder):
    made = Rig(data_folder)
    yield made
    made.db.close()


@pytest.fixture
def puppet(tmp_path):
    return Puppet(tmp_path / "one")


@pytest.fixture
def http(tmp_path):
    made = HttpPuppet(tmp_path / "one")
    yield made
    made.close()


@pytest.fixture(params=["puppet", "http"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ring():
    before, made = keyring.get_keyring(), MemoryKeyring()
    keyring.set_keyring(made)
    yield made.values
    keyring.set_keyring(before)
