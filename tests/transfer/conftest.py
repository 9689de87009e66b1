import pytest

from tests.transfer.terminal import Terminal
from tests.world import World


@pytest.fixture
def cli(world, monkeypatch, capsys):
    return Terminal(world, monkeypatch, capsys)


@pytest.fixture
def elsewhere(tmp_path_factory):
    """Another machine."""
    made = World(tmp_path_factory.mktemp("elsewhere"))
    yield made
    made.runtime.close()
