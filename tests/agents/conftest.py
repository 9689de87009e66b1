import pytest

from tests.agents.clients import Clients, is_offline, run_offline
from tests.host.harness import Home, eventually
from tests.host.stub_model import StubModel
from tests.world import git


def pytest_pyfunc_call(pyfuncitem):
    if "clients" in pyfuncitem.fixturenames and not is_offline():
        run_offline(pyfuncitem)
        return True
    return None


@pytest.fixture
def clients(tmp_path):
    """A test that takes this is run again in a process that has no network but loopback."""
    if not is_offline():
        yield None
        return
    with StubModel() as model, Home(tmp_path, model) as home:
        git(home.workspace, "init")
        made = Clients(home)
        yield made
        eventually(lambda: not made.workers())
        made.model.server.shutdown()
