import pytest

from tests.cycle.cycling import Cycling


@pytest.fixture
def world(tmp_path):
    made = Cycling(tmp_path)
    yield made
    made.runtime.close()
