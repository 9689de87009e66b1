import pytest

from tests.host.harness import Home
from tests.host.stub_model import StubModel


@pytest.fixture
def model():
    with StubModel() as stub:
        yield stub


@pytest.fixture
def home(tmp_path, model):
    with Home(tmp_path, model) as made:
        yield made
