import pytest

from tests.world import World


@pytest.fixture(autouse=True)
def _away_from_real_memory(monkeypatch, tmp_path):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DSH_MEMORY_ROOT", raising=False)


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path)
    yield made
    made.runtime.close()
